"""Decides which panels a frame draws. The window keeps the others as they were."""

from collections.abc import Callable, Sequence
from itertools import cycle

from pygame import FRect, Rect

from app.ui.panels.base import Panel, UiContext
from app.ui.toolkit import theme
from app.ui.toolkit.widgets import button_at
from sim.core.view import View

# What only time changes is refreshed one panel a frame: the map at 30 Hz, where a vehicle moves
# a tenth of a pixel a step, and the others at 10 Hz.
_TURNS = ("map", "timeline", "map", "sidebar", "map", "inference")
# The camera then takes its share of every frame, so the locked map goes at 10 Hz, in two halves.
_TURNS_IN_A_SEARCH = ("map top", "map bottom", "timeline", "sidebar", "", "inference")


class Repainter:
    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._turns = cycle(zip(_TURNS, _TURNS_IN_A_SEARCH, strict=True))
        self._drawn: dict[str, object] = {}
        self._covered: list[FRect] = []

    def forget(self) -> None:
        self._drawn = {}

    def paint(
        self, panels: Sequence[Panel], view: View, to_cover: list[FRect], listen: Callable[[], None]
    ) -> list[Rect] | None:
        """Draw the panels that need it, and give the pixels changed; None is all of them.

        `to_cover` are areas that the caller then draws over.
        """
        painter = self._ui.painter
        pointer = self._ui.pointer
        turn, _, half = next(self._turns)[bool(view.search)].partition(" ")
        spoilt, self._covered = self._covered + to_cover, to_cover
        if is_afresh := not self._drawn:
            painter.surface.fill(theme.BACKGROUND)
        for area in spoilt:
            painter.fill(area, theme.BACKGROUND)
        changed = list(spoilt)
        for panel in panels:
            rect = panel.rect
            hovered = (
                button_at(panel.buttons(view), pointer) if rect.collidepoint(pointer) else None
            )
            content = panel.content(view), view.running, hovered and hovered.name
            is_spoilt = rect.inflate(2, 2).collidelist(spoilt) >= 0
            is_stale = is_spoilt or content != self._drawn.get(panel.name)
            if is_stale or panel.name == turn:
                listen()
                self._drawn[panel.name] = content
                changed.append(area := rect if is_stale or not half else _half(rect, half))
                with painter.within(area), self._ui.trial.surviving(f"drawing the {panel.name}"):
                    panel.clear()
                    panel.draw(view)
        return None if is_afresh else list(map(painter.rect_px, changed))


def _half(rect: FRect, side: str) -> FRect:
    return rect.move_to(height=rect.height / 2).move(0, 0 if side == "top" else rect.height / 2)
