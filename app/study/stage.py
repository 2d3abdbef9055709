"""Where a session takes place: in the window, or as a rehearsal without one."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, Protocol

from app.errors import Refusal
from app.store.database import Database
from app.store.writer import Writer
from app.study.plan import Plan, PlannedStep
from app.study.questionnaire import Answer, Item
from app.trial import Setup, run_headless
from sim.core.streams import stream
from sim.operators.expert import Expert
from sim.operators.follower import Follower, Trust

Query = Literal["similar_id", "changed", "changed_resume", "interrupted", "lsl", "leave"]
StorePage = Callable[[Mapping[str, Answer], int], None]  # the answers, and the page's time in ms


class Stopped(Exception):
    """The experimenter stopped the session. It can be resumed."""


class Stage(Protocol):
    operator: str | None  # the synthetic participant's name; None for a person

    def ask(self, query: Query, details: str, options: Sequence[str]) -> str:
        """Put a question to the experimenter. The first option is the one that a flag gives."""

    def prepare(self, plan: Plan) -> None:
        """Called once, before the participant sees anything."""

    def page(self, step: PlannedStep) -> bool:
        """Show text or a break. False means that consent was declined."""

    def questionnaire(self, step: PlannedStep, items: list[Item], store: StorePage) -> None: ...

    def mission(self, step: PlannedStep, setup: Setup) -> None: ...


class Rehearsal:
    """The expert flies, with a pace and a trust drawn for each participant. Answers are random."""

    operator: str | None = "expert"

    def __init__(self, database: Database, participant: str) -> None:
        self._database, self._participant = database, participant
        pace = stream(0, "operator", participant)
        self._expert = Expert(pace.randint(1000, 4000), pace.randint(8000, 20_000))
        self._trust = Trust(pace.uniform(0.3, 0.9), reading_ms=500)

    def ask(self, query: Query, details: str, options: Sequence[str]) -> str:
        if query == "similar_id":
            raise Refusal(f"{details} Check the ID, or add --yes if this is someone else.")
        return options[0]

    def prepare(self, plan: Plan) -> None:
        """A rehearsal opens no network streams."""

    def page(self, step: PlannedStep) -> bool:
        return True

    def questionnaire(self, step: PlannedStep, items: list[Item], store: StorePage) -> None:
        random = stream(step.seed, "operator", self._participant)
        answers = {item.id: item.at_random(random) for item in items}
        if answers:
            store(answers, 0)

    def mission(self, step: PlannedStep, setup: Setup) -> None:
        with Writer(self._database, setup) as writer:
            run_headless(setup, Follower(self._expert, self._trust, setup.seed), writer)
