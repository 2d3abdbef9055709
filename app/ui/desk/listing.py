"""A list with columns, which scrolls and has one row selected."""

from collections.abc import Callable, Mapping, Sequence

from pygame import FRect

from app.ui.toolkit import theme
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.painter import Painter
from sim.core.geometry import Point

_BAR_WIDTH = 16


class Listing:
    def __init__(
        self,
        area: FRect,
        columns: Mapping[str, float],
        rows: Sequence[Sequence[str]],
        on_select: Callable[[int], None] | None = None,
        when_empty: str = "",
        row_height: float = 34,
    ) -> None:
        """`columns` has each heading with its share of the width. Empty headings take no room."""
        self.rows, self.selected, self.first = rows, -1, 0
        self._area, self._columns, self._height = area, columns, row_height
        self._on_select, self._when_empty = on_select, when_empty
        head = row_height if any(columns) else 6
        self._body = FRect(area.left, area.top + head, area.width, area.height - head)
        self._shown = int(self._body.height // row_height)

    def row_area(self, number: int) -> FRect:
        top = self._body.top + (number - self.first) * self._height
        return FRect(self._body.left + 1, top, self._body.width - _BAR_WIDTH - 2, self._height)

    def handle(self, given: Input, point: Point) -> None:
        key = given.key if given.kind in ("key_down", "key_held") else None
        pages = {"page up": -self._shown, "page down": self._shown}
        if given.kind == "wheel" and given.button in ("up", "down"):
            self._scroll_to(self.first + (3 if (given.button == "down") != given.flipped else -3))
        elif key in pages:
            self._scroll_to(self.first + pages[key])
        elif key in ("up", "down") and self.rows:
            step = 1 if key == "down" else -1
            if self._on_select:
                self.select(min(max(0, self.selected + step), len(self.rows) - 1))
            else:
                self._scroll_to(self.first + step)
        elif given.kind == "mouse_down" and self._body.collidepoint(point):
            down = point.y - self._body.top
            if point.x > self._body.right - _BAR_WIDTH:
                self._scroll_to(round(down / self._body.height * len(self.rows) - self._shown / 2))
            elif (number := self.first + int(down // self._height)) in self._visible():
                self.select(number)

    def select(self, number: int) -> None:
        if self._on_select:
            self.selected = number
            self._scroll_to(min(max(self.first, number - self._shown + 1), number))
            self._on_select(number)

    def _scroll_to(self, first: int) -> None:
        self.first = max(0, min(first, len(self.rows) - self._shown))

    def _visible(self) -> range:
        return range(self.first, min(len(self.rows), self.first + self._shown))

    def draw(self, painter: Painter, pointer: Point) -> None:
        painter.box(self._area, theme.PAPER, theme.BORDER, 4)
        self._draw_cells(painter, self.row_area(self.first - 1), list(self._columns), is_head=True)
        for number in self._visible():
            row = self.row_area(number)
            if number == self.selected or (self._on_select and row.collidepoint(pointer)):
                painter.fill(
                    row, theme.BUTTON_HOVER if number == self.selected else theme.BACKGROUND
                )
            self._draw_cells(painter, row, self.rows[number])
        if not self.rows:
            painter.text(self._when_empty, self._body, 17, theme.SOFT_INK, "centre")
        elif len(self.rows) > self._shown:
            per_row = (self._body.height - 8) / len(self.rows)
            top, height = self._body.top + 2 + self.first * per_row, max(6, self._shown * per_row)
            painter.fill(FRect(self._body.right - 13, top, 9, height), theme.BUTTON_EDGE, 4)

    def _draw_cells(
        self, painter: Painter, row: FRect, cells: Sequence[str], is_head: bool = False
    ) -> None:
        left, whole = row.left + 12, sum(self._columns.values())
        for text, share in zip(cells, self._columns.values(), strict=False):
            width = (row.width - 12) * share / whole
            if text:
                ink = theme.SOFT_INK if is_head else theme.INK
                painter.text(
                    text, FRect(left, row.top, width - 10, row.height), 16, ink, bold=is_head
                )
            left += width
