"""The map's backdrop: an aerial photograph made up from the coast and a seed.

It is kept dark and muted, so that the symbols stand out. Lengths are in map cells.
"""

from itertools import pairwise
from math import cos, dist, pi, sin

import numpy as np
import pygame

from app.ui.imagery.canvas import Canvas, Field
from sim.core.coast import Coast
from sim.core.geometry import Point, between
from sim.core.scenario import MAP_HEIGHT, MAP_WIDTH

_CROPS = (
    (104, 88, 72), (96, 81, 70), (118, 101, 80), (84, 90, 62), (92, 96, 68), (74, 84, 58),
    (110, 104, 76), (88, 74, 64), (128, 113, 88), (80, 86, 64), (100, 92, 72),
)  # fmt: skip
_ROOFS = ((150, 144, 136), (132, 104, 90), (112, 110, 110), (168, 162, 152), (122, 92, 80))
_HEDGE, _WOOD, _ROAD, _RIVER = (52, 58, 44), (44, 55, 41), (146, 138, 124), (56, 70, 70)
_DUNE, _SAND, _SURF = (122, 116, 92), (186, 176, 152), (196, 202, 196)
_SHALLOWS, _DEEP = (88, 108, 100), (46, 60, 66)


def paint_terrain(coast: Coast, seed: int, px_per_cell: float) -> pygame.Surface:
    return _Terrain(coast, seed, px_per_cell).paint()


class _Terrain:
    def __init__(self, coast: Coast, seed: int, px_per_cell: float) -> None:
        self.coast, self.px = coast, px_per_cell
        self.canvas = Canvas(round(MAP_WIDTH * self.px), round(MAP_HEIGHT * self.px), seed)
        self.random = self.canvas.random

    def paint(self) -> pygame.Surface:
        self._farmland()
        self._woods()
        self._river()
        towns = self._town_sites()
        self._roads(towns)
        for town in towns:
            self._town(town)
        self.canvas.light(0.06 * self._noise(60, 14) + 0.06 * self._noise(2.5, 0.6))
        self._sea()
        return self.canvas.surface

    def _noise(self, *sizes_cells: float, stretch: float = 1) -> Field:
        return self.canvas.noise(*(max(1, size * self.px) for size in sizes_cells), stretch=stretch)

    def _in_px(self, points: list[Point]) -> list[Point]:
        return [Point(x * self.px, y * self.px) for x, y in points]

    def _farmland(self) -> None:
        self.canvas.surface.fill(_HEDGE)
        turn = self.random.uniform(0, pi / 2)
        corners = [turn + quarter * pi / 2 for quarter in range(4)]
        self._divide([Point(197 + 440 * cos(angle), 225 + 440 * sin(angle)) for angle in corners])

    def _divide(self, plot: list[Point]) -> None:
        """Cut a four-sided plot across its longer sides until it is the size of a field."""
        xs, ys = [p.x for p in plot], [p.y for p in plot]
        if max(xs) < 0 or min(xs) > MAP_WIDTH or max(ys) < 0 or min(ys) > MAP_HEIGHT:
            return
        a, b, c, d = plot if dist(*plot[:2]) > dist(*plot[1:3]) else [*plot[1:], plot[0]]
        if dist(a, b) > self.random.uniform(12, 38):
            cut = self.random.uniform(0.35, 0.65)
            top, bottom = between(a, b, cut), between(d, c, cut + self.random.uniform(-0.09, 0.09))
            self._divide([a, top, bottom, d])
            self._divide([top, b, c, bottom])
            return
        crop = self.canvas.varied(self.random.choice(_CROPS), 6)
        self.canvas.shape(crop, self._in_px([a, b, c, d]))
        if self.random.random() < 0.45:
            furrows, furrow = max(2, int(dist(a, d) / 1.5)), tuple(part - 7 for part in crop)
            for share in np.arange(1, furrows) / furrows:
                ends = [between(a, d, share), between(b, c, share)]
                self.canvas.line(furrow, 1, self._in_px(ends))
        if self.random.random() < 0.6:
            self.canvas.line(_HEDGE, 0.45 * self.px, self._in_px([a, b, c]))

    def _woods(self) -> None:
        density = self._noise(55, 55, 20) + 0.25 * self._noise(6, 2)
        cover = np.clip((density - 0.36) * 16, 0, 1)
        self.canvas.wash(_WOOD, cover)
        self.canvas.light(0.3 * cover * self._noise(1.6, 0.8))

    def _wander(self, start: Point, end: Point, sway: float) -> list[Point]:
        """A line that bends at every scale, by moving the middle of each stretch sideways."""
        points = [start, end]
        while dist(*points[:2]) > 3:
            bent = [start]
            for a, b in pairwise(points):
                middle, shift = between(a, b, 0.5), self.random.uniform(-sway, sway)
                bent += [Point(middle.x + (a.y - b.y) * shift, middle.y + (b.x - a.x) * shift), b]
            points = bent
        return self._in_px(points)

    def _river(self) -> None:
        row = self.random.uniform(90, 360)
        source = Point(-5, row + self.random.uniform(-90, 90))
        course = self._wander(source, Point(self.coast.column(row) + 4, row), 0.22)
        for colour, extra in ((_HEDGE, 1.8), (_RIVER, 0)):
            for index, point in enumerate(course[:-1]):
                width = (0.8 + 1.8 * index / len(course) + extra) * self.px
                self.canvas.line(colour, width, [point, course[index + 1]])

    def _town_sites(self) -> list[Point]:
        rows = [band + self.random.uniform(10, 80) for band in range(0, MAP_HEIGHT, 90)]
        inland = [
            22 if number % 2 else self.random.uniform(0.35, 0.85) * self.coast.column(row)
            for number, row in enumerate(rows)
        ]
        return [Point(self.coast.column(y) - west, y) for y, west in zip(rows, inland, strict=True)]

    def _roads(self, towns: list[Point]) -> None:
        through = [Point(towns[0].x, -5), *towns, Point(towns[-1].x, MAP_HEIGHT + 5)]
        westward = [(town, Point(-5, town.y + self.random.uniform(-60, 60))) for town in towns[::2]]
        for start, end in [*pairwise(through), *pairwise(towns[1::2]), *westward]:
            course = self._wander(start, end, 0.07)
            self.canvas.line(_HEDGE, 1.4 * self.px, course)
            self.canvas.line(_ROAD, 0.7 * self.px, course)

    def _town(self, centre: Point) -> None:
        turn, radius = self.random.uniform(0, pi), self.random.uniform(12, 21)

        def square(u: float, v: float, width: float, height: float) -> list[Point]:
            corners = [(u, v), (u + width, v), (u + width, v + height), (u, v + height)]
            along, across = cos(turn), sin(turn)
            return self._in_px(
                [
                    Point(centre.x + a * along - b * across, centre.y + a * across + b * along)
                    for a, b in corners
                ]
            )

        for u in range(-24, 24, 6):
            for v in range(-24, 24, 5):
                if dist((u + 3, v + 2.5), (0, 0)) > radius * self.random.uniform(0.6, 1.15):
                    continue
                block = square(u, v, 6, 5)
                self.canvas.shape(self.canvas.varied((84, 86, 74)), block)
                self.canvas.line((128, 124, 116), 0.4 * self.px, [*block, block[0]])
                for du, dv in ((x, y) for x in (0.8, 2.5, 4.2) for y in (0.8, 2.9)):
                    if self.random.random() < 0.8:
                        size = self.random.uniform(0.7, 1.1), self.random.uniform(0.7, 1.2)
                        self.canvas.shape((48, 48, 44), square(u + du + 0.3, v + dv + 0.3, *size))
                        self.canvas.shape(self.random.choice(_ROOFS), square(u + du, v + dv, *size))

    def _sea(self) -> None:
        canvas = self.canvas
        shore = [self.coast.column(row / self.px) for row in range(canvas.height)]
        columns = np.arange(canvas.width, dtype=np.float32) / self.px
        # The waterline strays less than a cell from the coast that the rules use.
        seaward = columns - np.array(shore, np.float32)[:, None] + 0.7 * self._noise(5, 1.5)
        drift = self._noise(30, 9)
        canvas.wash(_DUNE, (seaward + 10 + 4 * drift) / 7)
        canvas.wash(_SAND, (seaward + 3.6 + 1.6 * drift) / 1.4)
        water = np.clip(seaward * 1.5 + 0.5, 0, 1)
        canvas.wash(_SHALLOWS, water)
        depth = np.clip(seaward * (1 + 0.4 * drift), 0, None)
        canvas.wash(_DEEP, 1 - np.exp(-depth / 24))
        breakers = np.exp(-depth / 2.6) * np.cos(seaward * 2.4 + 2.5 * drift)
        canvas.wash(_SURF, 0.75 * water * breakers)
        swell = 0.045 * self._noise(1.6, 0.7, stretch=3) + 0.05 * self._noise(70, 22)
        canvas.light(water * swell)
