"""What the panels share."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Protocol

from pygame import FRect

from app.estimates import Estimate
from app.trial import Setup
from app.ui import theme
from app.ui.imagery.studio import Studio
from app.ui.layout import Layout
from app.ui.painter import Painter
from app.ui.widgets import NOWHERE, Button, button_at
from app.words import Words
from hmm.inference.alerts import Alert
from sim.core.commands import Command
from sim.core.events import TimedEvent
from sim.core.geometry import Point
from sim.core.view import View


@dataclass(frozen=True)
class Presentation:
    words: Words
    show_inference: bool = True
    skip_ready: bool = False
    speed: float = 1  # of mission time; only demonstrations and benchmarks change it
    caption: str = ""  # the condition's name, if the study shows it
    show_running_score: bool = False
    show_final_score: bool = True
    lecture: bool = False  # a larger inference panel


class Mission(Protocol):
    """What the panels need of a live trial, or of a recording of one."""

    setup: Setup

    @property
    def estimates(self) -> list[Estimate]: ...
    @property
    def alerts(self) -> list[Alert]: ...
    @property
    def view(self) -> View: ...
    @property
    def running(self) -> bool: ...
    @property
    def estimate(self) -> Estimate: ...
    def submit(self, command: Command) -> bool: ...
    def surviving(self, part: str) -> AbstractContextManager[None]: ...


@dataclass
class Desk:
    """The operator's desk. The layout and the painter are replaced when the window changes."""

    trial: Mission
    presentation: Presentation
    studio: Studio
    layout: Layout
    painter: Painter
    pointer: Point = NOWHERE

    @property
    def words(self) -> Words:
        return self.presentation.words


class Panel:
    name: ClassVar[str]

    def __init__(self, desk: Desk) -> None:
        self.desk, self.words = desk, desk.words
        self.start_over()

    def start_over(self) -> None:
        """Forget all that was noticed: at first, and when a replay is wound back."""

    @property
    def rect(self) -> FRect:
        return self.desk.layout.panels[self.name]

    @property
    def painter(self) -> Painter:
        return self.desk.painter

    def content(self, view: View) -> object:
        """All that the panel shows, apart from passing time. A change is drawn at once."""
        raise NotImplementedError

    def clear(self) -> None:
        self.painter.fill(self.rect, theme.BACKGROUND)

    def draw(self, view: View) -> None:
        raise NotImplementedError

    def buttons(self, view: View) -> list[Button]:
        return []

    def hit(self, view: View, point: Point, mouse_button: str = "left") -> str | None:
        """The name under which the thing at this point is logged."""
        button = button_at(self.buttons(view), point)
        return button.name if button else None

    def press(self, view: View, point: Point, mouse_button: str) -> None:
        if mouse_button == "left" and (button := button_at(self.buttons(view), point)):
            button.press()

    def scroll(self, view: View, steps: int) -> None:
        """The wheel was turned over the panel; up is positive."""

    def notice(self, timed: TimedEvent) -> None:
        """Every event passes here, in order."""

    def sends(self, command: Command) -> Callable[[], bool]:
        return partial(self.desk.trial.submit, command)

    def draw_border(self) -> None:
        painter, rect, title = self.painter, self.rect, self.words(f"panel.{self.name}")
        painter.frame(FRect(rect.left, rect.top + 9, rect.width, rect.height - 11), theme.BORDER)
        width = min(painter.text_width(title, 14, bold=True) + 10, rect.width - 12)
        plate = FRect(rect.left + 6, rect.top + 1, width, 17)
        painter.fill(plate, theme.BACKGROUND)
        painter.text(title, plate, 14, align="centre", bold=True)

    def draw_buttons(self, view: View) -> None:
        for button in self.buttons(view):
            button.draw(self.painter, self.desk.pointer)


def is_unlocked(view: View) -> bool:
    return view.running and view.search is None
