"""The things that can be looked at, and which of them a fixation was on.

Each thing is blurred by the tracker's accuracy, and they are compared by how likely each makes the
fixation's place. So a small thing beats a long route that runs through it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import dist, erf, exp, pi, sqrt
from typing import NamedTuple

from pygame import FRect

from sim.core.geometry import Point

_CLEAR = 0.75  # the least share of the likelihood that is not ambiguous


class Disc(NamedTuple):
    centre: Point
    radius: float


class Sight(NamedTuple):
    name: str | None  # None is a panel's background
    shape: Disc | FRect | list[Point]
    vehicles: tuple[int, ...] = ()
    weight: float = 1  # how much it draws the eye


class Sighting(NamedTuple):
    looked_at: str | None
    or_at: str | None
    vehicles: list[int]


def sighting(
    point: Point, blur: float, panel: str | None, sights: dict[str, list[Sight]]
) -> Sighting:
    """Choose among one panel's sights. A rival may be in any; its background goes by its name."""
    chances: defaultdict[tuple[str, str | None], float] = defaultdict(float)
    vehicles = {}
    for place, own in sights.items():
        for sight in own:
            chances[place, sight.name] += sight.weight * _density(point, sight.shape, blur)
            vehicles[place, sight.name] = sight.vehicles
    ranked = sorted(chances, key=lambda key: -chances[key])
    if not (best := next((key for key in ranked if key[0] == panel), None)):
        return Sighting(None, None, [])
    if chances[best] >= _CLEAR * sum(chances.values()):
        return Sighting(best[1], None, sorted(vehicles[best]))
    rival = next(key for key in ranked if key != best)
    beside = vehicles[rival] if rival[0] == panel else ()
    return Sighting(best[1], rival[1] or rival[0], sorted({*vehicles[best], *beside}))


def _density(point: Point, shape: Disc | FRect | list[Point], blur: float) -> float:
    if isinstance(shape, Disc):
        variance = blur**2 + (shape.radius / 3) ** 2  # people look near the middle
        return exp(-(dist(point, shape.centre) ** 2) / 2 / variance) / (2 * pi * variance)
    if isinstance(shape, FRect):
        across = _within(point.x - shape.left, shape.width, blur)
        return (
            across * _within(point.y - shape.top, shape.height, blur) / (shape.width * shape.height)
        )
    total = length = 0.0
    for along, aside, leg in _on_legs(point, shape):
        total += _within(along, leg, blur) * exp(-((aside / blur) ** 2) / 2)
        length += leg
    # A short route is hidden under its vehicle and its goal, and draws the eye no more for that.
    return total / (sqrt(2 * pi) * blur * max(length, 20 * blur))


def _within(offset: float, length: float, blur: float) -> float:
    return (erf(offset / blur / sqrt(2)) - erf((offset - length) / blur / sqrt(2))) / 2


def _on_legs(point: Point, path: Sequence[Point]) -> Iterable[tuple[float, float, float]]:
    """Yield how far along and aside of each leg a point is, and the leg's length."""
    for a, b in pairwise(path):
        if leg := dist(a, b):
            x, y, to_x, to_y = point.x - a.x, point.y - a.y, (b.x - a.x) / leg, (b.y - a.y) / leg
            yield x * to_x + y * to_y, x * to_y - y * to_x, leg


def passes_through(path: Sequence[Point], disc: Disc) -> bool:
    return any(
        dist((along, aside), (min(max(0, along), leg), 0)) <= disc.radius
        for along, aside, leg in _on_legs(disc.centre, path)
    )
