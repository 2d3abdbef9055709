"""One waypoint that takes a route round the first hazard in its way."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from math import dist

from sim.core.commands import AddWaypoint, Advice
from sim.core.geometry import Point, chord
from sim.core.kinds import family
from sim.core.route import Route, plan, position
from sim.core.view import Vehicle, View

# Fixed offsets from the hazard's edge keep the advice the same while the vehicle closes in.
_OFFSETS_CELLS = (4, 9, 16, 26, 40)
MAX_WAYPOINTS = 8


def detours(view: View, vehicles: Iterable[Vehicle]) -> Iterator[Advice]:
    for vehicle in vehicles:
        if vehicle.threatened and vehicle.status == "travelling":
            command = _detour(view, vehicle)
            if command:
                yield Advice("detour", vehicle.number, vehicle.target, (command,))


def cells_to_hazard(
    route: Route, now_ms: int, hazards: Iterable[Point], radius: float
) -> float | None:
    """From the vehicle to the centre of the nearest hazard that the rest of its route crosses."""
    ahead = [position(route, now_ms), *(stop.place for stop in route if stop.at_ms > now_ms)]
    crossed = (h for h in hazards if any(chord(a, b, h, radius) for a, b in pairwise(ahead)))
    return min((dist(ahead[0], hazard) for hazard in crossed), default=None)


def _detour(view: View, vehicle: Vehicle) -> AddWaypoint | None:
    ends = view.leg_ends(vehicle)
    if len(ends) - 2 >= MAX_WAYPOINTS:
        return None
    radius = view.scenario.hazards.radius_cells
    for leg, (start, end) in enumerate(pairwise(ends)):
        path = path_through(view, vehicle, start, [end])
        crossed = _crossed(view, path)
        for hazard, (entry, way_out) in crossed.items():
            if min(dist(hazard, start), dist(hazard, end)) < radius:
                continue  # no waypoint avoids a hazard that a leg starts or ends in
            places = beside(hazard, entry, way_out, radius)
            reachable = (place for place in places if not view.out_of_reach(vehicle, place))
            bends = {place: path_through(view, vehicle, start, [place, end]) for place in reachable}
            by_length = sorted((sum(map(dist, bent, bent[1:])), at) for at, bent in bends.items())
            options = []
            for length, place in by_length:
                still_crossed = _crossed(view, bends[place])
                if hazard not in still_crossed and len(still_crossed) <= len(crossed):
                    options.append((len(still_crossed), length, place))
                if not still_crossed:
                    break  # no longer way can be better
            if options:
                return AddWaypoint(vehicle.number, min(options)[2], leg)
    return None


def path_through(view: View, vehicle: Vehicle, start: Point, places: list[Point]) -> list[Point]:
    """Every turn of a trip through the places, with a UUV's turns round the coast."""
    if family(vehicle.kind) != "uuv":
        return [start, *places]
    route = plan(view.scenario, vehicle.kind, start, 0, [(place, "waypoint") for place in places])
    return [stop.place for stop in route]


def _crossed(view: View, path: list[Point]) -> dict[Point, tuple[Point, Point]]:
    """The hazards on a path in the order met, each with the segment that meets it."""
    radius = view.scenario.hazards.radius_cells
    met = [
        (index, crossing, hazard, (start, end))
        for index, (start, end) in enumerate(pairwise(path))
        for hazard in view.hazards.values()
        if (crossing := chord(start, end, hazard, radius))
    ]
    return {hazard: segment for _, _, hazard, segment in sorted(met)}


def beside(hazard: Point, start: Point, end: Point, radius: float) -> Iterator[Point]:
    """Whole cells on either side of a hazard, square to the segment that crosses it."""
    length = dist(start, end) or 1
    across_x, across_y = (start.y - end.y) / length, (end.x - start.x) / length
    for offset in _OFFSETS_CELLS:
        for reach in (radius + offset, -radius - offset):
            yield Point(round(hazard.x + across_x * reach), round(hazard.y + across_y * reach))
