"""Buttons and dialogs, which are plain data, rebuilt whenever needed; and the keyboard's focus."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from pygame import FRect

from app.ui.toolkit import theme
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.painter import LINE_SPACING, Painter
from sim.core.geometry import Point

ENTER = ("return", "keypad enter")
NOWHERE = Point(-1, -1)
UNPLACED = FRect()


class Button(NamedTuple):
    """A button. It acts when pressed, not released, so the logged press is when it acted."""

    name: str  # as logged
    rect: FRect
    label: str
    act: Callable[[], object]
    enabled: bool = True
    look: Literal["plain", "main", "menu", "bare"] = "plain"  # a bare one is drawn by its owner
    size: float = 14
    keys: tuple[str, ...] = ()

    def press(self) -> None:
        if self.enabled:
            self.act()

    def draw(self, painter: Painter, pointer: Point) -> None:
        if self.look == "bare":
            return
        hover = self.rect.collidepoint(pointer)
        fill = theme.BUTTON_HOVER if hover else theme.BUTTON
        edge = theme.BUTTON_EDGE
        ink = theme.INK
        if not self.enabled:
            fill, edge, ink = theme.BACKGROUND, theme.BORDER, theme.FADED_INK
        elif self.look == "main":
            fill, ink = theme.ACCENT_HOVER if hover else theme.ACCENT, theme.WHITE
            edge = fill
        if self.look == "menu":
            painter.box(self.rect, fill if hover else theme.BACKGROUND, theme.BORDER)
            painter.text(self.label, self.rect.inflate(-18, 0), self.size, ink, bold=True)
        else:
            painter.box(self.rect, fill, edge, radius=3)
            painter.text(self.label, self.rect.inflate(-6, 0), self.size, ink, "centre", bold=True)


def button_at(buttons: Iterable[Button], point: Point) -> Button | None:
    return next((button for button in buttons if button.rect.collidepoint(point)), None)


def button_for(buttons: Iterable[Button], given: Input, point: Point) -> Button | None:
    """The button that an input presses, by pointer or by key."""
    if given.kind == "mouse_down" and given.button == "left":
        return button_at(buttons, point)
    return next((button for button in buttons if given.is_key(*button.keys)), None)


class Focus:
    """The button that the keyboard is on. Tab moves it, and Enter or Space presses it."""

    def __init__(self) -> None:
        self.name: str | None = None

    def take(self, given: Input, buttons: Sequence[Button]) -> bool:
        """Return whether the input was for it."""
        names = [button.name for button in buttons if button.enabled]
        if given.kind == "mouse_down" or self.name not in names:
            self.name = None
        if given.is_key("tab") and names:
            way = -1 if given.shift else 1
            place = names.index(self.name) + way if self.name else min(0, way)
            self.name = names[place % len(names)]
            return True
        if self.name and given.is_key(*ENTER, "space"):
            next(button for button in buttons if button.name == self.name).press()
            return True
        return False

    def draw(self, painter: Painter, buttons: Sequence[Button]) -> None:
        for button in (button for button in buttons if button.name == self.name):
            draw_focus(painter, button.rect)


def draw_focus(painter: Painter, rect: FRect) -> None:
    painter.frame(rect.inflate(10, 10), theme.FOCUS, 3, 7)


class Dialog:
    """A card with a title, paragraphs and a row of buttons, sized to its text."""

    WIDTH, _PAD, _BODY = 560, 30, 17

    def __init__(
        self,
        painter: Painter,
        centre: tuple[float, float],
        title: str,
        paragraphs: Sequence[str],
        buttons: Sequence[Button] = (),
        headline: str = "",
    ) -> None:
        """Lay out the card, and set its buttons' rectangles."""
        self._painter, self._title, self._headline = painter, title, headline
        self._body, room = "\n\n".join(paragraphs), self.WIDTH - 2 * self._PAD
        lines = len(painter.wrap(self._body, room, self._BODY))
        self._body_height = min(lines * self._BODY * LINE_SPACING, 600)
        height = 2 * self._PAD + 50 + self._body_height
        height += (70 if headline else 0) + (68 if buttons else 0)
        self.rect = FRect(0, 0, self.WIDTH, height).move_to(center=centre)
        width = min(220, room / max(1, len(buttons)) - 12)
        left = self.rect.centerx - (len(buttons) * (width + 12) - 12) / 2
        top = self.rect.bottom - self._PAD - 46
        self.buttons = [
            button._replace(rect=FRect(left + index * (width + 12), top, width, 46), size=17)
            for index, button in enumerate(buttons)
        ]

    def draw(self, pointer: Point) -> None:
        painter, area = self._painter, self.rect.inflate(-2 * self._PAD, -2 * self._PAD)
        painter.box(self.rect, theme.PAPER, theme.BUTTON_EDGE, radius=10)
        painter.text(self._title, area.move_to(height=36), 26, align="centre", bold=True)
        area.top += 50
        if self._headline:
            painter.text(self._headline, area.move_to(height=56), 42, theme.ACCENT, "centre", True)
            area.top += 70
        body = area.move_to(height=self._body_height)
        painter.paragraph(
            self._body, body, self._BODY, align="centre" if self._headline else "left"
        )
        for button in self.buttons:
            button.draw(painter, pointer)
