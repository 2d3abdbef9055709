"""What can be looked at on the map."""

from collections.abc import Iterator
from math import dist

from app.ui.panels.advice import advised_ways
from app.ui.panels.layout import STATUS_STRIP, UNITS_PER_CELL, on_screen
from app.ui.panels.sights import Disc, Sight, passes_through
from sim.core.view import View

_SYMBOL_RADIUS = 16
_COVERED = 12  # a target this near a vehicle is hidden under it


def map_sights(view: View) -> Iterator[Sight]:
    routes = {}
    for number, vehicle in view.vehicles.items():
        cells = [view.position(vehicle), *(stop.place for stop in view.stops_ahead(vehicle))]
        routes[number] = route = [on_screen(cell) for cell in cells]
        yield Sight(f"vehicle:{number}", Disc(route[0], _SYMBOL_RADIUS), (number,))
        yield Sight(f"route:{number}", route, (number,), 0.5)
    for letter, target in view.targets.items():
        disc = Disc(on_screen(target.place), _SYMBOL_RADIUS)
        if all(dist(disc.centre, route[0]) > _COVERED for route in routes.values()):
            yield Sight(f"target:{letter}", disc, (target.vehicle,) if target.vehicle else (), 0.7)
    for number, place in view.hazards.items():
        disc = Disc(on_screen(place), view.scenario.hazards.radius_cells * UNITS_PER_CELL)
        threatened = tuple(n for n, route in routes.items() if passes_through(route, disc))
        yield Sight(f"hazard:{number}", disc, threatened, 0.7)
    if view.suggestion:
        about = (view.suggestion.advice.vehicle,)
        yield Sight("suggestion", STATUS_STRIP, about)
        for way in advised_ways(view, view.suggestion.advice):
            yield Sight("suggestion", way, about, 0.5)
