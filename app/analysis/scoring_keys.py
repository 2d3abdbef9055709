"""Scores a study's questionnaires alike for everyone, when they were edited in mid-study."""

from collections.abc import Iterator, Sequence

from app.study.edits import forms_of
from app.study.plan import Plan
from app.study.questionnaire import Questionnaire


def with_one_key(plans: Sequence[Plan]) -> tuple[list[Plan], list[str]]:
    """Take the plans of one study, earliest first, and say what had to be done to them.

    The last key holds for all who answered on the same scales. The others' forms get another name.
    """
    forms = [forms_of(plan) for plan in plans]
    notes = []
    for name in dict.fromkeys(name for own in forms for name in own):
        holders = [own for own in forms if name in own]
        given = [own[name] for own in holders]
        settled = list(_settled(given))
        for own, form in zip(holders, settled, strict=True):
            own[name] = form
        place = f'The questionnaire "{name}" of "{plans[0].study}"'
        if any(form.name != name for form in settled):
            notes.append(f"{place} changed how its scales are answered; each version is kept apart")
        if any(
            (a.items, a.scales) != (b.items, b.scales) for a, b in zip(given, settled, strict=True)
        ):
            notes.append(f"{place} changed its scoring key; everyone is scored by the last one")
    return list(map(_with_forms, plans, forms)) if notes else list(plans), notes


def _settled(forms: Sequence[Questionnaire]) -> Iterator[Questionnaire]:
    keys: list[Questionnaire] = []  # the last form of each version
    for form in reversed(forms):
        if not any(map(form.scored_as, keys)):
            keys.append(form)
    versions: dict[int, int] = {}
    for form in forms:
        at, scored = next((n, own) for n, own in enumerate(map(form.scored_as, keys)) if own)
        version = versions.setdefault(at, len(versions) + 1)
        name = form.name if version == 1 else f"{form.name}, version {version}"
        yield scored.model_copy(update={"name": name})


def _with_forms(plan: Plan, forms: dict[str, Questionnaire]) -> Plan:
    steps = (
        step.model_copy(update={"questionnaire": forms[step.questionnaire.name]})
        if step.questionnaire
        else step
        for step in plan.steps
    )
    return plan.model_copy(update={"steps": tuple(steps)})
