"""Everything that defines a mission, apart from its seed. Defaults are the original's."""

from functools import cached_property
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from sim.core.coast import Coast
from sim.core.geometry import Point
from sim.core.kinds import KINDS, VehicleKind, family
from sim.core.phases import Distractors, HazardPeriod, ObjectSize, OtherObjects, Phase, Similarity
from sim.core.script_entries import ScriptEntry
from sim.core.settings import Amount, AnyCase, Count, Numeric, Place, Settings

MAP_WIDTH, MAP_HEIGHT = 395, 450  # cells
MAX_VEHICLES = 12
MAX_TARGETS = 26  # one letter each
MAX_DURATION_S = 4 * 3600
_PHASED = {"targets", "hazards", "search"}
_SHORE_REACH_CELLS = 5  # how far out to sea a shore target may be placed

# The original's shore is a staircase of five-cell steps. This line stays within one step of it
# and passes through the opening's shore targets.
_ORIGINAL_SHORE = (
    (241, 0), (235, 22), (230, 35), (225, 47), (220, 60), (215, 72), (210, 82), (205, 100),
    (205, 133), (210, 142), (215, 166), (210, 200), (210, 220), (215, 235), (220, 245),
    (225, 255), (230, 270), (235, 285), (240, 297), (245, 315), (250, 332), (255, 352),
    (260, 380), (265, 400), (270, 408), (275, 416), (280, 427), (285, 435), (291, 450),
)  # fmt: skip


Speed = Annotated[float, Field(ge=0.05, le=200), Numeric]


class MapSettings(Settings):
    shore: tuple[Place, ...] = Field(
        default=tuple(Point(float(x), float(y)) for x, y in _ORIGINAL_SHORE),
        min_length=2,
        max_length=500,
    )
    clearance_cells: Amount = Field(default=40.0, le=100)

    @field_validator("shore")
    @classmethod
    def _spans_the_map(cls, shore: tuple[Point, ...]) -> tuple[Point, ...]:
        if shore[0].y != 0 or shore[-1].y != MAP_HEIGHT:
            raise ValueError(f"the shore must run from row 0 to row {MAP_HEIGHT}")
        if any(upper.y >= lower.y for upper, lower in pairwise(shore)):
            raise ValueError("each shore point must lie in a lower row than the one before")
        if not all(30 <= point.x <= MAP_WIDTH - 30 for point in shore):
            raise ValueError(f"the shore must stay between columns 30 and {MAP_WIDTH - 30}")
        return shore

    @cached_property
    def coast(self) -> Coast:
        return Coast(self.shore)


class FleetSettings(Settings):
    vehicles: tuple[Annotated[VehicleKind, AnyCase], ...] = Field(
        min_length=1, max_length=MAX_VEHICLES
    )
    places: tuple[Place, ...] = ()
    aircraft_cells_per_s: Speed = 1.6
    uuv_cells_per_s: Speed = 0.8
    disabling_damage: Amount = 0.0  # 0: damage never disables

    def speed(self, kind: VehicleKind) -> float:
        own_family, pace = KINDS[kind]
        return pace * (self.uuv_cells_per_s if own_family == "uuv" else self.aircraft_cells_per_s)


class TargetSettings(Settings):
    land: Count = 4
    shore: Count = 3
    land_places: tuple[Place, ...] = ()
    shore_places: tuple[Place, ...] = ()
    grey: tuple[Count, ...] = ()  # which targets of each cycle are created grey, from 1
    grey_cycle: Count = Field(default=7, ge=1, le=1000)
    replace_every_s: Amount = 5.0  # 0: a finished target is replaced at once

    def is_grey(self, created_before: int) -> bool:
        return created_before % self.grey_cycle + 1 in self.grey


class HazardSettings(Settings):
    count: Count = Field(default=14, le=100)
    places: tuple[Place, ...] = ()
    move_every_s: HazardPeriod = 5.0  # 0: hazards stay
    radius_cells: Amount = Field(default=15.0, ge=1, le=100)
    core_radius_cells: Amount = 10.0
    damage_per_s: Amount = 0.3 / 3
    core_damage_per_s: Amount = 0.5 / 3


class Photo(Settings):
    """One of a lab's own pictures, as checked before the trial."""

    file: str
    sha256: str
    vehicle: Literal["male", "uuv"]
    prompt: str
    answer: Place
    tolerance_px: int
    width: int
    height: int
    upright: bool = False  # turned as its Exif data says; 0.1.0 showed photographs unturned


class SearchSettings(Settings):
    # Each distractor shares the wanted object's shape or its colour.
    distractors: Distractors = 14
    similarity: Similarity = 0.5  # the share of them also close in the other
    other_objects: OtherObjects = 20
    object_px: ObjectSize = 60
    tolerance_px: Count = Field(default=75, ge=10, le=100)
    sequence: Count | None = None  # the pictures' own seed; by default the trial's
    round: Count = 0  # each round of a sequence has other pictures
    photos: tuple[Photo, ...] = ()  # in the order shown
    until_right: bool = False  # a wrong mark is refused, as in the tutorial


class Scenario(Settings):
    format: Literal[1] = 1
    name: str = Field(min_length=1, max_length=80)
    description: str = Field(default="", max_length=2000)
    duration_s: Annotated[float, Numeric] = Field(default=600.0, ge=1, le=MAX_DURATION_S)
    assignment: Annotated[Literal["queue", "random", "nearest"], AnyCase] = "queue"
    engagement: Annotated[Literal["visual", "instant"], AnyCase] = "visual"
    map: MapSettings = MapSettings()
    fleet: FleetSettings
    targets: TargetSettings = TargetSettings()
    hazards: HazardSettings = HazardSettings()
    search: SearchSettings = SearchSettings()
    script: tuple[ScriptEntry, ...] = Field(default=(), max_length=500)
    phases: tuple[Phase, ...] = Field(default=(), max_length=100)

    @property
    def duration_ms(self) -> int:
        return round(self.duration_s * 1000)

    def in_phase(self, index: int) -> "Scenario":
        """Give the scenario with one phase's settings in place of its own."""
        if not self.phases:
            return self
        changes = self.phases[index].model_dump(include=_PHASED, exclude_none=True)
        parts = {name: getattr(self, name).model_copy(update=own) for name, own in changes.items()}
        return self.model_copy(update=parts)

    @property
    def most_targets(self) -> int:
        """The most that are on the map at once, apart from those that the script adds."""
        each = [self.in_phase(index).targets for index in range(len(self.phases) or 1)]
        return max(own.land for own in each) + max(own.shore for own in each)

    def entries(self, kind: str) -> list[ScriptEntry]:
        return [entry for entry in self.script if entry.type == kind]

    @model_validator(mode="after")
    def _is_playable(self) -> Self:
        problems = [*self._count_problems(), *self._place_problems(), *self._script_problems()]
        problems += self._phase_problems()
        if problems:
            raise ValueError("\n".join(problems))
        return self

    def _count_problems(self) -> list[str]:
        targets, kinds = self.targets, list(map(family, self.fleet.vehicles))
        checks = {
            f"targets: land and shore must add up to between 1 and {MAX_TARGETS}": (
                1 <= targets.land + targets.shore <= MAX_TARGETS
            ),
            f"targets.grey: each number must be from 1 to grey_cycle ({targets.grey_cycle})": all(
                1 <= number <= targets.grey_cycle for number in targets.grey
            ),
            "targets.grey: grey targets need a HALE in fleet.vehicles; set grey = [] for none": (
                not targets.grey or "hale" in kinds
            ),
            "search.photos: every kind of vehicle that searches needs at least one picture": (
                not self.search.photos
                or set(kinds) - {"hale"} <= {photo.vehicle for photo in self.search.photos}
            ),
            "hazards.core_radius_cells: the core must fit within radius_cells": (
                self.hazards.core_radius_cells <= self.hazards.radius_cells
            ),
        }
        return [problem for problem, holds in checks.items() if not holds]

    def _script_problems(self) -> list[str]:
        problems, targets = [], self.most_targets
        for number, entry in enumerate(self.script, 1):
            targets += entry.count if entry.type == "targets" else 0
            is_in_time = entry.first_s[-1] < self.duration_s
            has_vehicle = entry.vehicle in (None, *range(1, len(self.fleet.vehicles) + 1))
            has_room = entry.type != "targets" or targets <= MAX_TARGETS
            is_typed = entry.type == "detection" and len(entry.key) == 1 and self.entries("chat")
            checks = {
                f"at_s must be before the end, at {self.duration_s:g}": is_in_time,
                f"there is no vehicle {entry.vehicle}": has_vehicle,
                f"this makes over {MAX_TARGETS} targets": has_room,
                f"the key {entry.key} would be typed into a chat answer; use tab": not is_typed,
            }
            problems += [f"script, item {number}: {cause}" for cause in checks if not checks[cause]]
        return problems

    def _phase_problems(self) -> list[str]:
        problems, fleet = [], len(self.fleet.vehicles)
        for index, phase in enumerate(self.phases):
            targets = self.in_phase(index).targets
            is_next = phase.from_ms > self.phases[index - 1].from_ms if index else not phase.from_ms
            is_painted = self.engagement == "visual" and not self.search.photos
            checks = {
                "from_s must be 0 in the first phase, and later in each of the others": is_next,
                f"from_s must be before the end, at {self.duration_s:g}": (
                    phase.from_ms < self.duration_ms
                ),
                f"vehicles: the fleet has only {fleet}": (phase.vehicles or 0) <= fleet,
                "targets: a phase needs one at least": targets.land + targets.shore > 0,
                "search: has no effect with photographs, or without a visual task": (
                    is_painted or not phase.search.model_dump(exclude_none=True)
                ),
            }
            problems += [f"phases, item {index + 1}: {c}" for c in checks if not checks[c]]
        if self.phases and self.most_targets > MAX_TARGETS:
            problems.append(f"phases: the most land and shore targets add up to over {MAX_TARGETS}")
        return problems

    def _place_problems(self) -> list[str]:
        """Check the places that are used: a list may be longer than its count."""
        coast, targets = self.map.coast, self.in_phase(0).targets
        lists: dict[str, tuple[tuple[Point, ...], list[str]]] = {
            "fleet.places": (self.fleet.places, list(map(family, self.fleet.vehicles))),
            "targets.land_places": (targets.land_places, ["land"] * min(targets.land, 99)),
            "targets.shore_places": (targets.shore_places, ["shore"] * min(targets.shore, 99)),
            "hazards.places": (self.hazards.places, ["hazard"] * self.hazards.count),
        }
        problems = []
        for field, (places, kinds) in lists.items():
            for number, (place, kind) in enumerate(zip(places, kinds, strict=False), 1):
                out_to_sea = place.x - coast.column(place.y)
                shore = f"the shore in that row is at column {coast.shore_cell(place.y).x}"
                if not is_on_map(place):
                    cause = f"is off the {MAP_WIDTH} × {MAP_HEIGHT} map"
                elif kind == "uuv" and out_to_sea < 0:
                    cause = f"puts a UUV on land; {shore}. With places = [], all are drawn"
                elif kind == "land" and out_to_sea > 0:
                    cause = f"is at sea; {shore}"
                elif kind == "shore" and not 0 <= out_to_sea <= _SHORE_REACH_CELLS:
                    cause = f"is not on the shore; {shore}"
                else:
                    continue
                problems.append(f"{field}, item {number}: [{place.x:g}, {place.y:g}] {cause}")
        return problems


def is_on_map(point: Point) -> bool:
    return 0 <= point.x <= MAP_WIDTH and 0 <= point.y <= MAP_HEIGHT
