"""The study file, as it is written."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from app.common.limits import LIMITS
from app.extensions.assistants import AnyDealing, AnyLevel, Jobs, Rate, Times, VetoTime
from app.study.analysis_plan import AnalysisPlan
from app.study.placeholders import Bonus
from app.trial.instruments import Instruments
from sim.core.settings import Amount, AnyCase, Count, Label, OneOrMore, Settings, one_of

FileName = Annotated[str, Field(min_length=1, max_length=1000)]

ASSISTANCE = {
    "automation": "level",
    **{key: key for key in ("veto_s", "jobs", "during_search", "errors")},
    **{key: key for key in ("misses", "misses_at_s", "false_advice", "false_advice_at_s")},
}
_TREATMENT = {"scenario", "settings", "assistant", *ASSISTANCE, "policy", "model", "show_inference"}


class StepType(NamedTuple):
    runs_as: Literal["page", "form", "mission", "visit"]  # see `Session` and `Presenter`
    keys: set[str]
    needs: str | None = None


PAGES = ("information", "consent", "instructions", "debrief")
STEP_TYPES = {
    **dict.fromkeys(PAGES, StepType("page", {"title", "text", "file"})),
    "tutorial": StepType("mission", {"scenario", "settings"}),
    "practice": StepType("mission", {*_TREATMENT, "duration_s", "until_score"}),
    "trial": StepType("mission", {*_TREATMENT, "duration_s", "repeat"}),
    "questionnaire": StepType(
        "form", {"questionnaire", "back_to", "attempts", "text"}, needs="questionnaire"
    ),
    "briefing": StepType("page", {"title"}),
    "rest": StepType("page", {"duration_s"}, needs="duration_s"),
    "gaze_check": StepType("page", {"title", "text", "accuracy_deg", "loss"}),
    "visit": StepType("visit", {"title", "text", "file", "least_gap_h", "greatest_gap_h"}),
    "break": StepType("page", {"title", "text", "duration_s"}, needs="duration_s"),
}
MISSIONS = [name for name, own in STEP_TYPES.items() if own.runs_as == "mission"]


class Treatment(Settings):
    """What a step or a factor's level can set."""

    scenario: FileName | None = None
    settings: dict[str, Any] = Field(default={})  # laid over the scenario
    assistant: FileName | None = None  # "none" takes it away
    automation: AnyLevel | None = None
    veto_s: VetoTime | None = None
    misses: Rate | None = None
    false_advice: Rate | None = None
    jobs: Jobs | None = None
    during_search: bool | None = None
    errors: AnyDealing | None = None
    misses_at_s: Times | None = None
    false_advice_at_s: Times | None = None
    policy: FileName | None = None  # "none" takes it away
    model: FileName | None = None
    show_inference: bool | None = None


class FactorLevel(Treatment):
    name: Label
    text: str | None = Field(default=None, max_length=5000)  # for {level.FACTOR} on a page
    briefing: FileName | None = None


class Factor(Settings):
    name: Label
    varies: Annotated[Literal["within", "between"], AnyCase]
    given: bool = False  # the experimenter says which group a participant is in
    levels: tuple[FactorLevel, ...] = Field(min_length=2, max_length=24)

    @model_validator(mode="after")
    def _has_distinct_levels(self) -> Self:
        if len({level.name.casefold() for level in self.levels}) < len(self.levels):
            raise ValueError("two levels have the same name")
        if self.given and self.varies == "within":
            raise ValueError("given is for a factor that varies between people")
        return self


class StudyStep(Treatment):
    type: Annotated[str, one_of(STEP_TYPES), AnyCase]
    name: Label | None = None  # by which back_to refers to it
    per_condition: bool = False
    only: dict[Label, Annotated[tuple[Label, ...], OneOrMore, Field(min_length=1)]] = Field(
        default={}
    )
    title: Label | None = None
    text: str | None = Field(default=None, max_length=50_000)
    file: FileName | None = None
    questionnaire: FileName | None = None
    duration_s: Amount | None = Field(default=None, ge=1)
    until_score: Count | None = Field(default=None, ge=1)
    repeat: Count = Field(default=1, ge=1, le=200)
    back_to: Label | None = None
    attempts: Count = Field(default=3, ge=1, le=10)
    least_gap_h: Amount | None = None
    greatest_gap_h: Amount | None = None
    accuracy_deg: Amount = Field(default=1.5, gt=0, le=20)  # the worst that passes
    loss: Amount = Field(default=0.2, le=1)

    def is_for(self, condition: Mapping[str, FactorLevel]) -> bool:
        levels = {factor.casefold(): level.name.casefold() for factor, level in condition.items()}
        return all(
            levels.get(factor.casefold(), "") in map(str.casefold, wanted)
            for factor, wanted in self.only.items()
        )

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        own = STEP_TYPES[self.type]
        problems = [
            f"{key} does not apply to a {self.type} step"
            for key in sorted(
                self.model_fields_set - {"type", "name", "per_condition", "only", *own.keys}
            )
        ]
        if self.type in PAGES and bool(self.text) == bool(self.file):
            problems.append(f"a {self.type} step needs text or file, not both")
        elif own.needs and not getattr(self, own.needs):
            problems.append(f"a {self.type} step needs {own.needs}")
        elif self.text and self.file:
            problems.append(f"a {self.type} step takes text or file, not both")
        if self.greatest_gap_h is not None and self.greatest_gap_h <= (self.least_gap_h or 0):
            problems.append("greatest_gap_h must be more than least_gap_h")
        if problems:
            raise ValueError("; ".join(problems))
        return self


class Protocol(Instruments):
    format: Literal[1, 2] = 1  # they differ only in how worlds are drawn; see `app.study.seeds`
    name: Label
    order: Annotated[Literal["latin", "shuffled", "fixed"], AnyCase] = "latin"
    seed: Count = Field(default=1, le=LIMITS["seed"][1])
    seeds: Annotated[Literal["same", "per_participant"], AnyCase] = "same"
    stations: Count = Field(default=1, ge=1, le=100)
    screen_text: FileName | None = None
    font: Annotated[tuple[FileName, ...], OneOrMore] = Field(default=(), max_length=8)
    bonus: Bonus | None = None
    show_inference: bool = False
    show_condition: bool = False
    show_running_score: bool = False
    show_final_score: bool = True
    lsl: bool = False
    analysis: AnalysisPlan = AnalysisPlan()
    factors: tuple[Factor, ...] = Field(default=(), max_length=8)
    steps: tuple[StudyStep, ...] = Field(min_length=1, max_length=200)
