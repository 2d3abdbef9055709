"""One participant's session with every file resolved. It is stored, and a resume follows it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Literal

from app.common.errors import Refusal
from app.common.files.reading import path_from
from app.extensions.assistants import parse_assistant
from app.extensions.host import Named
from app.models.operator_model import parse_model
from app.store.versions import StudyFiles
from app.study.items import Item
from app.study.placeholders import Bonus
from app.study.protocol import MISSIONS
from app.study.questionnaire import Questionnaire
from app.trial import modes
from app.trial.config import StudyPlace, TrialConfig
from app.trial.instruments import Instruments
from app.trial.policy import Policy
from app.trial.syllabus import Syllabus
from sim.core.scenario import Scenario
from sim.core.settings import Settings
from sim.core.streams import stream


class PlannedStep(Settings):
    type: str  # of `STEP_TYPES`; or after a failed check, "feedback" or "call"
    conditions: dict[str, str] = {}  # noqa: RUF012 (pydantic copies it)
    seed: int = 0
    title: str | None = None
    text: str | None = None
    duration_s: float | None = None
    questionnaire: Questionnaire | None = None
    scenario: Scenario | None = None
    assistant: str | None = None
    policy: Policy | None = None
    model: str = ""  # a key of the plan's models
    show_inference: bool = False
    until_score: int | None = None
    syllabus: Syllabus | None = None  # of a tutorial
    is_markdown: bool = False
    pictures: dict[str, str] = {}  # noqa: RUF012 (as a page names each, and as it is stored)
    has_placeholders: bool = False  # 0.1.0 had none, and showed braces as they were
    order_seed: int = 0  # the participant's own, for shuffled items
    visit: int = 1
    least_gap_h: float | None = None
    greatest_gap_h: float | None = None
    accuracy_deg: float = 0  # the worst that passes a gaze check
    loss: float = 0
    attempt: int = 1  # at a questionnaire with right answers, and at the steps that lead to it
    after_failing: int | None = None  # it is needed only if the step of this number was failed

    def items(self) -> list[Item]:
        assert self.questionnaire is not None
        return self.questionnaire.as_asked(
            stream(self.seed, "study", "pairs"), stream(self.order_seed, "study", "items")
        )


class Plan(Settings):
    format: Literal[1] = 1
    study: str
    steps: tuple[PlannedStep, ...]
    models: dict[str, str]  # the text of each model file
    own_words: dict[str, str]
    show_condition: bool
    show_running_score: bool
    show_final_score: bool
    lsl: bool
    seed_numbers: dict[str, int] | None = None  # see `app.study.seeds`; 0.1.0 stored none
    folder: str | None = None  # from which its stored files are named
    participant: str = ""  # as it was typed, whatever a merge has made of it since
    fonts: tuple[str, ...] = ()  # stored files
    bonus: Bonus | None = None
    instruments: Instruments = Instruments()

    @property
    def visits(self) -> int:
        return self.steps[-1].visit

    @property
    def repeats_conditions(self) -> bool:
        """Whether one condition is met in several visits, which makes the visit a factor."""
        met = {(frozenset(s.conditions.items()), s.visit) for s in self.steps if s.type == "trial"}
        return len(met) > len({levels for levels, _ in met})

    def materials(self, files: StudyFiles) -> dict[str, bytes]:
        """Read the stored fonts and pictures that its pages need."""
        found = {}
        for name in (*self.fonts, *(n for step in self.steps for n in step.pictures.values())):
            if name not in found:
                if (content := files.read(name)) is None:
                    raise Refusal(f"the stored copy of {name} is damaged")
                found[name] = content
        return found

    @cached_property
    def _within_factors(self) -> set[str]:
        levels = {level for step in self.steps for level in step.conditions.items()}
        return {factor for factor, count in Counter(f for f, _ in levels).items() if count > 1}

    def position(self, number: int) -> int | None:
        """Which of the session's trials a step is, from 1."""
        types = [step.type for step in self.steps[:number]]
        return types.count("trial") if types[-1] == "trial" else None

    def is_per_condition(self, number: int) -> bool:
        return bool(self._within_factors & self.steps[number - 1].conditions.keys())

    def mission_rated_by(self, number: int) -> int | None:
        """The step of the mission that a questionnaire goes with, which has the same conditions.

        That is the last one before it, or else, if it is asked in each condition, the next trial.
        Missions in its own round of steps come first.
        """
        own = self.steps[number - 1]

        def is_alike(other: int) -> bool:
            step = self.steps[other - 1]
            return (step.conditions, step.visit) == (own.conditions, own.visit)

        def first(numbers: Iterable[int], *types: str) -> int | None:
            steps = ((n, self.steps[n - 1]) for n in numbers)
            return next((n for n, s in steps if s.type in types and s.attempt == own.attempt), None)

        earlier, later = range(number - 1, 0, -1), range(number + 1, len(self.steps) + 1)
        just_before = first(takewhile(is_alike, earlier), *MISSIONS)
        if just_before or not self.is_per_condition(number):
            return just_before
        return (
            first(takewhile(is_alike, later), "trial")
            or first(filter(is_alike, earlier), *MISSIONS)
            or first(filter(is_alike, later), "trial")
        )

    def config(
        self, place: StudyPlace, participant: str, operator: str | None, files: StudyFiles
    ) -> TrialConfig:
        step = self.steps[place.step - 1]
        assert step.scenario is not None
        model = parse_model(self.models[step.model], Path(step.model))
        assistant = self._with_stored_code(parse_assistant(step.assistant), files)
        policy = step.policy
        policy = policy and policy.model_copy(
            update={"own": self._with_stored_code(policy.own, files)}
        )
        config = TrialConfig(step.scenario, step.seed, model, participant, assistant, operator)
        config = replace(
            config,
            until_score=step.until_score,
            in_study=place,
            policy=policy,
            instruments=self.instruments,
        )
        if step.type == "tutorial":
            return modes.tutorial(config, step.syllabus)
        return modes.practice(config, step.duration_s) if step.type == "practice" else config

    def _with_stored_code(self, named: Named | None, files: StudyFiles) -> Named | None:
        if not named or named.is_bundled:
            return named
        code = [name for name in files.checksums if name.lower().endswith(".py")]
        folder = path_from(Path(), self.folder) if self.folder else _folder_of(named.file, code)
        sources = {(folder / name).resolve(): files.read(name) for name in code}
        if None in sources.values():
            raise Refusal(f"the stored copy of the {named.KIND} {named.label} is damaged")
        return named.model_copy(update={"sources": sources})


def _folder_of(file: Path | None, names: list[str]) -> Path:
    """The folder from which a file has one of these names, for a plan that does not say."""
    for name in sorted(names, key=len, reverse=True):
        parts = PurePosixPath(name).parts
        down = tuple(part for part in parts if part != "..")
        if file and file.parts[-len(down) :] == down:
            return Path(*file.parts[: -len(down)], *["_"] * parts.count(".."))
    return Path()
