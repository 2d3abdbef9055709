"""What a step and the levels of a condition make of a mission together. A level wins."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from app.common.errors import Refusal
from app.common.files.reading import deep_merge, leaves
from app.common.files.validation import validate
from app.extensions.assistants import AssistantConfig
from app.scenarios.loading import written_settings
from app.study.protocol import ASSISTANCE, FactorLevel, StudyStep, Treatment

TREATMENT = tuple(Treatment.model_fields)


def written(treatment: Treatment) -> dict[str, Any]:
    """Give what a step or level sets. A trial's `duration_s` is one of its scenario's settings."""
    keys = treatment.model_dump(include=set(TREATMENT), exclude_none=True)
    if isinstance(treatment, StudyStep) and treatment.type == "trial" and treatment.duration_s:
        keys["settings"] = {"duration_s": treatment.duration_s} | keys["settings"]
    return keys


def combined(step: StudyStep, levels: Sequence[FactorLevel], folder: Path) -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    for treatment in (step, *levels):
        chosen = deep_merge(chosen, written(treatment))
    if "scenario" not in chosen:
        raise Refusal(f"a {step.type} step needs scenario")
    for level in levels:
        if level.scenario:
            _check_file_wins(level, level.scenario, chosen["settings"], folder)
    return chosen


def _check_file_wins(level: FactorLevel, file: str, settings: dict[str, Any], folder: Path) -> None:
    """Refuse others' settings that would undo what a level's scenario file says."""
    over, own = dict(leaves(settings)), dict(leaves(level.settings))
    problems = [
        f'{key} is set both in {file}, the scenario of level "{level.name}", and by the step or '
        "another factor; set it in one place"
        for key, value in leaves(written_settings(file, folder))
        if key not in own and over.get(key, value) != value
    ]
    if problems:
        raise Refusal("\n".join(problems))


def assistant_for(
    step: StudyStep,
    levels: Sequence[FactorLevel],
    load: Callable[[str | None], AssistantConfig | None],
) -> AssistantConfig | None:
    """Configure a mission's assistant, from keys of their own and from those after its name."""
    naming = next((level for level in levels if level.assistant), step)
    if not (assistant := load(naming.assistant)):
        return None
    changes = {}
    for key, field in ASSISTANCE.items():
        setting = next((level for level in levels if getattr(level, key) is not None), step)
        value, is_in_name = getattr(setting, key), field in assistant.model_fields_set
        if value is None or (is_in_name and setting is step and naming is not step):
            continue
        are_equals = (setting is step) == (naming is step)
        if is_in_name and are_equals and value != getattr(assistant, field):
            raise Refusal(f'{key} is also set in assistant = "{naming.assistant}"; set it once')
        changes[field] = value
    return validate(
        AssistantConfig, assistant.model_dump(exclude_unset=True) | changes, "assistant"
    )
