"""One participant's session with every file resolved. It is stored, and a resume follows it."""

from pathlib import Path
from typing import Literal

from app import modes
from app.assistants.assistance import assistance
from app.models import parse_model
from app.study.protocol import StepType
from app.study.questionnaire import Item, Questionnaire
from app.trial import Setup, StudyPlace
from sim.core.scenario import Scenario
from sim.core.settings import Settings
from sim.core.streams import stream


class PlannedStep(Settings):
    type: StepType
    conditions: dict[str, str] = {}  # noqa: RUF012 (pydantic copies it)
    seed: int = 0
    title: str | None = None
    text: str | None = None
    duration_s: float | None = None
    questionnaire: Questionnaire | None = None
    scenario: Scenario | None = None
    assistant: str | None = None
    model: str = ""  # a key of the plan's models
    show_inference: bool = False
    until_score: int | None = None

    def items(self) -> list[Item]:
        assert self.questionnaire is not None
        return self.questionnaire.as_asked(stream(self.seed, "study", "pairs"))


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

    def setup(self, place: StudyPlace, participant: str, operator: str | None) -> Setup:
        step = self.steps[place.step - 1]
        assert step.scenario is not None
        model = parse_model(self.models[step.model], Path(step.model))
        setup = Setup(
            step.scenario,
            step.seed,
            model,
            participant,
            assistance(step.assistant),
            operator,
            until_score=step.until_score,
            in_study=place,
        )
        if step.type == "tutorial":
            return modes.tutorial(setup)
        return modes.practice(setup, step.duration_s) if step.type == "practice" else setup
