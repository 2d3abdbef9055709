"""A scenario's phases, by which its load rises and falls."""

from typing import Annotated

from pydantic import AfterValidator, Field

from sim.core.settings import Amount, Count, Label, Settings


def _slow_enough_to_see(period_s: float) -> float:
    if 0 < period_s < 0.1:
        raise ValueError("must be at least 0.1, or 0 for hazards that stay")
    return period_s


# The settings that a phase can change. The scenario's own have the same limits.
HazardPeriod = Annotated[Amount, AfterValidator(_slow_enough_to_see)]
Distractors = Annotated[Count, Field(le=20)]
Similarity = Annotated[Amount, Field(le=1)]
OtherObjects = Annotated[Count, Field(le=24)]
ObjectSize = Annotated[Count, Field(ge=30, le=90)]


class PhaseTargets(Settings):
    land: Count | None = None
    shore: Count | None = None


class PhaseHazards(Settings):
    move_every_s: HazardPeriod | None = None


class PhaseSearch(Settings):
    distractors: Distractors | None = None
    similarity: Similarity | None = None
    other_objects: OtherObjects | None = None
    object_px: ObjectSize | None = None


class Phase(Settings):
    """A part of the mission, up to the next. What it does not set is the scenario's own."""

    name: Label
    from_s: Amount
    vehicles: Annotated[Count, Field(ge=1)] | None = None  # so many, from the fleet's first
    targets: PhaseTargets = PhaseTargets()
    hazards: PhaseHazards = PhaseHazards()
    search: PhaseSearch = PhaseSearch()

    @property
    def from_ms(self) -> int:
        return round(1000 * self.from_s)
