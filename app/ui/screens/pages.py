"""A study's plain screens: text to read, a choice to make, a break to wait out."""

from collections.abc import Callable, Mapping
from functools import partial

from pygame import FRect, Surface

from app.common.strings import Strings, clock_text
from app.ui.toolkit import theme
from app.ui.toolkit.guard import FOR_CONSENT, FOR_PAGES, GuardTiming, PressGuard
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.loop import Screen
from app.ui.toolkit.painter import LINE_SPACING, Painter
from app.ui.toolkit.widgets import Button, button_for
from sim.core.geometry import Point

SIZE = 1200, 780
TITLE = FRect(90, 34, 1020, 52)
BODY = FRect(90, 104, 1020, 570)
FOOT = FRect(90, 696, 1020, 52)
_TEXT_SIZE = 21


class PageScreen(Screen):
    """A page of a study. Closing the window, or the experimenter's key, only sets `interrupted`."""

    def __init__(self, strings: Strings, title: str) -> None:
        self.strings, self._title = strings, title
        self._pixel, self.interrupted = (-1, -1), False
        self.first_shown_ns: int | None = None
        self.clock_ns = 0
        self.guard = PressGuard(FOR_PAGES)
        self._last_press: Input | None = None

    @property
    def timing(self) -> GuardTiming:
        return FOR_PAGES

    @property
    def pointer(self) -> Point:
        return self.painter.from_px(self._pixel)

    def follow(self, press: Input | None) -> None:
        self.guard.follow(press)
        self._pixel = press.pixel if press else self._pixel

    def turn_page(self) -> None:
        self.first_shown_ns = None
        self.guard.follow(self._last_press)

    def resize(self, window_px: tuple[int, int]) -> None:
        self.painter = Painter(window_px, SIZE, self.strings("language"))

    def buttons(self) -> list[Button]:
        raise NotImplementedError

    def handle(self, given: Input) -> None:
        self._pixel, self.clock_ns = given.pixel, given.clock_ns
        if given.kind == "close" or given.is_experimenters_key:
            self.interrupted = self.done = True
        elif self.guard.admits(given):
            self._last_press = given if given.is_press else self._last_press
            self.take(given)

    def take(self, given: Input) -> None:
        if button := button_for(self.buttons(), given, self.pointer):
            button.press()

    def update(self, clock_ns: int) -> None:
        self.clock_ns = clock_ns

    def shown(self, work_ns: int, shown_ns: int) -> None:
        self.first_shown_ns = shown_ns if self.first_shown_ns is None else self.first_shown_ns
        self.guard.timing = self.timing
        self.guard.shown(shown_ns)

    def draw(self, surface: Surface, listen: Callable[[], None]) -> None:
        self.painter.surface = surface
        surface.fill(theme.BACKGROUND)
        self.painter.text(self._title, TITLE, 32, bold=True)
        self.draw_body()
        for button in self.buttons():
            # A button that would not answer a click just now looks that way.
            aim = self.pointer if button.rect.collidepoint(self.pointer) else button.rect.center
            x, y = map(round, self.painter.to_px(Point(*aim)))
            is_held = self.guard.would_stop(Input("mouse_down", self.clock_ns, (x, y)))
            button._replace(enabled=button.enabled and not is_held).draw(self.painter, self.pointer)

    def draw_body(self) -> None:
        raise NotImplementedError


def foot_button(name: str, label: str, act: Callable[[], object], from_right: int = 0) -> Button:
    area = FOOT.move_to(width=280, right=FOOT.right - 296 * from_right)
    return Button(name, area, label, act, size=19)


class TextScreen(PageScreen):
    """Text to read, split into pages, with the choices on the last."""

    def __init__(self, strings: Strings, title: str, text: str, choices: Mapping[str, str]) -> None:
        """Take choices as names with labels. With several, none looks like the default."""
        super().__init__(strings, title)
        self._text, self._choices, self._page = text.strip(), choices, 0
        self.chosen: str | None = None

    @property
    def timing(self) -> GuardTiming:
        is_deciding = "agree" in self._choices and self._page == len(self._pages()) - 1
        return FOR_CONSENT if is_deciding else FOR_PAGES

    def _pages(self) -> list[tuple[str, ...]]:
        lines = self.painter.wrap(self._text, BODY.width - 60, _TEXT_SIZE)
        per_page = int((BODY.height - 44) / (_TEXT_SIZE * LINE_SPACING))
        return [lines[first : first + per_page] for first in range(0, len(lines), per_page)]

    def buttons(self) -> list[Button]:
        if self._page < len(self._pages()) - 1:
            buttons = [foot_button("next", self.strings("form.next"), partial(self._turn, 1))]
        else:
            buttons = [
                foot_button(name, label, partial(self._choose, name), index)
                for index, (name, label) in enumerate(self._choices.items())
            ]
        if len(buttons) == 1:
            buttons = [buttons[0]._replace(look="main")]
        label, turn_back = self.strings("form.back"), partial(self._turn, -1)
        back = Button("back", FOOT.move_to(width=200), label, turn_back, size=19)
        return [*buttons, back] if self._page else buttons

    def draw_body(self) -> None:
        pages = self._pages()
        self._page = min(self._page, len(pages) - 1)
        self.painter.box(BODY, theme.PAPER, theme.BORDER, radius=8)
        line = FRect(BODY.left + 30, BODY.top + 22, BODY.width - 60, _TEXT_SIZE * LINE_SPACING)
        for number, text in enumerate(pages[self._page]):
            self.painter.text(text, line.move(0, number * line.height), _TEXT_SIZE)
        if len(pages) > 1:
            count = self.strings("form.page", number=self._page + 1, count=len(pages))
            self.painter.text(count, FOOT.move(216, 0).move_to(width=200), 16, theme.SOFT_INK)

    def _turn(self, pages: int) -> None:
        self._page += pages
        self.turn_page()

    def _choose(self, name: str) -> None:
        self.chosen, self.done = name, True


class BreakScreen(PageScreen):
    """A break. It does not end by itself, so nothing starts while the participant is away."""

    def __init__(self, strings: Strings, title: str, text: str, duration_s: float) -> None:
        super().__init__(strings, title)
        self._text, self._duration_ms = text, round(duration_s * 1000)

    @property
    def _left_ms(self) -> int:
        since_ns = self.clock_ns if self.first_shown_ns is None else self.first_shown_ns
        return max(0, self._duration_ms - (self.clock_ns - since_ns) // 10**6)

    def buttons(self) -> list[Button]:
        button = foot_button(
            "next", self.strings("form.next"), partial(setattr, self, "done", True)
        )
        return [button._replace(look="main", enabled=not self._left_ms)]

    def draw_body(self) -> None:
        self.painter.box(BODY, theme.PAPER, theme.BORDER, radius=8)
        self.painter.paragraph(self._text, BODY.inflate(-60, -44).move_to(height=300), _TEXT_SIZE)
        clock = FRect(BODY.left, BODY.bottom - 230, BODY.width, 140)
        self.painter.text(clock_text(self._left_ms), clock, 96, theme.ACCENT, "centre", bold=True)
