"""A text box with a caret, a selection and the clipboard.

pygame_gui's own cannot show what an input method is composing, nor join Arabic or Hindi.
"""

import re
from contextlib import suppress
from dataclasses import dataclass

import pygame
from pygame import FRect

from app.common.markup import Span
from app.ui.toolkit import theme
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.painter import LINE_SPACING, Painter
from app.ui.toolkit.typesetter import is_mark, is_right_to_left, line_ranges
from app.ui.toolkit.widgets import ENTER
from sim.core.geometry import Point

_DOUBLE_CLICK_NS = 400_000_000
_MARGIN = 7


class TextField:
    def __init__(self, limit: int, text: str = "", focused: bool = False, lines: int = 1) -> None:
        self.limit, self.focused, self.lines = limit, focused, lines
        self.composing = ""  # what an input method has yet to turn into text
        self.text = text
        self._drawn: _Drawn | None = None
        self._first_line, self._hidden_width = 0, 0.0  # how far it has scrolled
        self._is_dragging, self._pressed_ns = False, -_DOUBLE_CLICK_NS
        self._undone: tuple[str, int] | None = None

    @property
    def text(self) -> str:
        return self._text

    @text.setter
    def text(self, text: str) -> None:
        self._text = text
        self.caret = self._anchor = len(text)  # the selection runs between these two

    @property
    def state(self) -> object:
        return self._text, self.caret, self._anchor, self.focused, self.composing

    @property
    def _selection(self) -> slice:
        return slice(*sorted((self.caret, self._anchor)))

    def edit(self, given: Input) -> None:
        if given.kind == "text" and given.key:
            self.composing = ""
            self._insert(given.key)
        elif given.kind == "composing":
            self.composing = given.key or ""
        elif given.kind in ("key_down", "key_held") and not self.composing:
            self._key(given._replace(kind="key_down"))

    def point(self, given: Input, point: Point) -> None:
        """Follow the mouse: a click places the caret, and a drag or a double click selects."""
        if given.kind in ("mouse_down", "mouse_up") and given.button == "left" and self._drawn:
            self._is_dragging = given.kind == "mouse_down" and self._drawn.box.collidepoint(point)
        if not (self._is_dragging and self._drawn):
            return
        before, self.caret = self.caret, min(len(self._text), self._drawn.index_at(point))
        if given.kind == "mouse_down":
            self._anchor = self.caret
            if given.clock_ns - self._pressed_ns < _DOUBLE_CLICK_NS and before == self.caret:
                words = (word.span() for word in re.finditer(r"\S+", self._text))
                self._anchor, self.caret = next(
                    (w for w in words if w[0] <= before <= w[1]), (before, before)
                )
                self._is_dragging = False
            self._pressed_ns = given.clock_ns

    def _insert(self, text: str) -> None:
        text = re.sub(r"\r\n?", "\n", text)
        text = re.sub(r"[\x00-\x09\x0b-\x1f]" if self.lines > 1 else r"[\x00-\x1f]", " ", text)
        before, after = self._text[: self._selection.start], self._text[self._selection.stop :]
        text = text[: self.limit - len(before) - len(after)]
        self._undone = self._text, self.caret
        self.text = before + text + after
        self.caret = self._anchor = len(before + text)

    def _key(self, given: Input) -> None:
        if given.is_key("backspace", "delete"):
            if self.caret == self._anchor:
                way = -1 if given.is_key("backspace") else 1
                # Backspace takes an accent off alone, so that it can be typed again.
                is_single = way < 0 and not given.ctrl
                self._anchor = max(0, self.caret - 1) if is_single else self._step(way, given.ctrl)
            self._insert("")
        elif given.is_key(*ENTER) and self.lines > 1:
            self._insert("\n")
        elif (place := self._moved_by(given)) is not None:
            self.caret, self._anchor = place, self._anchor if given.shift else place
        elif given.ctrl:
            self._shortcut(given)

    def _shortcut(self, given: Input) -> None:
        if given.is_key("a"):
            self._anchor, self.caret = 0, len(self._text)
        elif given.is_key("z") and self._undone:
            (self.text, caret), self._undone = self._undone, (self._text, self.caret)
            self.caret = self._anchor = caret
        with suppress(pygame.error):  # there may be no clipboard
            if given.is_key("v"):
                self._insert(pygame.scrap.get_text())
            elif given.is_key("c", "x") and self.caret != self._anchor:
                pygame.scrap.put_text(self._text[self._selection])
                if given.is_key("x"):
                    self._insert("")

    def _moved_by(self, given: Input) -> int | None:
        """Where a key puts the caret, if it is one that moves it."""
        drawn = self._drawn if self._drawn and self._drawn.text == self._text else None
        if given.is_key("left", "right"):
            way = 1 if given.is_key("right") != is_right_to_left(self._text) else -1
            if self.caret != self._anchor and not given.shift:
                return int(self._selection.stop if way > 0 else self._selection.start)
            return self._step(way, given.ctrl)
        if given.is_key("home", "end"):
            whole = 0, len(self._text)
            ends = drawn.ranges[drawn.line_of(self.caret)] if drawn and not given.ctrl else whole
            is_wrapped = drawn and any(start == ends[1] for start, _ in drawn.ranges[1:])
            return (
                ends[0]
                if given.is_key("home")
                else ends[1] - bool(is_wrapped and ends[0] < ends[1])
            )
        if given.is_key("up", "down") and drawn:
            x, y = drawn.place_of(self.caret)
            return drawn.index_at(Point(x, y + drawn.step * (1 if given.is_key("down") else -1)))
        return None

    def _step(self, way: int, by_word: bool) -> int:
        text = self._text
        stops = [w.start() for w in re.finditer(r"\S+", text)] if by_word else _stops(text)
        onward = (stop for stop in stops if (stop - self.caret) * way > 0)
        return min(onward, key=lambda stop: stop * way, default=len(text) if way > 0 else 0)

    def draw(self, painter: Painter, rect: FRect, size: float = 14, hint: str = "") -> None:
        painter.fill(rect, theme.PAPER, 2)
        edge = theme.ACCENT if self.focused else theme.BUTTON_EDGE
        painter.frame(rect, edge, 2 if self.focused else 1, 2)
        self.composing = self.composing if self.focused else ""
        text = self._text[: self.caret] + self.composing + self._text[self.caret :]
        caret = self.caret + len(self.composing)
        self._drawn = drawn = self._laid_out(painter, rect, size, text, caret)
        with painter.within(rect.inflate(-4, -4)):
            marked = slice(self.caret, caret) if self.composing else self._selection
            for line in range(len(drawn.ranges))[self._first_line :][: self.lines]:
                drawn.draw_line(line, marked if self.focused else slice(0, 0))
            if self.focused:
                bar = FRect(0, 0, 1.3, size * 1.2).move_to(center=drawn.place_of(caret))
                painter.fill(bar, theme.INK)
                painter.caret_px = painter.rect_px(bar)
            elif not text:
                row = FRect(rect.left + _MARGIN, drawn.top, rect.width - 2 * _MARGIN, drawn.step)
                painter.text(hint, row, size, theme.SOFT_INK, italic=True)

    def _laid_out(
        self, painter: Painter, box: FRect, size: float, text: str, caret: int
    ) -> "_Drawn":
        """Break it into lines, and scroll so that the caret is in sight."""
        room, last = box.width - 2 * _MARGIN - 2, self._drawn
        if last and (last.painter, last.box, last.text) == (painter, box, text):
            ranges = last.ranges
        elif self.lines > 1:
            ranges = line_ranges(text, lambda a, b: painter.text_width(text[a:b], size) <= room)
        else:
            ranges = [(0, len(text))]
        drawn = _Drawn(painter, box, size, text, ranges)
        line = drawn.line_of(caret)
        first = min(max(self._first_line, line - self.lines + 1), line)
        self._first_line = min(first, max(0, len(ranges) - self.lines))
        drawn.top = box.centery - drawn.step * (self.lines / 2 + self._first_line)
        if self.lines == 1:
            before, whole = (painter.text_width(own, size) for own in (text[:caret], text))
            hidden = min(max(self._hidden_width, before - room), before, max(0, whole - room))
            self._hidden_width = drawn.hidden_width = hidden
        return drawn


def _stops(text: str) -> list[int]:
    """List the places where a caret can stand."""
    return [*(n for n, character in enumerate(text) if not (n and is_mark(character))), len(text)]


@dataclass
class _Drawn:
    """Where a field's characters were drawn."""

    painter: Painter
    box: FRect
    size: float
    text: str
    ranges: list[tuple[int, int]]
    top: float = 0
    hidden_width: float = 0

    @property
    def step(self) -> float:
        return self.size * LINE_SPACING

    def line_of(self, index: int) -> int:
        return max(line for line, (start, _) in enumerate(self.ranges) if start <= index)

    def place_of(self, index: int, line: int | None = None) -> Point:
        line = self.line_of(index) if line is None else line
        along = self.painter.text_width(self.text[self.ranges[line][0] : index], self.size)
        along += _MARGIN - self.hidden_width
        x = self.box.right - along if is_right_to_left(self.text) else self.box.left + along
        return Point(x, self.top + self.step * (line + 0.5))

    def index_at(self, point: Point) -> int:
        line = min(max(0, int((point.y - self.top) // self.step)), len(self.ranges) - 1)
        start, end = self.ranges[line]
        stops = [start + stop for stop in _stops(self.text[start:end])]
        own = [stop for stop in stops if self.line_of(stop) == line]
        return min(own, key=lambda stop: abs(self.place_of(stop, line).x - point.x))

    def draw_line(self, line: int, marked: slice) -> None:
        (start, end), top = self.ranges[line], self.top + self.step * line

        def between(first: int, last: int) -> FRect:
            left, right = sorted(self.place_of(index, line).x for index in (first, last))
            return FRect(left, top, right - left, self.step)

        if (first := max(start, marked.start)) < (last := min(end, marked.stop)):
            self.painter.fill(between(first, last), theme.BUTTON_HOVER)
        row, from_right = between(start, end).inflate(4, 0), is_right_to_left(self.text)
        self.painter.spans(
            (Span(self.text[start:end]),), row, self.size, align="centre", from_right=from_right
        )
