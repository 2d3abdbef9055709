"""When each vehicle will be inside which hazard: solved from its route, never polled."""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil, dist
from typing import NamedTuple

from sim.core import events as ev
from sim.core.geometry import Point, chord
from sim.core.mission import disable
from sim.core.route import Route
from sim.core.scenario import HazardSettings
from sim.core.view import Vehicle
from sim.core.world import World

NEVER_MS = 2**62


class Span(NamedTuple):
    """A time inside a hazard, or inside its core."""

    from_ms: int
    until_ms: int
    hazard: int
    in_core: bool


class Exposure:
    """The forecast for one vehicle. It is a cache: everything in it follows from the world."""

    def __init__(self, world: World, number: int) -> None:
        self._world, self._number = world, number
        self._settings = world.scenario.hazards
        self._route: Route = ()
        self._spans: list[Span] = []
        self.next_change_ms = 0

    def hazard_changed(self, hazard: int) -> None:
        place = self._world.hazards.get(hazard)
        kept = [span for span in self._spans if span.hazard != hazard]
        added = (
            list(spans(self._route, hazard, place, self._settings)) if self._route and place else []
        )
        if added or len(kept) != len(self._spans):
            self._spans, self.next_change_ms = kept + added, 0

    def is_due(self, now_ms: int) -> bool:
        vehicle = self._world.vehicles[self._number]
        return now_ms >= self.next_change_ms or vehicle.route is not self._route

    def changes(self, now_ms: int) -> Iterator[ev.Event]:
        """The events that bring the vehicle's damage and threat up to date."""
        vehicle = self._world.vehicles[self._number]
        if self._disabled_ms(vehicle) <= now_ms:
            yield from disable(self._world, now_ms, self._number)
            vehicle = self._world.vehicles[self._number]
        self._refresh(vehicle, now_ms)

        rate = self._rate(now_ms)
        if rate != vehicle.damage_per_s:
            yield ev.ExposureChanged(self._number, vehicle.damage_at(now_ms), rate)
        if self._spans and not vehicle.threatened:
            yield ev.RouteThreatened(self._number, self._world.hazards[min(self._spans).hazard])
        elif vehicle.threatened and not self._spans:
            yield ev.RouteCleared(self._number)

        edges = (span.from_ms if span.from_ms > now_ms else span.until_ms for span in self._spans)
        disabled_ms = self._disabled_ms(self._world.vehicles[self._number])
        self.next_change_ms = max(now_ms + 1, min([disabled_ms, *edges]))

    def _refresh(self, vehicle: Vehicle, now_ms: int) -> None:
        if vehicle.route is not self._route:
            self._route = vehicle.route
            self._spans = [
                span
                for hazard, place in self._world.hazards.items()
                for span in spans(vehicle.route, hazard, place, self._settings)
            ]
        working = vehicle.status != "disabled"
        self._spans = [span for span in self._spans if working and span.until_ms > now_ms]

    def _rate(self, now_ms: int) -> float:
        inside = [span for span in self._spans if span.from_ms <= now_ms]
        cores = sum(span.in_core for span in inside)
        rims = len(inside) - 2 * cores  # a vehicle in a core is also in that hazard's outer span
        return rims * self._settings.damage_per_s + cores * self._settings.core_damage_per_s

    def _disabled_ms(self, vehicle: Vehicle) -> int:
        limit = self._world.scenario.fleet.disabling_damage
        # A visual task has no way out but an answer, so the vehicle lasts until then.
        if not limit or vehicle.status in ("disabled", "searching"):
            return NEVER_MS
        if vehicle.damage >= limit:
            return vehicle.exposed_ms
        if not vehicle.damage_per_s:
            return NEVER_MS
        to_go_ms = (limit - vehicle.damage) / vehicle.damage_per_s * 1000
        return vehicle.exposed_ms + ceil(min(to_go_ms, NEVER_MS))


def spans(route: Route, hazard: int, centre: Point, settings: HazardSettings) -> Iterator[Span]:
    """Find the times that a route spends in one hazard."""
    for in_core, radius in ((False, settings.radius_cells), (True, settings.core_radius_cells)):
        touched = False
        for start, end in pairwise(route):
            if crossing := chord(start.place, end.place, centre, radius):
                touched = True
                leg_ms = end.at_ms - start.at_ms
                enters, leaves = (start.at_ms + ceil(part * leg_ms) for part in crossing)
                if enters < leaves:
                    yield Span(enters, leaves, hazard, in_core)
        if dist(route[-1].place, centre) < radius:
            yield Span(route[-1].at_ms, NEVER_MS, hazard, in_core)
        elif not touched:
            return
