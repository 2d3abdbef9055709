"""Where the panels lie, in layout units: the original's pixels in its 1280 × 980 window."""

from dataclasses import dataclass
from functools import cached_property

from pygame import FRect

from sim.core.geometry import Point
from sim.core.scenario import MAP_HEIGHT, MAP_WIDTH

HEIGHT = 980
UNITS_PER_CELL = 810 / MAP_WIDTH
MAP_AREA = FRect(457, 20, 810, MAP_HEIGHT * UNITS_PER_CELL)
STATUS_STRIP = FRect(457, MAP_AREA.bottom, 810, 974 - MAP_AREA.bottom)
LECTURE_WIDTH = 636
ONE_COLUMN_FLEET = 6  # a larger fleet gets two columns in the sidebar and a taller time line


@dataclass(frozen=True)
class Layout:
    fleet_size: int
    side_panel: str | None  # the name of a panel to the right of the original five
    side_width: int = 336

    @property
    def size(self) -> tuple[int, int]:
        return 1284 + self.side_width if self.side_panel else 1280, HEIGHT

    @cached_property
    def panels(self) -> dict[str, FRect]:
        divide = 780 if self.fleet_size <= ONE_COLUMN_FLEET else 722
        panels = {
            "camera": FRect(7, 0, 440, 370),
            "board": FRect(7, 370, 440, 110),
            "sidebar": FRect(7, 480, 440, divide - 480),
            "timeline": FRect(7, divide, 440, HEIGHT - divide),
            "map": FRect(452, 0, 820, HEIGHT),
        }
        return panels | (
            {self.side_panel: FRect(1277, 0, self.side_width, HEIGHT)} if self.side_panel else {}
        )


def on_screen(cell: Point) -> Point:
    return Point(MAP_AREA.left + cell.x * UNITS_PER_CELL, MAP_AREA.top + cell.y * UNITS_PER_CELL)


def cell_at(point: Point) -> Point:
    """The nearest whole cell, which may be off the map."""
    x, y = point.x - MAP_AREA.left, point.y - MAP_AREA.top
    return Point(round(x / UNITS_PER_CELL), round(y / UNITS_PER_CELL))
