"""Points, segments and discs on the map. Distances are in cells; the origin is top left."""

from math import sqrt
from typing import NamedTuple


class Point(NamedTuple):
    x: float
    y: float


def between(start: Point, end: Point, fraction: float) -> Point:
    return Point(start.x + (end.x - start.x) * fraction, start.y + (end.y - start.y) * fraction)


def within_box(point: Point, centre: Point, reach_x: float, reach_y: float) -> bool:
    return abs(point.x - centre.x) <= reach_x and abs(point.y - centre.y) <= reach_y


def chord(start: Point, end: Point, centre: Point, radius: float) -> tuple[float, float] | None:
    """The fractions of a segment at which it enters and leaves a disc, or None if it misses."""
    along_x, along_y = end.x - start.x, end.y - start.y
    to_x, to_y = centre.x - start.x, centre.y - start.y
    length_squared = along_x * along_x + along_y * along_y
    outside = to_x * to_x + to_y * to_y - radius * radius
    if length_squared == 0:
        return (0.0, 1.0) if outside < 0 else None
    projection = along_x * to_x + along_y * to_y
    discriminant = projection * projection - length_squared * outside
    if discriminant <= 0:
        return None
    half = sqrt(discriminant)
    enters = max(0.0, (projection - half) / length_squared)
    leaves = min(1.0, (projection + half) / length_squared)
    return (enters, leaves) if enters < leaves else None
