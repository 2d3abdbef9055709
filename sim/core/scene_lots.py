"""The plots on which a scene's objects stand, one to a plot. Units are picture pixels.

Plots keep objects further apart than the largest tolerance, so marking the middle of one object
never scores for another.
"""

from functools import cache
from itertools import product
from math import cos, radians, sin
from typing import NamedTuple

from sim.core.geometry import Point
from sim.core.scene_kinds import Setting, Zone

SIZES_PX: dict[Setting, tuple[int, int]] = {
    "inland": (1658, 1666),
    "harbour": (1658, 1666),
    "shoreline": (2000, 640),
}
BLOCK_PX = 190  # seen from the air, the plots are the blocks of a turned street grid
_BLOCKS_EACH_WAY = 7
_SHORELINE_ROWS: dict[int, Zone] = {
    105: "sky",
    238: "land",
    350: "land",
    462: "water",
    566: "water",
}
_SHORELINE_PLOT_PX = 160
_MARGIN_PX = 105  # the camera cannot see the picture's rim


class Lot(NamedTuple):
    centre: Point
    zone: Zone
    column: int
    row: int


def on_grid(setting: Setting, grid_deg: int, column: float, row: float) -> Point:
    """Where a point of the street grid lies in the picture."""
    width, height = SIZES_PX[setting]
    along, across = cos(radians(grid_deg)) * BLOCK_PX, sin(radians(grid_deg)) * BLOCK_PX
    return Point(
        width / 2 + column * along - row * across, height / 2 + column * across + row * along
    )


def blocks(setting: Setting, grid_deg: int) -> list[Lot]:
    """Enough blocks to cover an aerial picture. In a harbour, the water begins at column 1."""
    span = range(-_BLOCKS_EACH_WAY, _BLOCKS_EACH_WAY + 1)
    lots = []
    for column, row in product(span, span):
        ground: Zone = "water" if setting == "harbour" and column > 0 else "land"
        lots.append(Lot(on_grid(setting, grid_deg, column, row), ground, column, row))
    return lots


@cache  # for 360 turns of two grids, which is about 8 MB
def usable_lots(setting: Setting, grid_deg: int) -> tuple[Lot, ...]:
    width, height = SIZES_PX[setting]
    if setting != "shoreline":
        return tuple(
            lot
            for lot in blocks(setting, grid_deg)
            if _MARGIN_PX <= lot.centre.x <= width - _MARGIN_PX
            and _MARGIN_PX <= lot.centre.y <= height - _MARGIN_PX
        )
    return tuple(
        Lot(Point(x, y), zone, column, row)
        for row, (y, zone) in enumerate(_SHORELINE_ROWS.items())
        for column, x in enumerate(
            range(_MARGIN_PX + row * 53 % 120, width - _MARGIN_PX, _SHORELINE_PLOT_PX)
        )
    )


def play_px(setting: Setting) -> Point:
    """How far an object may stand from the middle of its plot, along each axis."""
    return Point(28, 1) if setting == "shoreline" else Point(16, 16)
