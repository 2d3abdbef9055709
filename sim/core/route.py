"""A route is a timetable: position is a function of mission time."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, dist
from typing import Literal

from sim.core.geometry import Point, between
from sim.core.kinds import VehicleKind, family
from sim.core.scenario import Scenario

# A corner is a turn that takes a UUV round the coast; a draft is a waypoint not yet confirmed.
StopKind = Literal["start", "corner", "waypoint", "draft", "goal"]
Mark = tuple[Point, StopKind]


@dataclass(frozen=True, slots=True)
class Stop:
    place: Point
    at_ms: int
    kind: StopKind


Route = tuple[Stop, ...]


def position(route: Route, time_ms: int) -> Point:
    last = route[0]
    for stop in route[1:]:
        if time_ms < stop.at_ms:
            fraction = (time_ms - last.at_ms) / (stop.at_ms - last.at_ms)
            return between(last.place, stop.place, fraction)
        last = stop
    return last.place


def plan(
    scenario: Scenario, kind: VehicleKind, start: Point, start_ms: int, marks: Sequence[Mark]
) -> Route:
    """Time a trip through the marks. Every leg takes at least 1 ms, so stops stay in order."""
    ms_per_cell = 1000 / scenario.fleet.speed(kind)
    stops = [Stop(start, start_ms, "start")]

    def go_to(place: Point, stop_kind: StopKind) -> None:
        leg_ms = max(1, ceil(dist(stops[-1].place, place) * ms_per_cell))
        stops.append(Stop(place, stops[-1].at_ms + leg_ms, stop_kind))

    for place, stop_kind in marks:
        if family(kind) == "uuv":
            for corner in scenario.map.coast.corners(stops[-1].place, place):
                go_to(corner, "corner")
        go_to(place, stop_kind)
    return tuple(stops)


def nearest_leg(ends: Sequence[Point], place: Point) -> int:
    """The original's choice: the leg whose two ends have the least summed distance to `place`."""
    distances = [dist(end, place) for end in ends]
    return min(range(len(ends) - 1), key=lambda leg: distances[leg] + distances[leg + 1])
