"""What the launcher's pages share: a title, buttons, fields and a list, by mouse or keyboard."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from pygame import FRect, Rect, Surface

from app.common.strings import Strings
from app.ui.desk.listing import Listing
from app.ui.toolkit import theme
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.loop import Screen
from app.ui.toolkit.painter import Painter
from app.ui.toolkit.text_field import TextField
from app.ui.toolkit.widgets import ENTER, NOWHERE, Button, Focus, button_for

SIZE = 1280, 760
BODY = FRect(48, 112, 1184, 560)
CONTROL_HEIGHT = 42
BACK, CLOSE, DROPPED = "back", "close", "dropped"
_MESSAGE = FRect(48, 682, 1184, 66)
_SETTLE_NS = 350_000_000  # so that a double click does not press what the next page has there


class Page(Screen):
    title = ""
    has_back = True

    def __init__(self, strings: Strings) -> None:
        self.strings, self.pointer = strings, NOWHERE
        self.fields: dict[str, tuple[TextField, FRect, str]] = {}  # each with its hint
        self.listing: Listing | None = None
        self.chosen, self.dropped = "", ""
        self.message, self.is_error = "", False
        self._focus = Focus()
        self._last_press: Input | None = None

    def controls(self) -> Iterator[Button]:
        """Yield its buttons."""
        return iter(())

    def draw_body(self) -> None: ...

    def say(self, message: str, is_error: bool = False) -> None:
        self.message, self.is_error = message, is_error

    def words(self, key: str, **values: Any) -> str:
        return self.strings(f"launcher.{key}", **values)

    def typed(self, field: str) -> str:
        return self.fields[field][0].text.strip()

    def choose(self, name: str) -> None:
        self.chosen, self.done = name, True

    def button(
        self, name: str, area: FRect, label: str = "", enabled: bool = True, **look: Any
    ) -> Button:
        """Make one that ends the page, with its name as what was chosen."""
        act, label = partial(self.choose, name), label or self.words(name)
        look.setdefault("size", 17)
        return Button(name, area, label, act, enabled, **look)

    def options(
        self,
        name: str,
        area: FRect,
        labels: Mapping[Any, str],
        chosen: object,
        take: Callable[[Any], None],
    ) -> Iterator[Button]:
        """Yield a row of buttons, of which one is on."""
        step = min(190, (area.width + 6) / len(labels))
        for index, (value, label) in enumerate(labels.items()):
            own = FRect(area.left + index * step, area.top, step - 6, area.height)
            yield Button(
                f"{name}:{value}",
                own,
                label,
                partial(take, value),
                look="main" if value == chosen else "plain",
                size=16,
            )

    def buttons(self) -> list[Button]:
        fields = (
            Button(name, area, "", partial(self._type_in, name), look="bare")
            for name, (_, area, _) in self.fields.items()
        )
        back = self.button(BACK, FRect(48, 36, 110, CONTROL_HEIGHT), keys=("escape",))
        return [*fields, *self.controls(), *([back] if self.has_back else ())]

    @property
    def takes_text(self) -> bool:
        return bool(self.fields)

    @property
    def caret_px(self) -> Rect | None:
        return self.painter.caret_px

    def follow(self, press: Input | None) -> None:
        self._last_press = press

    def resize(self, window_px: tuple[int, int]) -> None:
        self.painter = Painter(window_px, SIZE, self.strings.fonts)

    def handle(self, given: Input) -> None:
        self.pointer, last = self.painter.from_px(given.pixel), self._last_press
        is_second_click = (
            last and given.kind == last.kind == "mouse_down" and given.pixel == last.pixel
        )
        if last and is_second_click and 0 < given.clock_ns - last.clock_ns < _SETTLE_NS:
            return
        typing = next((field for field, *_ in self.fields.values() if field.focused), None)
        for field, *_ in self.fields.values():
            field.point(given, self.pointer)
        if given.kind == "close":
            self.choose(CLOSE)
        elif given.kind == "file":
            self.dropped = given.key or ""
            self.choose(DROPPED)
        elif typing and given.is_key("escape", *ENTER):
            self._type_in(None)
            self._focus.name = None
            self.entered()
        elif typing and given.kind not in ("mouse_down", "wheel") and not given.is_key("tab"):
            typing.edit(given)
        elif self._focus.take(given, self.buttons()):
            self._type_in(self._focus.name)
        else:
            if given.kind == "mouse_down":
                self._type_in(None)
            if button := button_for(self.buttons(), given, self.pointer):
                button.press()
            elif self.listing:
                self.listing.handle(given, self.pointer)

    def entered(self) -> None:
        """Hear that typing in a field was ended by a key."""

    def _type_in(self, name: str | None) -> None:
        for own, (field, *_) in self.fields.items():
            field.focused = own == name

    def draw(self, surface: Surface, listen: Callable[[], None]) -> None:
        painter = self.painter
        painter.surface = surface
        surface.fill(theme.BACKGROUND)
        left = 180 if self.has_back else 48
        painter.text(self.title, FRect(left, 30, 1232 - left, 54), 32, theme.ACCENT, bold=True)
        self.draw_body()
        if self.listing:
            self.listing.draw(painter, self.pointer)
        for field, area, hint in self.fields.values():
            field.draw(painter, area, 17, hint)
        for button in (buttons := self.buttons()):
            button.draw(painter, self.pointer)
        self._focus.draw(painter, buttons)
        painter.paragraph(self.message, _MESSAGE, 17, theme.ALARM if self.is_error else theme.INK)

    def label(self, key: str, top: float, left: float = BODY.left, width: float = 250) -> None:
        self.painter.text(self.words(key), FRect(left, top, width, CONTROL_HEIGHT), 17, bold=True)

    def aside(self, text: str, area: FRect, size: float = 15) -> None:
        self.painter.paragraph(text, area, size, theme.SOFT_INK)


def in_a_row(area: FRect, count: int, gap: float = 12) -> Sequence[FRect]:
    width = (area.width + gap) / count
    return [
        FRect(area.left + at * width, area.top, width - gap, area.height) for at in range(count)
    ]
