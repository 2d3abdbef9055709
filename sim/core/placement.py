"""Where new vehicles, targets and hazards appear."""

from collections.abc import Callable, Sequence
from itertools import repeat
from math import dist, inf
from random import Random
from typing import Literal

from sim.core.geometry import Point
from sim.core.route import position
from sim.core.scenario import MAP_HEIGHT, MAP_WIDTH
from sim.core.world import World

Ground = Literal["anywhere", "land", "shore", "sea"]

_EDGE_CELLS = 10
_DRAWS = 200


def clear_place(
    world: World, now_ms: int, ground: Ground, random: Random, reserved: Sequence[Point] = ()
) -> Point:
    """A random cell at the scenario's clearance from everything on the map.

    A crowded map may have no such cell; then the roomiest of those drawn is taken.
    """
    taken = [
        *reserved,
        *world.hazards.values(),
        *(target.place for target in world.targets.values()),
        *(position(v.route, now_ms) for v in world.vehicles.values() if v.route),
    ]
    return _roomy(lambda: _draw(world, ground, random), taken, world.scenario.map.clearance_cells)


def _roomy(draw: Callable[[], Point], taken: Sequence[Point], clearance: float) -> Point:
    room: dict[Point, float] = {}
    for _ in range(_DRAWS):
        place = draw()
        room[place] = min(map(dist, repeat(place), taken), default=inf)
        if room[place] >= clearance:
            return place
    return max(room, key=room.__getitem__)


def _draw(world: World, ground: Ground, random: Random) -> Point:
    coast = world.scenario.map.coast
    while True:
        place = Point(random.randrange(MAP_WIDTH), random.randrange(MAP_HEIGHT))
        if ground == "anywhere":
            return place
        place = Point(_inward(place.x, MAP_WIDTH), _inward(place.y, MAP_HEIGHT))
        if ground == "shore":
            return coast.shore_cell(place.y)
        if (place.x > coast.column(place.y)) == (ground == "sea"):
            return place


def _inward(cell: float, size: int) -> float:
    if cell < _EDGE_CELLS:
        return cell + _EDGE_CELLS
    return cell - _EDGE_CELLS if cell > size - _EDGE_CELLS else cell
