"""How each kind of questionnaire item looks and takes input. None starts with an answer."""

from collections.abc import Callable

from pygame import FRect

from app.common.strings import Strings
from app.study.items import MAX_TEXT_ANSWER, Item, Response
from app.ui.panels import symbols
from app.ui.toolkit import theme
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.painter import LINE_SPACING, Align, Painter
from app.ui.toolkit.text_field import TextField
from app.ui.toolkit.typesetter import is_right_to_left
from app.ui.toolkit.widgets import Button
from sim.core.geometry import Point

_QUESTION_SIZE, _LABEL_SIZE = 19, 16
_END_WIDTH = 172  # of a label beside a scale


class Control:
    """One item's question, and under it the means to answer.

    It is laid out from the left, and mirrored if its question's script runs from the right.
    """

    def __init__(self, item: Item, strings: Strings, elapsed_ms: Callable[[], int]) -> None:
        self.item, self.strings, self._elapsed_ms = item, strings, elapsed_ms
        self.answer: Response | None = None
        self.question = f"{item.label}: {item.text}" if item.label else item.text
        if item.optional and item.type not in ("text", "number"):  # those say so in their field
            self.question += f" ({strings('form.optional')})"
        self.from_right = is_right_to_left(self.question)
        self.has_focus = False

    @property
    def is_settled(self) -> bool:
        return self.answer is not None or self.item.optional

    @property
    def outline(self) -> FRect:
        return self.question_area.union(self.area)

    def place(
        self, painter: Painter, left: float, top: float, width: float, zoom: float = 1
    ) -> None:
        """Lay it out. A `zoom` under 1 makes its text smaller."""
        self.question_size, self.label_size = zoom * _QUESTION_SIZE, zoom * _LABEL_SIZE
        height = painter.text_height(self.question, width, self.question_size, bold=True)
        self.question_area = FRect(left, top, width, height)
        self.area = FRect(left, self.question_area.bottom + 4, width, 44)
        self.ends: list[tuple[str, FRect, Align]] = []
        self.arrange(painter)

    def arrange(self, painter: Painter) -> None:
        """Lay out the means to answer within `area`, and set its height."""

    def set(self, answer: Response | None) -> None:
        if answer is None or self.answer is None or answer[:2] != self.answer[:2]:
            self.answer = answer and answer._replace(response_ms=self._elapsed_ms())

    def buttons(self) -> list[Button]:
        return []

    def take(self, given: Input, point: Point) -> None:
        """Take any input on the page. Keys are for the control that has the focus."""

    def draw(self, painter: Painter) -> None:
        painter.paragraph(self.question, self.question_area, self.question_size, bold=True)
        for text, area, align in self.ends:
            self.draw_label(painter, text, area, theme.SOFT_INK, align)

    def mirrored(self, rect: FRect) -> FRect:
        return (
            rect.move_to(right=self.area.left + self.area.right - rect.left)
            if self.from_right
            else rect
        )

    def arrow(self, given: Input) -> int:
        """Which way a key moves along the scale: 1, -1, or 0 for any other key."""
        given = given._replace(kind="key_down") if given.kind == "key_held" else given
        onward, back = ("left", "right") if self.from_right else ("right", "left")
        return self.has_focus * (given.is_key(onward, "down") - given.is_key(back, "up"))

    def between_ends(self, painter: Painter, can_flank: bool = True) -> FRect:
        """Place the labels of the scale's ends: beside it if they fit there, or else under it."""
        labels, size, scale = (
            (self.item.low or "", self.item.high or ""),
            self.label_size,
            self.area.copy(),
        )
        if not any(labels):
            return scale.inflate(-24, 0) if can_flank else scale
        flanks = can_flank and all(
            painter.keeps_words(text, _END_WIDTH, size)
            and len(painter.wrap(text, _END_WIDTH, size)) < 3
            for text in labels
        )
        place = scale.move_to(width=_END_WIDTH)
        if not flanks:
            height = max(painter.text_height(text, scale.width / 2 - 20, size) for text in labels)
            place = FRect(scale.left, scale.bottom, scale.width / 2 - 20, height)
            self.area.height += height
        for text, own in zip(labels, (place, place.move_to(right=scale.right)), strict=True):
            shown = self.mirrored(own)
            width = min(shown.width, painter.text_width(text, size) + 4)
            to_the_right = (shown.centerx < scale.centerx) == flanks
            hugging = shown.move_to(width=width, **({"right": shown.right} if to_the_right else {}))
            self.ends.append((text, hugging, "right" if to_the_right else "left"))
        return scale.inflate(-2 * _END_WIDTH - 36, 0) if flanks else scale

    def draw_label(
        self, painter: Painter, text: str, area: FRect, ink: tuple[int, ...], align: Align
    ) -> None:
        """Draw text wrapped, and centred vertically."""
        height = painter.text_height(text, area.width, self.label_size)
        if text:
            painter.paragraph(
                text, area.move_to(height=height, centery=area.centery), self.label_size, ink, align
            )


class Slider(Control):
    """A line with ticks. It has no handle until it is clicked, or a key is pressed."""

    _dragging = False

    def arrange(self, painter: Painter) -> None:
        self.track = self.between_ends(painter)

    def take(self, given: Input, point: Point) -> None:
        track, (low, high) = self.track, self.item.bounds
        if given.kind in ("mouse_down", "mouse_up") and given.button == "left":
            self._dragging = given.kind == "mouse_down" and track.inflate(28, 0).collidepoint(point)
        if self._dragging:
            self.set(self.item.on_slider(self._along((point.x - track.left) / track.width)))
        elif way := self.arrow(given):
            # The first press shows the handle in the middle. A fine scale moves by hundredths.
            step = max((self.item.step or 1) / (high - low), 0.01)
            self.set(self.item.on_slider(0.5 if self._share is None else self._share + way * step))
        elif self.has_focus and given.is_key("home", "end"):
            self.set(self.item.on_slider(given.is_key("end")))

    @property
    def _share(self) -> float | None:
        low, high = self.item.bounds
        number = self.answer and self.answer.number
        return None if number is None else (number - low) / (high - low)

    def _along(self, share: float) -> float:
        return 1 - share if self.from_right else share

    def draw(self, painter: Painter) -> None:
        super().draw(painter)
        track, (low, high) = self.track, self.item.bounds
        painter.fill(track.move_to(height=2, centery=track.centery), theme.SOFT_INK)
        steps = (high - low) / (self.item.step or 1)
        for share in [step / steps for step in range(int(steps) + 1)] if steps <= 25 else (0, 1):
            tall = 26 if share in (0, 0.5, 1) else 14
            centre = track.left + track.width * self._along(share), track.centery
            painter.fill(FRect(0, 0, 2, tall).move_to(center=centre), theme.SOFT_INK)
        if self._share is not None:
            x = track.left + track.width * self._along(self._share)
            painter.sprite((x, track.centery), symbols.dot, theme.ACCENT, 11)


class Entry(Control):
    """A typed number, or a few lines of text."""

    _SIZE, _LINES = 18, 3

    def __init__(self, item: Item, strings: Strings, elapsed_ms: Callable[[], int]) -> None:
        super().__init__(item, strings, elapsed_ms)
        is_text = item.type == "text"
        self.field = TextField(
            MAX_TEXT_ANSWER if is_text else 18, lines=self._LINES if is_text else 1
        )

    @property
    def is_settled(self) -> bool:
        return self.answer is not None or (self.item.optional and not self.field.text.strip())

    def arrange(self, painter: Painter) -> None:
        self.area.height += (self.field.lines - 1) * self._SIZE * LINE_SPACING
        self.box = (
            self.mirrored(self.area.move_to(width=220)) if self.item.type == "number" else self.area
        )

    def take(self, given: Input, point: Point) -> None:
        self.field.point(given, point)
        if self.has_focus:
            self.field.edit(given)
            self.set(self.item.typed(self.field.text))

    def draw(self, painter: Painter) -> None:
        super().draw(painter)
        self.field.focused = self.has_focus
        hint = self.strings("form.optional" if self.item.optional else "form.type_here")
        self.field.draw(painter, self.box, self._SIZE, hint)
        if self.field.text.strip() and self.answer is None:
            low, high = (
                "…" if end is None else f"{end:g}" for end in (self.item.min, self.item.max)
            )
            # A well-formed number that is refused must be out of range.
            unbounded = self.item.model_copy(update={"min": None, "max": None})
            key = "form.number_within" if unbounded.typed(self.field.text) else "form.number"
            beside = self.mirrored(self.area.move(236, 0).move_to(width=700))
            painter.text(self.strings(key, low=low, high=high), beside, _LABEL_SIZE, theme.ALARM)
