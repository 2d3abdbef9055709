"""The cheapest way to a goal, with time, commands and damage all priced in seconds."""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import pairwise
from math import dist, inf
from typing import NamedTuple

from sim.core.geometry import Point, chord
from sim.core.view import Vehicle, View
from sim.operators.planning.detours import MAX_WAYPOINTS, beside, path_through

COMMAND_S = 4.5  # the travel that one command must save to be worth the interruption
_HAZARD_S = 30.0  # for touching a hazard at all, so that even a graze is worth a waypoint
_DAMAGE_S = 30.0  # for each point of damage
_MARGIN_CELLS = 1.0  # round each hazard: the vehicle flies on between the advice and the click
_MAX_TRIES = 40  # bounds the time of one search on a crowded map
_DRIFT_S = 2.0  # how much dearer a remembered detour may grow before another is sought

Waypoints = tuple[Point, ...]


class Way(NamedTuple):
    waypoints: Waypoints
    travel_s: float
    fees_s: float  # for the waypoints that are still to be added
    harm_s: float  # beyond what it costs to leave a hazard that the vehicle is already in
    hazards: frozenset[Point]  # those that it touches
    clear_s: float  # until it touches the first

    @property
    def cost_s(self) -> float:
        return self.travel_s + self.fees_s + self.harm_s


class _Crossing(NamedTuple):
    after_cells: float  # from the start of the leg
    hazard: Point
    segment: tuple[Point, Point]
    damage: float


class _Leg(NamedTuple):
    cells: float
    crossings: list[_Crossing]


class Trip:
    """The ways of one vehicle to one goal, at one instant."""

    def __init__(self, view: View, vehicle: Vehicle, goal: Point) -> None:
        self._view, self._vehicle = view, vehicle
        self._start, self._goal = view.position(vehicle), goal
        self._speed = view.scenario.fleet.speed(vehicle.kind)
        self._reach = view.scenario.hazards.radius_cells + _MARGIN_CELLS
        self._known_legs: dict[tuple[Point, Point], _Leg] = {}
        # A change of goal deletes the waypoints; otherwise they are only added to.
        self._kept = tuple(view.waypoints(vehicle)) if goal == vehicle.route[-1].place else ()
        self._sunk_s = self._quickest_escape_s()
        self.unaided = self.way(self._kept)

    def way(self, waypoints: Waypoints) -> Way:
        cells, clear_cells, damage, hazards = 0.0, inf, 0.0, set()
        for leg in map(self._leg, self._ends(waypoints)):
            for crossing in leg.crossings:
                clear_cells = min(clear_cells, cells + crossing.after_cells)
                damage += crossing.damage
                hazards.add(crossing.hazard)
            cells += leg.cells
        harm_s = max(0.0, _HAZARD_S * len(hazards) + _DAMAGE_S * damage - self._sunk_s)
        scenario, now_ms = self._view.scenario, self._view.now_ms
        if 0 < scenario.fleet.disabling_damage <= self._vehicle.damage_at(now_ms) + damage:
            harm_s += (scenario.duration_ms - now_ms) / 1000  # the rest of its work is lost
        travel_s, clear_s = cells / self._speed, clear_cells / self._speed
        return Way(
            waypoints, travel_s, self._fees_s(waypoints), harm_s, frozenset(hazards), clear_s
        )

    def cheapest(self) -> Way:
        """The best way found, which goes through a hazard if every way round costs more.

        Branch and bound: a way that meets a hazard branches into ways that pass beside it. A
        further waypoint never shortens a way, so its travel time bounds that of its branches.
        """
        best, tries = self.unaided, 0
        # Ways with fewer waypoints come first, so that the tries run out on a usable answer.
        queue = [(0, 0.0, self._kept)]
        seen: set[Waypoints] = set()
        while queue and tries < _MAX_TRIES:
            _, bound_s, waypoints = heappop(queue)
            if bound_s >= best.cost_s:
                continue
            way, tries = self.way(waypoints), tries + 1
            if way.cost_s < best.cost_s:
                best = way
            if way.travel_s + way.fees_s + COMMAND_S < best.cost_s:
                for branch in set(self._branches(waypoints)) - seen:
                    seen.add(branch)
                    straight_s = sum(dist(*ends) for ends in self._ends(branch)) / self._speed
                    bound_s = max(way.travel_s, straight_s) + self._fees_s(branch)
                    heappush(queue, (len(branch), bound_s, branch))
        return best

    def _quickest_escape_s(self) -> float:
        """The harm that no way avoids. Leaving it out keeps the bounds of the searches tight."""
        settings = self._view.scenario.hazards
        harm_s = 0.0
        for hazard in self._view.hazards.values():
            if (from_centre := dist(self._start, hazard)) < self._reach:
                core_cells = max(0.0, settings.core_radius_cells - from_centre)
                damage = self._damage(self._reach - from_centre, core_cells)
                harm_s += _HAZARD_S + _DAMAGE_S * damage
        return harm_s

    def _damage(self, cells: float, core_cells: float) -> float:
        """From a stretch inside a hazard, part of which is in its core."""
        settings = self._view.scenario.hazards
        in_rim = (cells - core_cells) * settings.damage_per_s
        return (in_rim + core_cells * settings.core_damage_per_s) / self._speed

    def _branches(self, waypoints: Waypoints) -> Iterator[Waypoints]:
        if len(waypoints) >= MAX_WAYPOINTS:
            return
        radius = self._view.scenario.hazards.radius_cells
        for index, ends in enumerate(self._ends(waypoints)):
            places = {
                place
                for crossing in self._leg(ends).crossings
                for heading in {crossing.segment, ends}  # they differ where the coast bends a leg
                for place in beside(crossing.hazard, *heading, radius)
            }
            for place in places:
                if not self._view.out_of_reach(self._vehicle, place):
                    yield (*waypoints[:index], place, *waypoints[index:])

    def _fees_s(self, waypoints: Waypoints) -> float:
        return COMMAND_S * (len(waypoints) - len(self._kept))

    def _ends(self, waypoints: Waypoints) -> Iterator[tuple[Point, Point]]:
        return pairwise((self._start, *waypoints, self._goal))

    def _leg(self, ends: tuple[Point, Point]) -> _Leg:
        if ends not in self._known_legs:
            self._known_legs[ends] = self._survey(*ends)
        return self._known_legs[ends]

    def _survey(self, leg_start: Point, leg_end: Point) -> _Leg:
        settings = self._view.scenario.hazards
        cells, crossings = 0.0, []
        for start, end in pairwise(path_through(self._view, self._vehicle, leg_start, [leg_end])):
            length = dist(start, end)
            for hazard in self._view.hazards.values():
                if whole := chord(start, end, hazard, self._reach):
                    core = chord(start, end, hazard, settings.core_radius_cells) or (0, 0)
                    damage = length * self._damage(whole[1] - whole[0], core[1] - core[0])
                    after_cells = cells + whole[0] * length
                    crossings.append(_Crossing(after_cells, hazard, (start, end), damage))
            cells += length
        return _Leg(cells, crossings)


class Navigator:
    """Remembers detours, which saves searches and keeps a waypoint still as its vehicle moves."""

    def __init__(self) -> None:
        self._found: dict[tuple[int, Point], tuple[Way, Way]] = {}

    def ways(self, view: View, vehicle: Vehicle, goal: Point) -> tuple[Way, Way]:
        """The way that the vehicle would take if left alone, and the way that it should take."""
        trip = Trip(view, vehicle, goal)
        unaided = trip.unaided
        if not unaided.hazards:
            return unaided, unaided
        key = vehicle.number, goal
        if key in self._found:
            old_unaided, old_best = self._found[key]
            if (unaided.waypoints, unaided.hazards) == (old_unaided.waypoints, old_unaided.hazards):
                best = trip.way(old_best.waypoints)
                tolerated_s = old_best.cost_s - old_unaided.travel_s + _DRIFT_S
                if best.cost_s <= min(unaided.cost_s, unaided.travel_s + tolerated_s):
                    return unaided, best
        self._found[key] = unaided, trip.cheapest()
        return self._found[key]
