"""Overlays hide the whole mission: a freeze's questions, an interrupting task, and a pause."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from pygame import FRect

from app.ui.panels import symbols
from app.ui.panels.base import UiContext
from app.ui.panels.layout import MAP_AREA, cell_at, on_screen
from app.ui.toolkit import theme
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.text_field import TextField
from app.ui.toolkit.widgets import ENTER, Button, Focus, button_for
from sim.core.commands import Answer, AnswerSum
from sim.core.events import Question
from sim.core.geometry import Point
from sim.core.probes import LARGEST_SUM
from sim.core.questions import NONE, choices

_SETTLE_MS = 400  # a click that was meant for the mission, or a double click, is no answer


class Overlay:
    reason: str
    holds_clock = True

    def __init__(self, ui: UiContext) -> None:
        self.ui, self.strings = ui, ui.strings
        self.focus = Focus()

    def buttons(self) -> list[Button]:
        raise NotImplementedError

    def handle(self, given: Input) -> None:
        if self.focus.take(given, self.buttons()):
            return
        if button := button_for(self.buttons(), given, self.ui.pointer):
            button.press()

    def draw(self) -> None:
        for button in self.buttons():
            button.draw(self.ui.painter, self.ui.pointer)
        self.focus.draw(self.ui.painter, self.buttons())

    def shown(self, shown_ns: int) -> None:
        """Note that a frame with this overlay went to the display."""

    def skip(self, length_ns: int) -> None:
        """Leave out of any timing a while in which the program could not run."""

    def column(self, top: float, height: float) -> FRect:
        return FRect(0, top, 900, height).move_to(centerx=self.ui.layout.size[0] / 2)


class Freeze(Overlay):
    """One question. Nothing is chosen beforehand, and a choice can be changed until Next."""

    reason = "freeze"

    def __init__(self, ui: UiContext, question: Question) -> None:
        super().__init__(ui)
        self.question, self._chosen = question, ""
        self._shown_ns: int | None = None
        self._took_ms = 0
        self._on_map = question.topic == "position_of"

    def shown(self, shown_ns: int) -> None:
        self._shown_ns = shown_ns if self._shown_ns is None else self._shown_ns

    def skip(self, length_ns: int) -> None:
        self._shown_ns = self._shown_ns and self._shown_ns + length_ns

    def buttons(self) -> list[Button]:
        area = FRect(120, 420, 220, 52) if self._on_map else self.column(720, 52).inflate(-680, 0)
        label, is_chosen = self.strings("form.next"), bool(self._chosen)
        buttons = [Button("next", area, label, self._answer, is_chosen, "main", 19, ENTER)]
        own = self.question.choices
        options = own or (
            () if self._on_map else choices(self.ui.trial.view, self.question.topic or "")
        )
        across = 7 if max(map(len, own), default=0) < 5 else 3
        pitch = 910 / across
        for index, option in enumerate(options):
            row, column = divmod(index, across)
            in_row = min(across, len(options) - across * row)
            area = self.column(360 + 80 * row, 68).move_to(width=pitch - 10)
            area.left += pitch * (column + (across - in_row) / 2)
            label = self.strings("probe.none") if option == NONE and not own else option
            button = Button(f"option:{option}", area, label, partial(self._choose, option), size=24)
            buttons.append(button._replace(look="main") if option == self._chosen else button)
        return buttons

    def handle(self, given: Input) -> None:
        if self._shown_ns is None or given.clock_ns - self._shown_ns < _SETTLE_MS * 10**6:
            return
        before, point = self._chosen, self.ui.pointer
        if self._on_map and given.kind == "mouse_down" and MAP_AREA.collidepoint(point):
            self._choose("{:g},{:g}".format(*cell_at(point)))
        super().handle(given)
        if self._chosen != before:
            self._took_ms = (given.clock_ns - self._shown_ns) // 10**6

    def _choose(self, option: str) -> None:
        self._chosen = option

    def _answer(self) -> None:
        self.ui.trial.submit(Answer(self.question.number, self._chosen, self._took_ms))

    def draw(self) -> None:
        painter = self.ui.painter
        area = FRect(30, 120, 400, 280) if self._on_map else self.column(150, 190)
        lead = area.move(0, -30).move_to(height=78)
        painter.paragraph(self.strings("probe.frozen"), lead, 19, theme.SOFT_INK, "centre")
        text = self.strings.question(self.question)
        painter.paragraph(
            text, area.move(0, 50).move_to(height=area.height - 50), 28, align="centre", bold=True
        )
        if self._on_map:
            self._draw_empty_map()
        super().draw()

    def _draw_empty_map(self) -> None:
        painter, terrain = self.ui.painter, self.ui.trial.config.scenario.map
        painter.box(MAP_AREA, theme.PAPER, theme.BUTTON_EDGE)
        for start, end in pairwise(map(on_screen, terrain.shore)):
            painter.line(start, end, theme.BUTTON_EDGE, 3)
        for key, x in (("probe.land", MAP_AREA.left + 12), ("probe.sea", MAP_AREA.right - 212)):
            label = FRect(x, MAP_AREA.top + 8, 200, 30)
            painter.text(
                self.strings(key), label, 19, theme.SOFT_INK, "left" if "land" in key else "right"
            )
        if self._chosen:
            place = Point(*map(float, self._chosen.split(",")))
            painter.sprite(on_screen(place), symbols.dot, theme.ACCENT, 10)


class Sums(Overlay):
    """The interrupting task, behind which the mission runs on."""

    reason, holds_clock = "interruption", False

    def __init__(self, ui: UiContext) -> None:
        super().__init__(ui)
        self._shown_ns: int | None = None

    def shown(self, shown_ns: int) -> None:
        self._shown_ns = shown_ns if self._shown_ns is None else self._shown_ns

    def buttons(self) -> list[Button]:
        row = self.column(540, 76).move_to(width=92)
        return [
            Button(
                f"sum:{total}",
                row.move(101 * (total - 1), 0),
                str(total),
                partial(self.ui.trial.submit, AnswerSum(total)),
                size=28,
                keys=(str(total),),
            )
            for total in range(1, LARGEST_SUM + 1)
        ]

    def handle(self, given: Input) -> None:
        if self._shown_ns is not None and given.clock_ns - self._shown_ns >= _SETTLE_MS * 10**6:
            super().handle(given)

    def draw(self) -> None:
        painter, task = self.ui.painter, self.ui.trial.view.interruption
        assert task
        lead = self.strings("interruption.lead")
        painter.paragraph(lead, self.column(230, 80), 21, theme.SOFT_INK, "centre")
        text = "{} + {} = ?".format(*task.terms)
        painter.text(text, self.column(360, 110), 72, align="centre", bold=True)
        super().draw()


class Pause(Overlay):
    """The experimenter's pause. `decide` gets resume, end_trial or stop_session, and the note."""

    reason = "pause"

    def __init__(
        self,
        ui: UiContext,
        decide: Callable[[str, str], None],
        in_study: bool,
        troubles: Callable[[], dict[str, str]],
        is_recorded: bool,
    ) -> None:
        super().__init__(ui)
        self._troubles, self._body = troubles, "pause.body" if is_recorded else "pause.unrecorded"
        self._decide, self._note = decide, TextField(500, focused=True)
        self._choices = ("resume", "end_trial", "stop_session")[: 3 if in_study else 2]

    def buttons(self) -> list[Button]:
        row, width = self.column(540, 56), 912 / len(self._choices)
        buttons = []
        for index, choice in enumerate(self._choices):
            area = row.move(width * index, 0).move_to(width=width - 12)
            decide = partial(self._decide, choice, self._note.text.strip())
            buttons.append(Button(choice, area, self.strings(f"pause.{choice}"), decide, size=19))
        return [buttons[0]._replace(look="main", keys=ENTER), *buttons[1:]]

    def handle(self, given: Input) -> None:
        self._note.point(given, self.ui.pointer)
        if not self.focus.name:
            self._note.edit(given)
        super().handle(given)

    def draw(self) -> None:
        painter, strings = self.ui.painter, self.strings
        painter.text(strings("pause.title"), self.column(250, 50), 34, bold=True)
        painter.paragraph(strings(self._body), self.column(320, 100), 19)
        painter.text(strings("pause.note"), self.column(425, 30), 17, theme.SOFT_INK)
        self._note.draw(painter, self.column(460, 44), 19)
        lost = "\n".join(f"{device}: {cause}" for device, cause in self._troubles().items())
        painter.paragraph(lost, self.column(630, 200), 19, theme.ALARM, bold=True)
        super().draw()
