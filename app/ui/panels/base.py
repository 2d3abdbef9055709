"""What the panels share."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from time import strftime
from typing import Any, ClassVar, Protocol

from pygame import FRect

from app.common.strings import Strings
from app.models.estimates import Estimate
from app.models.track_record import TrackRecord
from app.trial.config import TrialConfig
from app.ui.imagery.cache import ImageCache
from app.ui.panels.layout import Layout
from app.ui.panels.sights import Sight
from app.ui.toolkit import theme
from app.ui.toolkit.painter import Painter
from app.ui.toolkit.widgets import NOWHERE, Button, button_at
from hmm.inference.alerts import Alert
from sim.core.commands import Command
from sim.core.events import TimedEvent
from sim.core.geometry import Point
from sim.core.view import View


@dataclass(frozen=True)
class Presentation:
    strings: Strings
    show_inference: bool = True
    skip_ready: bool = False
    speed: float = 1  # of mission time; only demonstrations and benchmarks change it
    caption: str = ""  # the condition's name, if the study shows it
    show_running_score: bool = False
    show_final_score: bool = True
    lecture: bool = False  # a larger inference panel

    def as_note(self) -> dict[str, Any]:
        """Give it as it is stored for replay, where the names of the fields are permanent."""
        shown = vars(self).copy()
        return {"words": shown.pop("strings").own} | shown

    @classmethod
    def from_note(cls, note: dict[str, Any], fonts: Sequence[bytes] = ()) -> "Presentation":
        shown = note.copy()
        return cls(Strings(shown.pop("words", None), fonts), **shown)


class TrialSource(Protocol):
    """What the panels need of a live trial, or of a recording of one."""

    config: TrialConfig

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
class UiContext:
    """What every panel draws from. The layout and painter are replaced when the window changes."""

    trial: TrialSource
    presentation: Presentation
    images: ImageCache
    layout: Layout
    painter: Painter
    pointer: Point = NOWHERE
    marks_outlook: bool = False  # on the map; never for a player, whom it would steer
    time_of_day: Callable[[int], str] = lambda mission_ms: strftime("%H:%M:%S")
    _record: TrackRecord = field(default_factory=TrackRecord)

    @property
    def strings(self) -> Strings:
        return self.presentation.strings

    @property
    def track_record(self) -> TrackRecord:
        return self._record.read(self.trial.estimates)


class Panel:
    name: ClassVar[str]

    def __init__(self, ui: UiContext) -> None:
        self.ui, self.strings = ui, ui.strings
        self.start_over()

    def start_over(self) -> None:
        """Forget all that was noticed: at first, and when a replay is wound back."""

    @property
    def rect(self) -> FRect:
        return self.ui.layout.panels[self.name]

    @property
    def painter(self) -> Painter:
        return self.ui.painter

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

    def sights(self, view: View) -> Iterable[Sight]:
        """The things in it that can be looked at."""
        return ()

    def press(self, view: View, point: Point, mouse_button: str) -> None:
        if mouse_button == "left" and (button := button_at(self.buttons(view), point)):
            button.press()

    def scroll(self, view: View, steps: int) -> None:
        """Take a turn of the wheel over the panel; up is positive."""

    def notice(self, timed: TimedEvent) -> None:
        """Take in an event. Every one passes here, in order."""

    def sends(self, command: Command) -> Callable[[], bool]:
        return partial(self.ui.trial.submit, command)

    def draw_border(self) -> None:
        painter, rect, title = self.painter, self.rect, self.strings(f"panel.{self.name}")
        painter.frame(FRect(rect.left, rect.top + 9, rect.width, rect.height - 11), theme.BORDER)
        width = min(painter.text_width(title, 14, bold=True) + 10, rect.width - 12)
        plate = FRect(rect.left + 6, rect.top + 1, width, 17)
        painter.fill(plate, theme.BACKGROUND)
        painter.text(title, plate, 14, align="centre", bold=True)

    def draw_buttons(self, view: View) -> None:
        for button in self.buttons(view):
            button.draw(self.painter, self.ui.pointer)


def is_unlocked(view: View) -> bool:
    return view.running and view.search is None
