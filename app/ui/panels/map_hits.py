"""What lies under the pointer on the map. Reaches are the original's, in cells."""

from collections.abc import Iterator
from math import dist
from typing import Literal, NamedTuple

from sim.core.geometry import Point, within_box
from sim.core.view import View

_HANDLE_REACH = 5
_VEHICLE_REACH_X, _VEHICLE_REACH_Y = 12, 25
_TARGET_REACH = 10


class Hit(NamedTuple):
    kind: Literal["waypoint", "goal", "vehicle"]
    vehicle: int
    place: Point


def grab(view: View, cell: Point, mouse_button: str = "left") -> Hit | None:
    """Find what a press takes: a waypoint, else a goal, else a vehicle, unless that is nearer.

    Among vehicles the lowest number wins. Goals answer only to the left button.
    """
    vehicles = [
        Hit("vehicle", number, place)
        for number, vehicle in view.vehicles.items()
        if within_box(cell, place := view.position(vehicle), _VEHICLE_REACH_X, _VEHICLE_REACH_Y)
    ]
    vehicles.sort(key=lambda hit: view.vehicles[hit.vehicle].stands_by)  # they hide no other
    handles = [h for h in _handles(view, cell) if mouse_button == "left" or h.kind == "waypoint"]
    handle = min(handles, key=lambda h: (h.kind == "goal", dist(cell, h.place)), default=None)
    if handle and all(dist(cell, handle.place) <= dist(cell, v.place) for v in vehicles):
        return handle
    return vehicles[0] if vehicles else None


def describe(view: View, cell: Point, mouse_button: str) -> str | None:
    """The name that is logged, which also covers things that cannot be grabbed."""
    if hit := grab(view, cell, mouse_button):
        return f"{hit.kind}:{hit.vehicle}"
    for letter, target in view.targets.items():
        if abs(cell.x - target.place.x) + abs(cell.y - target.place.y) <= _TARGET_REACH:
            return f"target:{letter}"
    for number, place in view.hazards.items():
        if dist(cell, place) <= view.scenario.hazards.radius_cells:
            return f"hazard:{number}"
    return None


def _handles(view: View, cell: Point) -> Iterator[Hit]:
    for number, vehicle in view.vehicles.items():
        for stop in view.stops_ahead(vehicle):
            if within_box(cell, stop.place, _HANDLE_REACH, _HANDLE_REACH):
                if stop.kind == "goal":
                    yield Hit("goal", number, stop.place)
                elif stop.kind == "waypoint":
                    yield Hit("waypoint", number, stop.place)
