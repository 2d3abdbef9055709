"""Keeps scores from being pooled across the versions of a questionnaire that score differently."""

from collections.abc import Mapping, Sequence

from app.study.plan import Plan, PlannedStep
from app.study.questionnaire import Questionnaire


def with_versions(
    plans: Sequence[Plan], keys: Mapping[str, Questionnaire]
) -> tuple[list[Plan], list[str]]:
    """Take the plans of one study, earliest first. Give them with their notes for the reader.

    A form is scored by the key of its name in `keys`, if there is one that fits it. A form that
    then scores otherwise than the first gets another name.
    """
    versions: dict[str, list[Questionnaire]] = {}

    def settled(step: PlannedStep) -> PlannedStep:
        if not (form := step.questionnaire):
            return step
        form = (form.name in keys and form.scored_as(keys[form.name])) or form
        known = versions.setdefault(form.name, [])
        if not any(map(form.scores_like, known)):
            known.append(form)
        if number := [*map(form.scores_like, known)].index(True):
            form = form.model_copy(update={"name": f"{form.name}, version {number + 1}"})
        return step.model_copy(update={"questionnaire": form})

    plans = [own.model_copy(update={"steps": tuple(map(settled, own.steps))}) for own in plans]
    notes = [
        f'The questionnaire "{name}" of "{plans[0].study}" was scored in {len(known)} ways, which '
        "are kept apart as versions. If only its key changed, --scoring FILE scores all by one"
        for name, known in versions.items()
        if len(known) > 1
    ]
    return list(plans), notes
