"""Draws in layout units, at the window's own resolution, so that every size is sharp."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Literal

import pygame
from pygame import FRect, Rect, Surface

from app.common.fonts import Fonts
from app.common.markup import Span
from app.ui.toolkit import theme
from app.ui.toolkit.sketch import XY, Colour
from app.ui.toolkit.typesetter import Typesetter, as_a_line, is_right_to_left, line_ranges
from sim.core.geometry import Point

Align = Literal["left", "centre", "right"]

LINE_SPACING = 1.36
_SHRINK_STEPS = (1, 0.92, 0.85, 0.78, 0.7)  # text tries these sizes before it is cut short


class Painter:
    """Fits a layout of fixed proportions into the middle of a window."""

    surface: Surface

    def __init__(self, window_px: tuple[int, int], layout: XY, fonts: Fonts | None = None) -> None:
        self.window_px = window_px
        self.scale = max(0.05, min(window_px[0] / layout[0], window_px[1] / layout[1]))
        self._left = round((window_px[0] - layout[0] * self.scale) / 2)
        self._top = round((window_px[1] - layout[1] * self.scale) / 2)
        self._typesetter = Typesetter(fonts or Fonts())
        self._fade = 0.0
        self.caret_px: Rect | None = None  # where it was last drawn
        self.cut_short: set[str] = set()  # texts that did not fit even when shrunk
        self.split_words: set[str] = set()  # that were too long for any line
        self._label = lru_cache(maxsize=1024)(self._render)
        self.wrap = lru_cache(maxsize=256)(self._wrap)
        self._sprite = lru_cache(maxsize=512)(
            lambda fade, make, *how: faded(make(self.scale, *how), fade)
        )
        self._film = lru_cache(maxsize=8)(_film)

    def to_px(self, point: XY) -> tuple[float, float]:
        return self._left + point[0] * self.scale, self._top + point[1] * self.scale

    def from_px(self, pixel: XY) -> Point:
        """The middle of a pixel, so that a click hits exactly what is drawn there."""
        x, y = pixel[0] + 0.5 - self._left, pixel[1] + 0.5 - self._top
        return Point(x / self.scale, y / self.scale)

    def rect_px(self, rect: FRect) -> Rect:
        scale = self.scale
        left, top = round(rect.left * scale), round(rect.top * scale)
        width, height = round(rect.right * scale) - left, round(rect.bottom * scale) - top
        return Rect(self._left + left, self._top + top, width or 1, height or 1)

    def width_px(self, width: float) -> int:
        return max(1, round(width * self.scale))

    def fill(self, rect: FRect, colour: Colour, radius: float = 0) -> None:
        pygame.draw.rect(self.surface, colour, self.rect_px(rect), 0, round(radius * self.scale))

    def frame(self, rect: FRect, colour: Colour, width: float = 1, radius: float = 0) -> None:
        corner = round(radius * self.scale)
        pygame.draw.rect(self.surface, colour, self.rect_px(rect), self.width_px(width), corner)

    def box(self, rect: FRect, colour: Colour, edge: Colour, radius: float = 0) -> None:
        self.fill(rect, colour, radius)
        self.frame(rect, edge, 1, radius)

    def veil(self, rect: FRect, colour: Colour) -> None:
        """Fill with a translucent colour."""
        area = self.rect_px(rect)
        self.surface.blit(self._film(area.size, colour), area)

    def line(self, start: XY, end: XY, colour: Colour, width: float = 1) -> None:
        ends = self.to_px(start), self.to_px(end)
        pygame.draw.aaline(self.surface, self._ink(colour), *ends, self.width_px(width))

    def sprite(self, centre: XY, make: Callable[..., Surface], *how: Any) -> None:
        """Draw `make(scale, *how)`, which is made once and kept."""
        image = self._sprite(self._fade, make, *how)
        x, y = self.to_px(centre)
        self.surface.blit(image, (round(x - image.width / 2), round(y - image.height / 2)))

    @contextmanager
    def within(self, rect: FRect) -> Iterator[None]:
        before = self.surface.get_clip()
        self.surface.set_clip(self.rect_px(rect).clip(before))
        try:
            yield
        finally:
            self.surface.set_clip(before)

    @contextmanager
    def fading(self, share: float) -> Iterator[None]:
        """Draw lines, sprites and text as if under a veil, without the cost of one."""
        self._fade = share
        try:
            yield
        finally:
            self._fade = 0.0

    def _ink(self, colour: Colour) -> Colour:
        return (
            tuple(pygame.Color(colour).lerp(theme.BACKGROUND, self._fade)) if self._fade else colour
        )

    def text(
        self,
        text: str,
        rect: FRect,
        size: float = 14,
        colour: Colour = theme.INK,
        align: Align = "left",
        bold: bool = False,
        italic: bool = False,
    ) -> None:
        """One line, centred vertically, and never wider than `rect`.

        "left" is the side on which its script begins.
        """
        self.spans((Span(text, bold, italic),), rect, size, colour, align, is_right_to_left(text))

    def spans(
        self,
        spans: tuple[Span, ...],
        rect: FRect,
        size: float,
        colour: Colour = theme.INK,
        align: Align = "left",
        from_right: bool = False,
    ) -> None:
        """One line of a paragraph, which may mix bold, italic and plain."""
        area = self.rect_px(rect)
        label = self._label(spans, size, self._ink(colour), from_right, area.width)
        spare = area.width - label.width
        align = "right" if from_right and align == "left" else align
        left = area.left + {"left": 0, "centre": spare // 2, "right": spare}[align]
        self.surface.blit(label, (left, area.centery - (label.height + 1) // 2))

    def paragraph(
        self,
        text: str,
        rect: FRect,
        size: float = 14,
        colour: Colour = theme.INK,
        align: Align = "left",
        bold: bool = False,
    ) -> None:
        """Wrapped text from the top of `rect`, shrunk if that is what it takes to fit."""
        for share in _SHRINK_STEPS:
            lines = self.wrap(text, rect.width, size * share, bold)
            step = size * share * LINE_SPACING
            if len(lines) * step <= rect.height + 1:
                break
        else:
            self.cut_short.add(text)
            lines = lines[: max(1, int(rect.height / step))]
        from_right = is_right_to_left(text)
        for number, line in enumerate(lines):
            row = FRect(rect.left, rect.top + number * step, rect.width, step)
            self.spans((Span(line, bold),), row, size * share, colour, align, from_right)

    def text_width(self, text: str, size: float, bold: bool = False) -> float:
        return self.spans_width((Span(text, bold),), size)

    def spans_width(self, spans: tuple[Span, ...], size: float) -> float:
        return self._typesetter.width(spans, self._size_px(size)) / self.scale

    def text_height(self, text: str, width: float, size: float, bold: bool = False) -> float:
        return len(self.wrap(text, width, size, bold)) * size * LINE_SPACING if text else 0

    def keeps_words(self, text: str, width: float, size: float) -> bool:
        """Whether text can be wrapped to this width with no word split."""
        split: list[str] = []
        line_ranges(text, lambda a, b: self.text_width(text[a:b], size) <= width - 2, split.append)
        return not split

    def _wrap(self, text: str, width: float, size: float, bold: bool = False) -> tuple[str, ...]:
        def fits(start: int, end: int) -> bool:
            return self.text_width(as_a_line(text[start:end]), size, bold) <= width - 2

        return tuple(as_a_line(text[a:b]) for a, b in line_ranges(text, fits, self.split_words.add))

    def _size_px(self, size: float) -> int:
        return max(1, round(size * self.scale))

    def _render(
        self, spans: tuple[Span, ...], size: float, colour: Colour, from_right: bool, room_px: int
    ) -> Surface:
        width = self._typesetter.width
        for share in _SHRINK_STEPS:
            if width(spans, size_px := self._size_px(size * share)) <= room_px:
                break
        else:
            self.cut_short.add(shown := "".join(span.text for span in spans))
            while shown and width((spans[0]._replace(text=shown + "…"),), size_px) > room_px:
                shown = shown[: len(shown) * 15 // 16]
            spans = (spans[0]._replace(text=shown + "…"),)
        return self._typesetter.render(spans, size_px, colour, from_right)


def faded(image: Surface, share: float) -> Surface:
    """Mix an image with the window's background, in place."""
    if share:
        image.fill([round(255 * (1 - share))] * 3, special_flags=pygame.BLEND_RGB_MULT)
        added = [round(part * share) for part in theme.BACKGROUND]
        image.fill(added, special_flags=pygame.BLEND_RGB_ADD)
    return image


def _film(size: tuple[int, int], colour: Colour) -> Surface:
    film = Surface(size, pygame.SRCALPHA)
    film.fill(colour)
    return film
