"""The items that are answered by picking: a row, a list, a row of a grid, and a pair."""

from collections.abc import Callable
from functools import partial

from pygame import FRect

from app.common.strings import Strings
from app.study.items import Item
from app.ui.screens.form_items import Control
from app.ui.toolkit import theme
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.painter import Painter
from app.ui.toolkit.widgets import Button
from sim.core.geometry import Point

_GAP, _PAD, _MARK_WIDTH = 6, 8, 40
_MOST_LINES_IN_A_ROW = 4
_GRID_QUESTION_SHARE = 0.36


class Options(Control):
    """A Likert scale in a row if its labels keep their words there; otherwise a list."""

    def __init__(self, item: Item, strings: Strings, elapsed_ms: Callable[[], int]) -> None:
        super().__init__(item, strings, elapsed_ms)
        self.labels = item.options or tuple(str(n) for n in range(1, (item.points or 0) + 1))
        self.picked: set[int] = set()
        self.cursor: int | None = None  # in a multiple choice, the option that Space ticks
        self.cards: list[FRect] = []
        self.is_list = False

    def arrange(self, painter: Painter) -> None:
        height = self.row_height(painter, self.area.width) if self.item.type == "likert" else None
        if height is None:
            self._arrange_list(painter)
        else:
            self.area.height = max(50, height + 2 * _PAD)
            self.cards = self.in_a_row(self.between_ends(painter, can_flank=bool(self.item.points)))

    def row_height(self, painter: Painter, width: float) -> float | None:
        """The height of its labels side by side, or None if they do not suit that."""
        room, size = width / len(self.labels) - _GAP - 2 * _PAD, self.label_size
        if not all(painter.keeps_words(label, room, size) for label in self.labels):
            return None
        if any(
            len(painter.wrap(label, room, size)) > _MOST_LINES_IN_A_ROW for label in self.labels
        ):
            return None
        return max(painter.text_height(label, room, size) for label in self.labels)

    def in_a_row(self, row: FRect) -> list[FRect]:
        width = row.width / len(self.labels)
        cells = (row.move(n * width, 0).move_to(width=width) for n in range(len(self.labels)))
        return [self.mirrored(cell.inflate(-_GAP, -5)) for cell in cells]

    def _arrange_list(self, painter: Painter) -> None:
        """List them in one column, or in two for a long list that is no scale."""
        self.is_list, area, count = True, self.area, len(self.labels)
        if self.item.type == "likert":  # the ends' labels go with their options
            first, *middle, last = self.item.options or self.labels
            ends = ((first, self.item.low), (last, self.item.high))
            first, last = (f"{own} ({end})" if end else own for own, end in ends)
            self.labels = first, *middle, last
        columns = 2 if count > 6 and self.item.type != "likert" else 1
        width, rows = (area.width + _GAP) / columns - _GAP, -(-count // columns)
        room = width - _MARK_WIDTH - _PAD
        heights = [painter.text_height(label, room, self.label_size) for label in self.labels]
        pad = self.label_size - 4 if count > 7 else self.label_size + 2
        heights = [max(heights[row::rows]) + pad for row in range(rows)]
        self.cards = []
        for column, row in (divmod(index, rows) for index in range(count)):
            top = area.top + sum(heights[:row]) + row * (_GAP - 2)
            card = FRect(area.left + column * (width + _GAP), top, width, heights[row])
            self.cards.append(self.mirrored(card))
        area.height = max(card.bottom for card in self.cards) - area.top

    def pick(self, index: int) -> None:
        if self.item.type == "multiple":
            self.picked ^= {index}
            self.set(self.item.ticked(list(self.picked)) if self.picked else None)
        else:
            self.picked = {index}
            self.set(self.item.picked(index))

    def buttons(self) -> list[Button]:
        return [
            Button(f"{self.item.id}:{n + 1}", card, label, partial(self.pick, n), look="bare")
            for n, (card, label) in enumerate(zip(self.cards, self.labels, strict=True))
        ]

    def take(self, given: Input, point: Point) -> None:
        count, is_multiple = len(self.labels), self.item.type == "multiple"
        digits = [n for n in range(min(count, 10)) if given.is_key(str((n + 1) % 10))]
        if way := self.arrow(given):
            now = self.cursor if is_multiple else min(self.picked, default=None)
            self.cursor = (
                (0 if way > 0 else count - 1) if now is None else min(max(0, now + way), count - 1)
            )
            if not is_multiple:
                self.pick(self.cursor)
        elif self.has_focus and digits:
            self.pick(digits[0])
        elif self.has_focus and is_multiple and given.is_key("space"):
            self.cursor = self.cursor or 0
            self.pick(self.cursor)

    def draw(self, painter: Painter) -> None:
        super().draw(painter)
        for index, (card, label) in enumerate(zip(self.cards, self.labels, strict=True)):
            ink = self.draw_card(painter, index)
            if not self.is_list:
                self.draw_label(painter, label, card.inflate(-2 * _PAD, 0), ink, "centre")
                continue
            mark = card.move_to(
                width=_MARK_WIDTH, **({"right": card.right} if self.from_right else {})
            )
            text = card.move_to(width=card.width - _MARK_WIDTH - _PAD)
            text.left += _PAD if self.from_right else _MARK_WIDTH
            self.draw_mark(painter, index, mark)
            self.draw_label(painter, label, text, ink, "right" if self.from_right else "left")

    def draw_card(self, painter: Painter, index: int) -> tuple[int, ...]:
        """Return the ink that reads on it."""
        is_on, card = index in self.picked, self.cards[index]
        painter.box(card, theme.ACCENT if is_on else theme.BUTTON, theme.BUTTON_EDGE, 4)
        if self.has_focus and self.item.type == "multiple" and index == self.cursor:
            painter.frame(card, theme.FOCUS, 3, 4)
        return theme.WHITE if is_on else theme.INK

    def draw_mark(self, painter: Painter, index: int, area: FRect) -> None:
        """Draw a box where several can be ticked, and otherwise a circle."""
        box = FRect(0, 0, 18, 18).move_to(center=area.center)
        radius = 2 if self.item.type == "multiple" else 9
        painter.box(box, theme.PAPER, theme.BUTTON_EDGE, radius)
        if index in self.picked:
            painter.fill(box.inflate(-8, -8), theme.ACCENT, radius / 2)


class GridRow(Options):
    """An item beside its options, whose labels stand once above the first of a page."""

    has_head = True

    def place(
        self, painter: Painter, left: float, top: float, width: float, zoom: float = 1
    ) -> None:
        super().place(painter, left, top, width, zoom)
        beside = width * _GRID_QUESTION_SHARE
        head_height = self.row_height(painter, width - beside)
        self.is_in_grid = head_height is not None
        if head_height is None:
            return
        self.is_list, self.ends, self.question_size = False, [], self.label_size + 1
        self.area = FRect(left, top, width, 0)
        columns = FRect(left + beside, top, width - beside, 0)
        self._head: list[tuple[str, FRect]] = []
        if self.has_head:
            self._arrange_head(painter, columns, head_height)
        height = max(44, painter.text_height(self.question, beside - 16, self.question_size) + 8)
        self.question_area = self.mirrored(FRect(left, self.area.bottom, beside - 16, height))
        self.cards = self.in_a_row(columns.move_to(top=self.area.bottom, height=height))
        self.area.height += height

    def _arrange_head(self, painter: Painter, columns: FRect, height: float) -> None:
        half = columns.move_to(width=columns.width / 2 - 10)
        ends = self.item.low or "", self.item.high or ""
        half.height = max(painter.text_height(text, half.width, self.label_size) for text in ends)
        for text, own in zip(ends, (half, half.move_to(right=columns.right)), strict=True):
            shown = self.mirrored(own)
            is_right = shown.centerx > self.mirrored(columns).centerx
            width = min(shown.width, painter.text_width(text, self.label_size) + 4)
            hugging = shown.move_to(width=width, **({"right": shown.right} if is_right else {}))
            self.ends.append((text, hugging, "right" if is_right else "left"))
        self.area.height = half.height
        if self.item.options:
            cells = self.in_a_row(columns.move_to(top=half.bottom, height=height + 6))
            self._head = list(zip(self.labels, cells, strict=True))
            self.area.height += height + 6

    def draw(self, painter: Painter) -> None:
        if not self.is_in_grid:
            super().draw(painter)
            return
        height = painter.text_height(self.question, self.question_area.width, self.question_size)
        area = self.question_area.move_to(height=height, centery=self.question_area.centery)
        painter.paragraph(self.question, area, self.question_size)
        for text, area, align in self.ends:
            self.draw_label(painter, text, area, theme.SOFT_INK, align)
        for label, cell in self._head:
            self.draw_label(painter, label, cell.inflate(-2 * _PAD, 0), theme.INK, "centre")
        for index, card in enumerate(self.cards):
            ink = self.draw_card(painter, index)
            if self.item.options:
                self.draw_mark(painter, index, card)
            else:
                self.draw_label(painter, self.labels[index], card, ink, "centre")


class Pair(Options):
    """Two cards, each with an item's label and a reminder of what it asked."""

    def arrange(self, painter: Painter) -> None:
        self.area = self.area.move(0, 36).move_to(height=240)
        self.cards = self.in_a_row(self.area)

    def draw(self, painter: Painter) -> None:
        line = self.question_area.move_to(height=self.question_area.height + 34)
        painter.paragraph(self.question, line, 24, align="centre", bold=True)
        for index, (card, both) in enumerate(zip(self.cards, self.labels, strict=True)):
            ink = self.draw_card(painter, index)
            label, _, question = both.partition("\n")
            inner = card.inflate(-48, -48)
            painter.text(label, inner.move_to(height=44), 26, ink, "centre", bold=True)
            painter.paragraph(question, inner.move(0, 58).move_to(height=140), 18, ink, "centre")
