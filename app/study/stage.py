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
from sim.operators.follower import Follower, Trust
from sim.operators.users.mimic import Mimic
from sim.operators.users.profiles import Manner, Pauses

Query = Literal[
    "similar_id", "other_station", "renamed", "renamed_resume", "changed", "changed_resume",
    "dropout", "interrupted", "unrated", "lsl", "leave",
]  # fmt: skip
_MAY_BE_SOMEONE_ELSE = {
    "similar_id": "Check the ID, or add --yes if this is someone else.",
    "other_station": "Check the ID, or add --yes if this is the same person.",
    "renamed_resume": "Put its name in the study file, or add --yes to begin a new study.",
}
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
    """A typical user model flies, with a pace and a trust drawn for each participant.

    Questionnaires get random answers.
    """

    operator: str | None = "rehearsal model"

    def __init__(self, database: Database, participant: str) -> None:
        self._database, self._participant = database, participant
        random = stream(0, "operator", participant)
        pace = random.lognormvariate(0, 0.25)
        pauses = {name: [pace * seconds for seconds in points] for name, points in Pauses()}
        self._manner = Manner(pauses=Pauses.model_validate(pauses))
        self._trust = Trust(random.uniform(0.5, 0.95), reading_ms=round(1000 * pace))

    def ask(self, query: Query, details: str, options: Sequence[str]) -> str:
        if query in _MAY_BE_SOMEONE_ELSE:
            raise Refusal(f"{details} {_MAY_BE_SOMEONE_ELSE[query]}")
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
            operator = Mimic(self._manner, setup.seed, self._participant)
            run_headless(setup, Follower(operator, self._trust, setup.seed), writer)
        writer.check_in_place()
