"""Inland and harbour scenes, seen from the air. Places are in blocks of the street grid.

Clutter is drawn only in dull colours, so it never fits a prompt. Empty blocks get the same kinds
of ground as occupied ones, so the ground does not give an object away.
"""

from math import dist

import numpy as np
import pygame

from app.ui.imagery import props
from app.ui.imagery.canvas import Canvas
from app.ui.imagery.from_above import FIGURES
from app.ui.toolkit.sketch import Colour, shade
from sim.core.geometry import Point
from sim.core.scene import Scene
from sim.core.scene_lots import BLOCK_PX, Lot, blocks, on_grid

_GROUNDS: dict[str, Colour] = {
    "lawn": (104, 124, 74),
    "wood": (74, 92, 56),
    "field": (146, 128, 88),
    "apron": (150, 148, 140),
    "car_park": (116, 116, 116),
    "yard": (140, 128, 108),
}
_GROUND_FOR = {
    "aeroplane": ("apron",),
    "helicopter": ("apron", "lawn"),
    "tractor": ("field", "yard"),
    "tennis_court": ("lawn",),
    "pool": ("lawn",),
    "helipad": ("lawn", "apron"),
}
_PAVED = ("car_park", "yard", "apron")
_ROOFS = ((142, 112, 92), (122, 120, 118), (160, 150, 134), (112, 96, 84), (124, 134, 128))
_ROAD, _KERB, _PAINT, _SHADE = (96, 96, 98), (156, 154, 146), (188, 186, 176), (58, 62, 56)
_WATER, _DEEP_WATER, _PIER = (84, 124, 126), (66, 104, 114), (138, 120, 96)
_QUAY_COLUMN = 0.5
_EDGE = 7.5  # of the grid, well outside the picture


def paint_aerial(scene: Scene) -> pygame.Surface:
    return _Aerial(scene).paint()


class _Aerial:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.canvas = Canvas(scene.width, scene.height, scene.seed)
        self.random = self.canvas.random
        self.trees: list[Point] = []

    def paint(self) -> pygame.Surface:
        scene, canvas = self.scene, self.canvas
        in_view = canvas.surface.get_rect().inflate(1.5 * BLOCK_PX, 1.5 * BLOCK_PX)
        lots = [b for b in blocks(scene.setting, scene.grid_deg) if in_view.collidepoint(b.centre)]
        grounds = {lot: self._ground(lot) for lot in lots if lot.zone == "land"}
        self._streets()
        if scene.setting == "harbour":
            self._basin()
        for lot, ground in grounds.items():
            self._furnish(lot, ground)
        canvas.light(0.055 * canvas.noise(160, 28, 5))
        crowns = [(crown, props.shadow(crown, 90)) for crown in props.crowns(canvas, 8, 17)]
        for place in self.trees:
            crown, its_shadow = self.random.choice(crowns)
            canvas.stamp(its_shadow, (place.x + 5, place.y + 5))
            canvas.stamp(crown, place)
        for item in scene.objects:
            figure = FIGURES[item.kind]
            sprite = props.sprite(item, figure)
            if offset := figure.height * props.radius_px(item, figure):
                canvas.stamp(props.shadow(sprite), (item.place.x + offset, item.place.y + offset))
            canvas.stamp(sprite, item.place)
        canvas.light(0.045 * canvas.noise(1.5))
        return canvas.surface

    def _at(self, column: float, row: float) -> Point:
        return on_grid(self.scene.setting, self.scene.grid_deg, column, row)

    def _box(self, column: float, row: float, half_width: float, half_height: float) -> list[Point]:
        corners = ((-1, -1), (1, -1), (1, 1), (-1, 1))
        return [self._at(column + u * half_width, row + v * half_height) for u, v in corners]

    def _line(self, colour: Colour, width_px: float, *ends: tuple[float, float]) -> None:
        self.canvas.line(colour, width_px, [self._at(*end) for end in ends])

    def _is_clear(self, place: Point, reach_px: float) -> bool:
        return all(
            dist(place, item.place) > reach_px + 1.1 * props.radius_px(item, FIGURES[item.kind])
            for item in self.scene.objects
        )

    def _ground(self, lot: Lot) -> str:
        here = [item for item in self.scene.objects if dist(item.place, lot.centre) < BLOCK_PX / 3]
        if here:
            ground = self.random.choice(_GROUND_FOR.get(here[0].kind, _PAVED))
        elif self.scene.setting == "harbour":
            ground = self.random.choice((*_PAVED, "lawn"))
        else:
            ground = self.random.choice((*_GROUNDS, "lawn", "wood", "field"))
        colour, u, v = self.canvas.varied(_GROUNDS[ground]), lot.column, lot.row
        self.canvas.shape(colour, self._box(u, v, 0.5, 0.5))
        if ground == "field":
            for step in np.arange(-0.46, 0.47, 0.04):
                self._line(shade(colour, -0.12), 2, (u + step, v - 0.47), (u + step, v + 0.47))
        elif ground == "apron":
            for step in (-0.3, -0.1, 0.1, 0.3):
                self._line(shade(colour, -0.1), 1, (u + step, v - 0.5), (u + step, v + 0.5))
                self._line(shade(colour, -0.1), 1, (u - 0.5, v + step), (u + 0.5, v + step))
        elif ground == "car_park":
            for step in np.arange(-0.36, 0.37, 0.12):
                for edge in (-0.4, 0.22):
                    self._line(_PAINT, 1, (u + step, v + edge), (u + step, v + edge + 0.18))
        return ground

    def _streets(self) -> None:
        def offsets() -> list[float]:
            return [step + 0.5 for step in range(-7, 7) if self.random.random() < 0.6]

        streets = [((u, -_EDGE), (u, _EDGE)) for u in offsets()]
        streets += [((-_EDGE, v), (_EDGE, v)) for v in offsets()]
        for colour, half_width in ((_KERB, 0.075), (_ROAD, 0.058)):
            for (u0, v0), (u1, v1) in streets:
                halves = (u1 - u0) / 2 + half_width, (v1 - v0) / 2 + half_width
                self.canvas.shape(colour, self._box((u0 + u1) / 2, (v0 + v1) / 2, *halves))
        for (u0, v0), (u1, v1) in streets:
            for share in np.arange(0, 1, 1 / 90):
                dash = [(u0 + (u1 - u0) * s, v0 + (v1 - v0) * s) for s in (share, share + 0.005)]
                self._line(_PAINT, 1, *dash)

    def _basin(self) -> None:
        canvas = self.canvas
        quay, seaward = self._at(_QUAY_COLUMN, 0), self._at(_QUAY_COLUMN + 1, 0)
        xs = (np.arange(canvas.width, dtype=np.float32) - quay.x) * (seaward.x - quay.x)
        ys = (np.arange(canvas.height, dtype=np.float32) - quay.y) * (seaward.y - quay.y)
        out_px = (xs + ys[:, None]) / BLOCK_PX
        canvas.wash(_WATER, out_px)
        canvas.wash(_DEEP_WATER, out_px / 600)
        canvas.light(0.085 * np.clip(out_px, 0, 1) * canvas.noise(6, 2.5, stretch=2.5))
        canvas.shape(shade(_WATER, -0.3), self._box(_QUAY_COLUMN + 0.02, 0, 0.04, _EDGE))
        canvas.shape(_KERB, self._box(_QUAY_COLUMN - 0.03, 0, 0.06, _EDGE))
        for row in (step + 0.5 for step in range(-7, 7) if self.random.random() < 0.6):
            length = self.random.uniform(0.8, 2.6)
            deck = self._box(_QUAY_COLUMN + length / 2, row, length / 2, 0.045)
            canvas.shape(shade(_WATER, -0.3), [(x + 4, y + 4) for x, y in deck])
            canvas.shape(canvas.varied(_PIER), deck)
            for column in np.arange(_QUAY_COLUMN, _QUAY_COLUMN + length, 0.05):
                self._line(shade(_PIER, -0.2), 1, (column, row - 0.04), (column, row + 0.04))

    def _furnish(self, lot: Lot, ground: str) -> None:
        random = self.random
        if ground not in ("field", "wood"):
            for u, v in ((u, v) for u in (-0.29, 0, 0.29) for v in (-0.29, 0, 0.29)):
                half = random.uniform(0.08, 0.125), random.uniform(0.055, 0.085)
                column, row = lot.column + u, lot.row + v
                if random.random() < 0.5 and self._is_clear(self._at(column, row), 24):
                    self._building(column, row, *half)
        for _ in range({"wood": 60, "lawn": 14}.get(ground, 4)):
            u, v = random.uniform(-0.42, 0.42), random.uniform(-0.42, 0.42)
            if ground != "wood":  # elsewhere, trees line the edge of the block
                u, v = random.choice(((u, 0.41), (u, -0.41), (0.41, v), (-0.41, v)))
            if self._is_clear(place := self._at(lot.column + u, lot.row + v), 22):
                self.trees.append(place)

    def _building(self, column: float, row: float, half_length: float, half_depth: float) -> None:
        roof = self.canvas.varied(self.random.choice(_ROOFS))
        if self.random.random() < 0.5:
            whole = self._box(column, row, half_length, half_depth)
            slope = self._box(column, row + half_depth / 2, half_length, half_depth / 2)
        else:
            whole = self._box(column, row, half_depth, half_length)
            slope = self._box(column + half_depth / 2, row, half_depth / 2, half_length)
        for offset in (2, 4, 6):
            self.canvas.shape(_SHADE, [(x + offset, y + offset) for x, y in whole])
        self.canvas.shape(roof, whole)
        self.canvas.shape(shade(roof, -0.2), slope)
        self.canvas.shape(shade(roof, -0.45), self._box(column + 0.02, row - 0.02, 0.008, 0.008))
