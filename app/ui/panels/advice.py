"""Draws an assistant's suggestion on the map: dashed amber routes and rings."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import dist

from app.ui.panels import symbols
from app.ui.panels.layout import cell_at, on_screen
from app.ui.toolkit import theme
from app.ui.toolkit.painter import Painter
from sim.core import commands as cmd
from sim.core.geometry import Point, between
from sim.core.route import plan
from sim.core.view import Vehicle, View

_DASH, _DASH_PERIOD = 9, 16
_TARGET_RING = 25


def draw_advice(painter: Painter, view: View, advice: cmd.Advice) -> None:
    for way in advised_ways(view, advice):
        _draw_dashes(painter, view, way)
    for place in _goals(advice).values():
        radius = _TARGET_RING if view.target_near(place) else 8
        painter.sprite(on_screen(place), symbols.ring, theme.ADVICE, radius)
    for command in advice.commands:
        if isinstance(command, cmd.AddWaypoint):
            painter.sprite(on_screen(command.place), symbols.ring, theme.ADVICE, 8)
    centre = on_screen(view.position(view.vehicles[advice.vehicle]))
    painter.sprite(centre, symbols.ring, theme.ADVICE, 34)


def advised_ways(view: View, advice: cmd.Advice) -> Iterator[list[Point]]:
    """Yield each route that it proposes, in layout units."""
    for number, place in _goals(advice).items():
        vehicle = view.vehicles[number]
        yield _way(view, vehicle, [view.position(vehicle), place])
    for command in advice.commands:
        if isinstance(command, cmd.AddWaypoint):
            vehicle = view.vehicles[command.vehicle]
            ends = view.leg_ends(vehicle)
            leg = min(command.leg or 0, len(ends) - 2)
            yield _way(view, vehicle, [ends[leg], command.place, ends[leg + 1]])


def _goals(advice: cmd.Advice) -> dict[int, Point]:
    """A vehicle may be sent aside first, to free its target; only where it ends up is shown."""
    return {c.vehicle: c.place for c in advice.commands if isinstance(c, cmd.SetGoal)}


def _way(view: View, vehicle: Vehicle, cells: Sequence[Point]) -> list[Point]:
    route = plan(view.scenario, vehicle.kind, cells[0], 0, [(cell, "goal") for cell in cells[1:]])
    return [on_screen(stop.place) for stop in route]


def _draw_dashes(painter: Painter, view: View, way: Sequence[Point]) -> None:
    # Dashes are measured from the far end, so that they keep still as the vehicle moves.
    for start, end in pairwise(reversed(way)):
        length = dist(start, end)
        first = _TARGET_RING if view.target_near(cell_at(start)) else 0  # clear of its letter
        for along in range(first, int(length), _DASH_PERIOD):
            a, b = (between(start, end, min(1, reach / length)) for reach in (along, along + _DASH))
            painter.line(a, b, theme.ADVICE, 2.5)
