"""A study's plain screens: text to read, a choice to make, a break or a rest to wait out."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import ceil

from pygame import FRect, Surface

from app.common.markup import Block, Paragraph, blocks_of
from app.common.strings import Strings, clock_text
from app.ui.screens.document import Document, Illustration, Row, height_of
from app.ui.toolkit import theme
from app.ui.toolkit.guard import FOR_CONSENT, FOR_PAGES, GuardTiming, PressGuard
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.loop import Screen
from app.ui.toolkit.painter import Painter
from app.ui.toolkit.widgets import ENTER, Button, Focus, button_for
from sim.core.geometry import Point

SIZE = 1200, 780
BODY = FRect(90, 104, 1020, 570)
FOOT = FRect(90, 700, 1020, 52)
COLUMN = BODY.inflate(-240, -16)  # about 75 characters to the line
_TITLE_HEIGHT, _FOOT_RULE = 68, 684
_CHOICES_ACROSS, _CHOICE_PITCH = 3, 62


class PageScreen(Screen):
    """A page of a study. Closing the window, or the experimenter's key, only sets `interrupted`."""

    def __init__(self, strings: Strings) -> None:
        self.strings = strings
        self._pixel, self.interrupted = (-1, -1), False
        self.first_shown_ns: int | None = None
        self.clock_ns = 0
        self.guard, self.focus = PressGuard(FOR_PAGES), Focus()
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
        self.first_shown_ns = self.focus.name = None
        self.guard.follow(self._last_press)

    def leaf_on(self) -> bool:
        """Go to its next screenful without an answer, for a preview. False if there is none."""
        return False

    def resize(self, window_px: tuple[int, int]) -> None:
        self.painter = Painter(window_px, SIZE, self.strings.fonts)

    def buttons(self) -> list[Button]:
        return []

    def handle(self, given: Input) -> None:
        self._pixel, self.clock_ns = given.pixel, given.clock_ns
        if given.kind == "close" or given.is_experimenters_key:
            self.interrupted = self.done = True
        elif self.guard.admits(given):
            self._last_press = given if given.is_press else self._last_press
            self.take(given)

    def take(self, given: Input) -> None:
        buttons = self.buttons()
        if not self.focus.take(given, buttons) and (
            button := button_for(buttons, given, self.pointer)
        ):
            button.press()

    def update(self, clock_ns: int) -> None:
        self.clock_ns = clock_ns

    def shown(self, work_ns: int, shown_ns: int) -> None:
        self.first_shown_ns = shown_ns if self.first_shown_ns is None else self.first_shown_ns
        self.guard.timing = self.timing
        self.guard.shown(shown_ns)

    def draw(self, surface: Surface, listen: Callable[[], None]) -> None:
        painter, buttons = self.painter, self.buttons()
        painter.surface = surface
        surface.fill(theme.PAPER)
        rule_px = round(painter.to_px((0, _FOOT_RULE))[1])
        surface.fill(theme.BACKGROUND, (0, rule_px, surface.width, surface.height))
        self.draw_body()
        for button in buttons:
            # A button that would not answer a click just now looks that way.
            aim = self.pointer if button.rect.collidepoint(self.pointer) else button.rect.center
            x, y = map(round, painter.to_px(Point(*aim)))
            is_held = self.guard.would_stop(Input("mouse_down", self.clock_ns, (x, y)))
            button._replace(enabled=button.enabled and not is_held).draw(painter, self.pointer)
        self.focus.draw(painter, buttons)

    def draw_body(self) -> None:
        raise NotImplementedError

    def draw_title(self, title: str, body: FRect) -> None:
        """Draw a title above the body, on two smaller lines if it is long."""
        area = FRect(body.left, body.top - _TITLE_HEIGHT - 6, body.width, _TITLE_HEIGHT)
        if self.painter.text_width(title, 27, bold=True) < area.width:
            self.painter.text(title, area.inflate(0, -16), 32, bold=True)
        else:
            self.painter.paragraph(title, area, 24, bold=True)


def foot_button(name: str, label: str, act: Callable[[], object], from_right: int = 0) -> Button:
    area = FOOT.move_to(width=280, right=FOOT.right - 296 * from_right)
    return Button(name, area, label, act, size=19)


def _no_illustration(source: str) -> Illustration:
    raise KeyError(source)


class TextScreen(PageScreen):
    """Text to read, split into pages, with the choices on the last."""

    def __init__(
        self,
        strings: Strings,
        title: str,
        text: str | Sequence[Block],
        choices: Mapping[str, str],
        illustration: Callable[[str], Illustration] = _no_illustration,
    ) -> None:
        """Take choices as names with labels. With several, none looks like the default."""
        super().__init__(strings)
        self._title, self._choices, self._illustration = title, choices, illustration
        self._blocks = blocks_of(text, is_markdown=False) if isinstance(text, str) else text
        self._page = 0
        self.chosen: str | None = None
        extra_rows = max(0, ceil(len(choices) / _CHOICES_ACROSS) - 1)
        self._column = COLUMN.move_to(height=COLUMN.height - extra_rows * _CHOICE_PITCH)

    @property
    def timing(self) -> GuardTiming:
        return FOR_CONSENT if "agree" in self._choices and self._is_on_last_page else FOR_PAGES

    @property
    def _is_on_last_page(self) -> bool:
        return self._page == len(self._pages) - 1

    def resize(self, window_px: tuple[int, int]) -> None:
        super().resize(window_px)
        self.document = Document(self.painter, self._column, self._illustration)
        self._pages: list[list[Row]] = self.document.pages(self._blocks)
        self._page = min(self._page, len(self._pages) - 1)

    def leaf_on(self) -> bool:
        self._page += (has_more := not self._is_on_last_page)
        return has_more

    def buttons(self) -> list[Button]:
        buttons = [foot_button("next", self.strings("form.next"), partial(self._turn, 1))]
        if self._is_on_last_page:
            buttons = []
            for index, (name, label) in enumerate(self._choices.items()):
                row, column = divmod(index, _CHOICES_ACROSS)
                button = foot_button(name, label, partial(self._choose, name), column)
                buttons.append(button._replace(rect=button.rect.move(0, -row * _CHOICE_PITCH)))
        if len(buttons) == 1:
            buttons = [buttons[0]._replace(look="main", keys=(*ENTER, "pagedown"))]
        label, turn_back = self.strings("form.back"), partial(self._turn, -1)
        back = Button("back", FOOT.move_to(width=130), label, turn_back, size=19, keys=("pageup",))
        return [*buttons, back] if self._page else buttons

    def draw_body(self) -> None:
        page, column = self._pages[self._page], self._column
        # A short text alone stands a little above the middle, with its title.
        drop = 0.36 * max(0, column.height - height_of(page)) if len(self._pages) == 1 else 0
        self.draw_title(self._title, column.move(0, drop))
        self.document.draw(page, column.top + drop)
        self.bottom = column.top + drop + height_of(page)
        if len(self._pages) > 1:
            count = self.strings("form.page", number=self._page + 1, count=len(self._pages))
            self.painter.text(count, FOOT.move(150, 0).move_to(width=200), 16, theme.SOFT_INK)

    def _turn(self, pages: int) -> None:
        self._page += pages
        self.turn_page()

    def _choose(self, name: str) -> None:
        self.chosen, self.done = name, True


def titled(blocks: list[Block], title: str | None, usual: str) -> tuple[str, list[Block]]:
    """Choose a page's title: its own, or else its opening heading, or else the usual one."""
    first = blocks[0] if blocks else None
    if not title and isinstance(first, Paragraph) and first.heading == 1:
        return first.text, blocks[1:]
    return title or usual, blocks


class BreakScreen(TextScreen):
    """A break. It does not end by itself, so nothing starts while the participant is away."""

    _CLOCK_HEIGHT = 170

    def __init__(self, strings: Strings, title: str, text: str, duration_s: float) -> None:
        super().__init__(strings, title, text, {"next": strings("form.next")})
        self._duration_ms = round(duration_s * 1000)
        self._began_ns: int | None = None
        self._column.height -= self._CLOCK_HEIGHT

    @property
    def _left_ms(self) -> int:
        since_ns = self.clock_ns if self._began_ns is None else self._began_ns
        return max(0, self._duration_ms - (self.clock_ns - since_ns) // 10**6)

    def shown(self, work_ns: int, shown_ns: int) -> None:
        super().shown(work_ns, shown_ns)
        self._began_ns = shown_ns if self._began_ns is None else self._began_ns

    def buttons(self) -> list[Button]:
        is_held = self._is_on_last_page and self._left_ms
        return [b._replace(enabled=not (is_held and b.name == "next")) for b in super().buttons()]

    def draw_body(self) -> None:
        super().draw_body()
        clock = FRect(BODY.left, self.bottom + 30, BODY.width, self._CLOCK_HEIGHT - 30)
        self.painter.text(clock_text(self._left_ms), clock, 96, theme.ACCENT, "centre", bold=True)
