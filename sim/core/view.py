"""What the screen shows at one instant. People, synthetic operators and assistants all see this."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sim.core.camera import Camera
from sim.core.commands import Advice, AutomationLevel, AutomationSetting
from sim.core.events import Question, Rating, Reason
from sim.core.geometry import Point, within_box
from sim.core.kinds import VehicleKind, family
from sim.core.route import Route, Stop, position
from sim.core.scenario import Scenario, is_on_map

Status = Literal["idle", "travelling", "waiting", "searching", "disabled"]

SNAP_CELLS = 7


@dataclass(frozen=True)
class Vehicle:
    number: int
    kind: VehicleKind
    route: Route = ()
    status: Status = "idle"
    target: str | None = None
    threatened: bool = False
    damage: float = 0.0  # at exposed_ms
    damage_per_s: float = 0.0
    exposed_ms: int = 0
    engagements: int = 0
    stands_by: bool = False  # it is disabled only because a phase or a policy has taken it away
    cued: bool = False

    @property
    def can_be_routed(self) -> bool:
        return self.status in ("idle", "travelling")

    def damage_at(self, time_ms: int) -> float:
        return self.damage + self.damage_per_s * (time_ms - self.exposed_ms) / 1000


@dataclass(frozen=True)
class Target:
    letter: str
    place: Point
    on_shore: bool
    grey: bool
    vehicle: int | None = None
    finished: bool = False
    extra: bool = False  # staged by the script, and not replaced

    def unfit_for(self, kind: VehicleKind) -> Reason | None:
        """Why a vehicle of this kind may not take the target, even when it is free."""
        if self.finished:
            return "target_finished"
        if self.grey != (family(kind) == "hale"):
            return "target_grey" if self.grey else "target_red"
        return "target_inland" if family(kind) == "uuv" and not self.on_shore else None


@dataclass(frozen=True)
class Search:
    vehicle: int
    started_ms: int
    camera: Camera
    mark: Point | None = None


class Suggestion(NamedTuple):
    number: int
    shown_ms: int
    advice: Advice
    level: AutomationLevel = "consent"
    acts_ms: int | None = None


class Interruption(NamedTuple):
    until_ms: int
    terms: tuple[int, int] = (0, 0)  # of the sum on screen
    sums_shown: int = 0


class View(NamedTuple):
    now_ms: int
    scenario: Scenario
    vehicles: Mapping[int, Vehicle]
    targets: Mapping[str, Target]
    hazards: Mapping[int, Point]
    selected: int | None
    search: Search | None
    suggestion: Suggestion | None
    score: int
    running: bool
    questions: tuple[Question, ...]
    automation: AutomationSetting | None = None  # None without an assistant
    rating: Rating | None = None
    interruption: Interruption | None = None
    lit_until_ms: int = 0  # the detection task's light

    @property
    def freeze(self) -> Question | None:
        """The question that mission time is waiting for."""
        return next((q for q in self.questions if q.until_ms is None), None)

    @property
    def chat(self) -> Question | None:
        return next((q for q in self.questions if q.until_ms is not None), None)

    def position(self, vehicle: Vehicle) -> Point:
        return position(vehicle.route, self.now_ms)

    def stops_ahead(self, vehicle: Vehicle) -> list[Stop]:
        return [stop for stop in vehicle.route if stop.at_ms > self.now_ms]

    def waypoints(self, vehicle: Vehicle) -> list[Point]:
        return [stop.place for stop in self.stops_ahead(vehicle) if stop.kind == "waypoint"]

    def leg_ends(self, vehicle: Vehicle) -> list[Point]:
        """The position, the waypoints and the goal: the points that an operator routes by."""
        return [self.position(vehicle), *self.waypoints(vehicle), vehicle.route[-1].place]

    def target_near(self, place: Point) -> Target | None:
        """The target that a goal at this place snaps to."""
        near = [
            target
            for target in self.targets.values()
            if within_box(place, target.place, SNAP_CELLS, SNAP_CELLS)
        ]
        return min(
            near, key=lambda t: abs(t.place.x - place.x) + abs(t.place.y - place.y), default=None
        )

    def out_of_reach(self, vehicle: Vehicle, place: Point) -> Reason | None:
        if not is_on_map(place):
            return "off_map"
        if family(vehicle.kind) == "uuv" and not self.scenario.map.coast.is_water(place):
            return "on_land"
        return None
