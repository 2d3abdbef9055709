"""How each kind of questionnaire item looks and takes input. None starts with an answer."""

from collections.abc import Callable
from functools import partial

from pygame import FRect

from app.common.strings import Strings
from app.study.questionnaire import MAX_TEXT_ANSWER, Item, Response
from app.ui.panels import symbols
from app.ui.toolkit import theme
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.painter import LINE_SPACING, Align, Painter
from app.ui.toolkit.widgets import ENTER, Button, TextField
from sim.core.geometry import Point

_QUESTION_SIZE, _LABEL_SIZE = 19, 16


class Control:
    """One item's question, and under it the means to answer."""

    height: float = 44

    def __init__(self, item: Item, strings: Strings, elapsed_ms: Callable[[], int]) -> None:
        self.item, self.strings, self._elapsed_ms = item, strings, elapsed_ms
        self.answer: Response | None = None
        self.question_area = self.area = FRect()
        self._question = f"{item.label}: {item.text}" if item.label else item.text

    @property
    def is_settled(self) -> bool:
        return self.answer is not None or self.item.optional

    def place(self, painter: Painter, left: float, top: float, width: float) -> None:
        lines = min(5, len(painter.wrap(self._question, width, _QUESTION_SIZE, True)))
        self.question_area = FRect(left, top, width, lines * _QUESTION_SIZE * LINE_SPACING)
        self.area = FRect(left, self.question_area.bottom + 4, width, self.height)

    def set(self, answer: Response | None) -> None:
        if answer is None or self.answer is None or answer[:2] != self.answer[:2]:
            self.answer = answer and answer._replace(response_ms=self._elapsed_ms())

    def buttons(self) -> list[Button]:
        return []

    def take(self, given: Input, point: Point) -> None:
        """Take any input on the page."""

    def draw(self, painter: Painter) -> None:
        painter.paragraph(self._question, self.question_area, _QUESTION_SIZE, bold=True)

    def between_labels(self) -> FRect:
        return (
            self.area.inflate(-380, 0)
            if self.item.low or self.item.high
            else self.area.inflate(-24, 0)
        )

    def draw_end_labels(self, painter: Painter) -> None:
        for text, left in (
            (self.item.low, self.area.left),
            (self.item.high, self.area.right - 172),
        ):
            place = FRect(left, self.area.top, 172, self.area.height)
            is_low = left == self.area.left
            _draw_label(painter, text or "", place, theme.SOFT_INK, "right" if is_low else "left")


def _draw_label(
    painter: Painter, text: str, area: FRect, ink: tuple[int, ...], align: Align
) -> None:
    """Draw text wrapped, and centred vertically."""
    height = len(painter.wrap(text, area.width, _LABEL_SIZE)) * _LABEL_SIZE * LINE_SPACING
    fitted = area.move_to(height=min(area.height, height), centery=area.centery)
    painter.paragraph(text, fitted, _LABEL_SIZE, ink, align)


class Options(Control):
    """A Likert scale in a row; a choice in a column, or two if it is long."""

    def __init__(self, item: Item, strings: Strings, elapsed_ms: Callable[[], int]) -> None:
        super().__init__(item, strings, elapsed_ms)
        self._labels = item.options or [str(point) for point in range(1, (item.points or 0) + 1)]
        count = len(self._labels)
        self._columns = (1 if count <= 6 else 2) if item.type == "choice" else count
        self._rows = -(-count // self._columns)
        self.height = 50 * self._rows if item.type == "choice" else 50 if item.points else 90

    def buttons(self) -> list[Button]:
        area = self.between_labels()
        width, height = area.width / self._columns, area.height / self._rows
        buttons = []
        for index, label in enumerate(self._labels):
            column, row = divmod(index, self._rows)
            card = FRect(area.left + column * width, area.top + row * height, width, height)
            name, pick = f"{self.item.id}:{index + 1}", partial(self.set, self.item.picked(index))
            buttons.append(Button(name, card.inflate(-6, -5), label, pick, look="bare"))
        return buttons

    def draw(self, painter: Painter) -> None:
        super().draw(painter)
        self.draw_end_labels(painter)
        for index, button in enumerate(self.buttons()):
            ink = self._draw_card(painter, index, button)
            align: Align = "left" if self.item.type == "choice" else "centre"
            _draw_label(painter, button.label, button.rect.inflate(-16, -2), ink, align)

    def _draw_card(self, painter: Painter, index: int, button: Button) -> tuple[int, ...]:
        """Return the ink that reads on it."""
        is_on = self.answer is not None and self.answer[:2] == self.item.picked(index)[:2]
        painter.box(button.rect, theme.ACCENT if is_on else theme.BUTTON, theme.BUTTON_EDGE, 4)
        return theme.WHITE if is_on else theme.INK


class Pair(Options):
    """Two cards, each with an item's label and a reminder of what it asked."""

    def place(self, painter: Painter, left: float, top: float, width: float) -> None:
        super().place(painter, left, top, width)
        self.area = self.area.move(0, 36).move_to(height=200)

    def draw(self, painter: Painter) -> None:
        line = self.question_area.move_to(height=self.question_area.height + 20)
        painter.paragraph(self._question, line, 24, align="centre", bold=True)
        for index, button in enumerate(self.buttons()):
            ink = self._draw_card(painter, index, button)
            label, _, question = button.label.partition("\n")
            inner = button.rect.inflate(-48, -48)
            painter.text(label, inner.move_to(height=44), 26, ink, "centre", bold=True)
            painter.paragraph(question, inner.move(0, 58).move_to(height=96), 18, ink, "centre")


class Slider(Control):
    """A line with ticks. It has no handle until it is clicked."""

    _dragging = False

    def take(self, given: Input, point: Point) -> None:
        track = self.between_labels()
        if given.kind in ("mouse_down", "mouse_up") and given.button == "left":
            self._dragging = given.kind == "mouse_down" and track.inflate(28, 0).collidepoint(point)
        if self._dragging:
            self.set(self.item.on_slider((point.x - track.left) / track.width))

    def draw(self, painter: Painter) -> None:
        super().draw(painter)
        self.draw_end_labels(painter)
        track, (low, high) = self.between_labels(), self.item.bounds
        painter.fill(track.move_to(height=2, centery=track.centery), theme.SOFT_INK)
        steps = (high - low) / (self.item.step or 1)
        for share in [step / steps for step in range(int(steps) + 1)] if steps <= 25 else (0, 1):
            tall = 26 if share in (0, 0.5, 1) else 14
            centre = track.left + track.width * share, track.centery
            painter.fill(FRect(0, 0, 2, tall).move_to(center=centre), theme.SOFT_INK)
        if self.answer and self.answer.number is not None:
            x = track.left + track.width * (self.answer.number - low) / (high - low)
            painter.sprite((x, track.centery), symbols.dot, theme.ACCENT, 11)


class Entry(Control):
    """A typed number or text."""

    def __init__(self, item: Item, strings: Strings, elapsed_ms: Callable[[], int]) -> None:
        super().__init__(item, strings, elapsed_ms)
        self.field = TextField(MAX_TEXT_ANSWER if item.type == "text" else 18)

    @property
    def is_settled(self) -> bool:
        return self.answer is not None or (self.item.optional and not self.field.text.strip())

    def _box(self) -> FRect:
        return self.area.move_to(width=220) if self.item.type == "number" else self.area

    def take(self, given: Input, point: Point) -> None:
        if given.kind == "mouse_down":
            self.field.focused = self._box().collidepoint(point)
        elif self.field.focused:
            is_line_break = given.is_key(*ENTER) and not self.field.composing
            self.field.edit(given._replace(kind="text", key=" ") if is_line_break else given)
            self.set(self.item.typed(self.field.text))

    def draw(self, painter: Painter) -> None:
        super().draw(painter)
        hint = self.strings("form.optional" if self.item.optional else "form.type_here")
        self.field.draw(painter, self._box(), 18, hint)
        if self.field.text.strip() and self.answer is None:
            low, high = (
                "…" if end is None else f"{end:g}" for end in (self.item.min, self.item.max)
            )
            # A well-formed number that is refused must be out of range.
            is_plain = self.item.model_copy(update={"min": None, "max": None}).typed(
                self.field.text
            )
            key = "form.number_within" if is_plain else "form.number"
            hint = self.strings(key, low=low, high=high)
            painter.text(hint, self.area.move(236, 0).move_to(width=700), _LABEL_SIZE, theme.ALARM)


CONTROLS: dict[str, type[Control]] = {
    "likert": Options, "choice": Options, "pairs": Pair, "slider": Slider, "number": Entry,
    "text": Entry,
}  # fmt: skip
