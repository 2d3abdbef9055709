"""What a study names beforehand: its primary measures, effects, contrasts and exclusion rules."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from app.common.errors import did_you_mean
from sim.core.settings import Amount, Count, Label, OneOrMore, Settings

VISIT = "visit"


class Contrast(Settings):
    """The first level less the second: at the given levels of other factors, or over them all."""

    factor: Label
    levels: tuple[Label, Label]
    at: dict[Label, Label] = Field(default={})


class Exclusions(Settings):
    most_stalled_s: Amount | None = None
    most_gaze_loss: Annotated[Amount, Field(le=1)] | None = None
    least_actions: Count | None = None
    most_failed_checks: Count | None = None  # this one excludes the person; the others, a trial


class AnalysisPlan(Settings):
    primary: Annotated[tuple[Label, ...], OneOrMore] = Field(default=(), max_length=20)
    effects: Annotated[tuple[Label, ...], OneOrMore] | None = None
    contrasts: tuple[Contrast, ...] = Field(default=(), max_length=50)
    alpha: Amount = Field(default=0.05, ge=0.0001, le=0.2)
    exclude: Exclusions = Exclusions()

    @model_validator(mode="after")
    def _has_something_to_test(self) -> Self:
        if (self.effects or self.contrasts) and not self.primary:
            raise ValueError("effects and contrasts are of the primary measures, so name those")
        return self


def visit_name(number: int) -> str:
    return f"visit {number}"


def phase_factor(others: Iterable[str]) -> str:
    """Name the factor of a mission's phases, so that it hides none of the study's."""
    return "mission phase" if matching("phase", others) else "phase"


def matching(typed: str, known: Iterable[str]) -> str | None:
    return next((name for name in known if name.casefold() == typed.strip().casefold()), None)


def factors_in(effect: str, factors: Collection[str]) -> set[str | None]:
    """Read an effect such as `fleet:advice`. An unknown factor comes out as None."""
    parts = [effect] if matching(effect, factors) else effect.split(":")
    return {matching(part, factors) for part in parts}


def plan_problems(
    plan: AnalysisPlan, factors: Mapping[str, Sequence[str]], measures: Collection[str]
) -> Iterator[str]:
    """Check a plan against each factor's levels, and every name that a measure goes by."""
    for name in (name for name in plan.primary if not matching(name, measures)):
        yield f'analysis.primary: there is no measure "{name}"; {did_you_mean(name, [*measures])}'
    if plan.primary and not factors:
        yield "analysis.primary: the study has no factor, so there is nothing to test"
        return
    for effect in (own for own in plan.effects or () if None in factors_in(own, factors)):
        known = ", ".join(factors)
        yield f'analysis.effects: "{effect}" should be one or more of {known}, joined by ":"'
    for number, contrast in enumerate(plan.contrasts, 1):
        for cause in _contrast_problems(contrast, factors):
            yield f"analysis.contrasts, item {number}: {cause}"


def _contrast_problems(contrast: Contrast, factors: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for name, level in (*((contrast.factor, own) for own in contrast.levels), *contrast.at.items()):
        if not (factor := matching(name, factors)):
            yield f'there is no factor "{name}"; {did_you_mean(name, list(factors))}'
        elif not matching(level, factors[factor]):
            yield f'{factor} has no level "{level}"; {did_you_mean(level, [*factors[factor]])}'
    if matching(contrast.levels[0], contrast.levels[1:]):
        yield "levels: should be two different ones"
    if matching(contrast.factor, contrast.at):
        yield "at: is for the other factors"
