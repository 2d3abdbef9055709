"""The shore: land lies to its west and sea to its east, with one shore point in every row."""

from bisect import bisect_right
from collections.abc import Sequence
from math import ceil

import shapely

from sim.core.geometry import Point, between

# A vehicle that follows the shore must not count as aground through rounding.
_SLACK_CELLS = 1e-6


class Coast:
    def __init__(self, shore: Sequence[Point]) -> None:
        """Take a shore that runs from the map's top row to its bottom row."""
        self.shore = tuple(shore)
        self._rows = [point.y for point in shore]
        top, bottom = shore[0], shore[-1]
        inland = [(x - _SLACK_CELLS, y) for x, y in shore]
        # The polygon overhangs the map, so that the map's edges are not its boundary.
        overhang = [(inland[-1][0], bottom.y + 1), (-1, bottom.y + 1), (-1, top.y - 1)]
        self.land = shapely.Polygon([*inland, *overhang, (inland[0][0], top.y - 1)])
        shapely.prepare(self.land)

    def is_water(self, point: Point) -> bool:
        return not shapely.contains_xy(self.land, point.x, point.y)

    def column(self, row: float) -> float:
        """Where the shore crosses a row."""
        after = min(max(bisect_right(self._rows, row), 1), len(self._rows) - 1)
        upper, lower = self.shore[after - 1], self.shore[after]
        return between(upper, lower, (row - upper.y) / (lower.y - upper.y)).x

    def shore_cell(self, row: float) -> Point:
        """The westernmost whole cell of a row that a UUV can reach."""
        return Point(ceil(self.column(row)), row)

    def corners(self, start: Point, end: Point) -> list[Point]:
        """The turns of the shortest way through water between two points in the water.

        Each row has one shore point, so that way is a string pulled taut round the headlands:
        the seaward side of the convex hull of the two ends and the shore between their rows.
        """
        top, bottom = sorted((start.y, end.y))
        headlands = [
            point
            for point in self.shore
            if top < point.y < bottom
            and point.x - between(start, end, (point.y - start.y) / (end.y - start.y)).x
            > _SLACK_CELLS / 2
        ]
        if not headlands:
            return []
        hull = shapely.convex_hull(shapely.multipoints([start, end, *headlands]))
        on_hull = {Point(x, y) for x, y in shapely.get_coordinates(hull).tolist()}
        turns = [point for point in headlands if point in on_hull]
        return turns if start.y < end.y else turns[::-1]
