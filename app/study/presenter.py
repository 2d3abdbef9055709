"""Where a session takes place: in the window, or as a rehearsal without one."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, Protocol

from app.common.errors import Refusal
from app.store.database import Database
from app.store.writer import Writer
from app.study.items import Item, Response
from app.study.plan import Plan, PlannedStep
from app.trial.config import TrialConfig
from app.trial.gaze_check import GazeCheck
from app.trial.records import StepRecord
from app.trial.runner import run_headless
from sim.core.streams import stream
from sim.operators.users.follower import AdviceFollower, Trust
from sim.operators.users.profiles import Pauses, RichProfile
from sim.operators.users.rich_user import RichUser

Query = Literal[
    "similar_id", "other_station", "renamed", "renamed_resume", "changed", "changed_resume",
    "dropout", "interrupted", "unrated", "lsl", "leave", "which_person", "group", "next_visit",
    "gap", "failed_check", "failed_gaze", "device", "other_database", "dropped_out", "lacks_device",
]  # fmt: skip
_MAY_BE_SOMEONE_ELSE = {
    "similar_id": "Check the ID, or add --yes if this is someone else.",
    "other_station": "Check the ID, or add --yes if this is the same person.",
    "which_person": "Use the ID that is listed, with --yes.",
    "renamed_resume": "Put its name in the study file, or add --yes to begin a new study.",
}
StorePage = Callable[[Mapping[str, Response], int], None]  # the answers, and the page's time in ms


class Stopped(Exception):
    """The experimenter stopped the session. It can be resumed."""


class Presenter(Protocol):
    operator: str | None  # the synthetic participant's name; None for a person

    def ask(self, query: Query, details: str, options: Sequence[str]) -> str:
        """Put a question to the experimenter. The first option is the one that a flag gives."""

    def prepare(self, plan: Plan, materials: Mapping[str, bytes]) -> None:
        """Called once, before the participant sees anything, with the plan's fonts and pictures."""

    def page(self, step: PlannedStep) -> bool:
        """Show text, a break or a rest. False means that consent was declined."""

    def check_gaze(self, step: PlannedStep) -> GazeCheck | None:
        """Measure the tracker, if there is one."""

    def mark(self, what: str, number: int, step: PlannedStep) -> None:
        """Tell other instruments that a step starts or ends."""

    def take_records(self) -> list[StepRecord]:
        """Give what the instruments have sent and got outside trials, since last time."""

    def questionnaire(self, step: PlannedStep, items: list[Item], store: StorePage) -> None: ...

    def mission(self, step: PlannedStep, config: TrialConfig) -> None: ...


class Rehearsal:
    """Goes through a session without a window, as a typical user model with a drawn pace.

    Questionnaires get random answers, which pass every check.
    """

    operator: str | None = "rehearsal model"

    def __init__(self, database: Database, participant: str) -> None:
        self._database, self._participant = database, participant
        random = stream(0, "operator", participant)
        pace = random.lognormvariate(0, 0.25)
        pauses = {name: [pace * seconds for seconds in points] for name, points in Pauses()}
        self._profile = RichProfile(pauses=Pauses.model_validate(pauses))
        self._trust = Trust(random.uniform(0.5, 0.95), heeding=random.uniform(0.8, 0.98))

    def ask(self, query: Query, details: str, options: Sequence[str]) -> str:
        if query in _MAY_BE_SOMEONE_ELSE:
            raise Refusal(f"{details} {_MAY_BE_SOMEONE_ELSE[query]}")
        return options[0]

    def prepare(self, plan: Plan, materials: Mapping[str, bytes]) -> None:
        """A rehearsal opens no network streams."""

    def page(self, step: PlannedStep) -> bool:
        return True

    def check_gaze(self, step: PlannedStep) -> GazeCheck | None:
        return None

    def mark(self, what: str, number: int, step: PlannedStep) -> None:
        """No instrument listens to a rehearsal."""

    def take_records(self) -> list[StepRecord]:
        return []

    def questionnaire(self, step: PlannedStep, items: list[Item], store: StorePage) -> None:
        random = stream(step.seed, "operator", self._participant)
        answers = {item.id: item.passing(random) or Response() for item in items}
        if answers:
            store(answers, 0)

    def mission(self, step: PlannedStep, config: TrialConfig) -> None:
        with Writer(self._database, config) as writer:
            operator = RichUser(self._profile, config.seed, self._participant)
            run_headless(config, AdviceFollower(operator, self._trust, config.seed), writer)
        writer.check_in_place()
