"""What an edit in mid-study would do to the results."""

from collections.abc import Iterator
from typing import Any

from app.study.plan import Plan
from app.study.protocol import Protocol
from app.study.questionnaire import Questionnaire

# What a scenario has besides its world, as pydantic's `exclude`.
NOT_THE_WORLD: Any = {
    "name": True,
    "description": True,
    "search": {"photos": {"__all__": {"file", "upright"}}},
}


def new_names(before: Protocol, after: Protocol, was: Plan, now: Plan) -> Iterator[str]:
    """Find the factors, levels and questionnaires that have only been given another name."""
    for old, new in zip(before.factors, after.factors, strict=False):
        if old.name not in [own.name for own in after.factors] and old.levels == new.levels:
            yield f'the factor "{old.name}" is now "{new.name}"; put the old name back'
        names = [level.name for level in new.levels]
        for first, second in zip(old.levels, new.levels, strict=False):
            is_alike = first.model_copy(update={"name": second.name}) == second
            if old.name == new.name and first.name not in names and is_alike:
                yield f'the level "{first.name}" is now "{second.name}"; put the old name back'
    earlier, later = forms_of(was), forms_of(now)
    for gone in (earlier[name] for name in earlier if name not in later):
        for come in (later[name] for name in later if name not in earlier):
            if [item.id for item in gone.items] == [item.id for item in come.items]:
                yield (
                    f'the questionnaire "{gone.name}" is now "{come.name}"; '
                    f'put name = "{gone.name}" at the top of its file'
                )


def scoring_changes(was: Plan, now: Plan) -> Iterator[str]:
    earlier = forms_of(was)
    for name, form in forms_of(now).items():
        if name in earlier and not form.scores_like(earlier[name]):
            yield f'This changes how "{name}" is scored, so its scores count as another version.'


def forms_of(plan: Plan) -> dict[str, Questionnaire]:
    return {
        step.questionnaire.name: step.questionnaire for step in plan.steps if step.questionnaire
    }
