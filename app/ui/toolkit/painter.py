"""Draws in layout units, at the window's own resolution, so that every size is sharp."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Literal

import pygame
from pygame import FRect, Rect, Surface

from app.ui.toolkit import theme
from app.ui.toolkit.fonts import WIDE_CHARACTERS, font_for
from app.ui.toolkit.sketch import XY, Colour
from sim.core.geometry import Point

Align = Literal["left", "centre", "right"]

LINE_SPACING = 1.36
_SHRINK_STEPS = (1, 0.92, 0.85, 0.78, 0.7)  # text tries these sizes before it is cut short
_CLOSERS = "\u3001\u3002\u300d\uff01\uff09\uff0c\uff1f"  # wide punctuation never starts a line
_BREAKS = re.compile(f"[{WIDE_CHARACTERS}][{_CLOSERS}]*|[^\\s{WIDE_CHARACTERS}]+|\\s")


class Painter:
    """Fits a layout of fixed proportions into the middle of a window."""

    surface: Surface

    def __init__(self, window_px: tuple[int, int], layout: XY, language: str = "en") -> None:
        self.window_px = window_px
        self.scale = max(0.05, min(window_px[0] / layout[0], window_px[1] / layout[1]))
        self._left = round((window_px[0] - layout[0] * self.scale) / 2)
        self._top = round((window_px[1] - layout[1] * self.scale) / 2)
        self._language = language
        self._fade = 0.0
        self.caret_px: Rect | None = None  # where it was last drawn
        self.cut_short: set[str] = set()  # texts that did not fit even when shrunk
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
        """One line, centred vertically, and never wider than `rect`."""
        area = self.rect_px(rect)
        label = self._label(text, size, self._ink(colour), bold, italic, area.width)
        spare = area.width - label.width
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
        for number, line in enumerate(lines):
            row = FRect(rect.left, rect.top + number * step, rect.width, step)
            self.text(line, row, size * share, colour, align, bold)

    def text_width(self, text: str, size: float, bold: bool = False) -> float:
        return self._font(text, size, bold).size(_drawable(text))[0] / self.scale

    def _wrap(self, text: str, width: float, size: float, bold: bool = False) -> tuple[str, ...]:
        lines = [""]
        for piece in _BREAKS.findall(text):
            if piece == "\n":
                lines.append("")
                continue
            too_long = self.text_width(piece, size, bold) > width
            for part in piece if too_long else [piece]:
                if part.isspace() or self.text_width(lines[-1] + part, size, bold) <= width - 2:
                    lines[-1] += part
                else:
                    lines.append(part)
        return tuple(line.rstrip() for line in lines)

    def _font(self, text: str, size: float, bold: bool, italic: bool = False) -> pygame.Font:
        return font_for(text, max(1, round(size * self.scale)), bold, italic, self._language)

    def _render(
        self, text: str, size: float, colour: Colour, bold: bool, italic: bool, room_px: int
    ) -> Surface:
        shown = _drawable(text)
        for share in _SHRINK_STEPS:
            font = self._font(text, size * share, bold, italic)
            if font.size(shown)[0] <= room_px:
                break
        else:
            self.cut_short.add(text)
            while shown and font.size(shown + "…")[0] > room_px:
                shown = shown[: len(shown) * 15 // 16]
            shown += "…"
        try:
            return font.render(shown, True, colour)
        except pygame.error:  # SDL refuses text of zero width, such as a lone joiner
            return Surface((0, 0))


def faded(image: Surface, share: float) -> Surface:
    """Mix an image with the window's background, in place."""
    if share:
        image.fill([round(255 * (1 - share))] * 3, special_flags=pygame.BLEND_RGB_MULT)
        added = [round(part * share) for part in theme.BACKGROUND]
        image.fill(added, special_flags=pygame.BLEND_RGB_ADD)
    return image


def _drawable(text: str) -> str:
    return re.sub("[\x00-\x1f\ud800-\udfff]", " ", text)


def _film(size: tuple[int, int], colour: Colour) -> Surface:
    film = Surface(size, pygame.SRCALPHA)
    film.fill(colour)
    return film
