"""What a trial is to be: its scenario, seed, model, participant and assistant."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from uuid import uuid4

from app.common.errors import Refusal
from app.extensions.assistants import AssistantConfig
from app.models.operator_model import OperatorModel
from app.models.user_models import Player
from app.trial.instruments import Baseline, Instruments
from app.trial.policy import Policy
from app.trial.syllabus import Syllabus
from sim.core.scenario import Scenario

MAX_PARTICIPANT_LENGTH = 64
FREE_PLAY = "free play"
OPEN_ENDED_S = 6000  # the original's training length, which stands for no limit


class StudyPlace(NamedTuple):
    study: str
    session_id: int
    step: int
    conditions: dict[str, str]
    pilot: bool
    person: str | None = None  # the participant's random identifier


def check_participant(participant: str) -> None:
    if not (
        0 < len(participant) <= MAX_PARTICIPANT_LENGTH
        and participant.isprintable()
        and participant.strip()
    ):
        raise Refusal(f"a participant ID is 1 to {MAX_PARTICIPANT_LENGTH} printable characters")


@dataclass(frozen=True)
class TrialConfig:
    scenario: Scenario
    seed: int
    model: OperatorModel
    participant: str | None = None
    assistant: AssistantConfig | None = None
    operator: str | None = None  # a synthetic operator's name; None for a person
    rehearsal: Literal["tutorial", "practice"] | None = None
    until_score: int | None = None  # ends practice
    in_study: StudyPlace | None = None
    player: Player | None = None  # who plays a demonstration; by default the expert
    policy: Policy | None = None
    syllabus: Syllabus | None = None  # of a tutorial
    instruments: Instruments = field(default_factory=Instruments)
    baseline: Baseline = field(default_factory=Baseline)
    uid: str = field(default_factory=lambda: uuid4().hex, init=False, compare=False)

    def __post_init__(self) -> None:
        if self.participant is not None:
            check_participant(self.participant)
        if self.policy and not self.rehearsal:  # it was checked against the mission's scenario
            channels = self.instruments.channel_signals
            self.policy.check_fits(self.scenario, self.model, self.assistant, channels)

    @property
    def dataset(self) -> str:
        return self.in_study.study if self.in_study else FREE_PLAY

    @property
    def source(self) -> Literal["human", "simulated"]:
        return "simulated" if self.operator else "human"

    @property
    def purpose(self) -> str:
        return self.rehearsal or ("mission" if self.participant or self.operator else "practice")

    @property
    def needs_sound(self) -> bool:
        has_tones = any(entry.stimulus == "tone" for entry in self.scenario.entries("detection"))
        return has_tones or bool(self.policy and any(rule.sound for rule in self.policy.rules))

    @property
    def is_open_ended(self) -> bool:
        return self.rehearsal is not None and self.scenario.duration_s >= OPEN_ENDED_S
