"""The message board and its entry field."""

from itertools import chain

from pygame import FRect

from app.ui.panels.base import Panel
from app.ui.toolkit import theme
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.text_field import TextField
from app.ui.toolkit.widgets import ENTER, Button
from sim.core import events as ev
from sim.core.commands import Advice, SendMessage
from sim.core.geometry import Point
from sim.core.kinds import family
from sim.core.view import View

_PAGE = FRect(12, 388, 430, 59)
_ENTRY = FRect(66, 450, 296, 25)
_SEND = FRect(366, 450, 76, 25)
_SCROLL_UP = FRect(_PAGE.right - 18, _PAGE.top, 18, _PAGE.height / 2)
_SCROLL_DOWN = _SCROLL_UP.move(0, _PAGE.height / 2)
_LINES, _LINE_HEIGHT, _SIZE, _TIME_WIDTH = 3, 18.5, 13.5, 66
_TEXT_WIDTH = _PAGE.width - _TIME_WIDTH - 26


class BoardPanel(Panel):
    name = "board"

    def start_over(self) -> None:
        self.entry = TextField(limit=200)
        self.messages: list[tuple[str, str]] = []  # wall-clock time and text
        self._asked: tuple[str, str] | None = None
        self._lines_back = 0
        self._advice: Advice | None = None  # the last that was shown
        self._mustered: tuple[tuple[int, str], list[int]] = (0, ""), []
        self._roll_call_at = 0  # its message's place

    def notice(self, timed: ev.TimedEvent) -> None:
        self.entry.focused &= not isinstance(timed.event, ev.MissionEnded)
        if isinstance(timed.event, ev.SuggestionShown):
            self._advice = timed.event.advice
        if text := self._message(timed):
            self.messages.append((self.ui.time_of_day(timed.time_ms), text))
            self._lines_back = 0
            if isinstance(timed.event, ev.QuestionAsked):
                self._asked = self.messages[-1]

    def _message(self, timed: ev.TimedEvent) -> str | None:
        strings, vehicles = self.strings, self.ui.trial.view.vehicles
        match timed.event:
            case ev.MissionStarted():
                return strings("board.started")
            case ev.VehicleLeft(vehicle) if timed.time_ms:
                return self._roll_call("board.left", vehicle, timed.time_ms)
            case ev.VehicleLeft():
                return None
            case ev.VehicleReturned(vehicle):
                return self._roll_call("board.joined", vehicle, timed.time_ms)
            case ev.AutomationSet(level) if timed.time_ms:
                return strings(f"board.automation_{level}")
            case ev.SuggestionTaken() if timed.actor == "assistant" and self._advice:
                return self._deed(self._advice)
            case ev.VehicleCued(vehicle):
                return strings("board.cued", vehicle=vehicle)
            case ev.GoalSet(vehicle) if self._mustered[0] == (timed.time_ms, "board.joined"):
                return None
            case ev.GoalSet(vehicle) if timed.actor == "system":
                return strings("board.assigned", vehicle=vehicle)
            case ev.VehicleArrived(vehicle, str()) if family(vehicles[vehicle].kind) != "hale":
                return strings("board.arrived", vehicle=vehicle)
            case ev.SceneShown(vehicle, scene):
                return strings("board.prompt", vehicle=vehicle, prompt=strings.prompt(scene))
            case ev.SearchAnswered(vehicle, correct):
                return strings("board.right" if correct else "board.wrong", vehicle=vehicle)
            case ev.TargetAcquired(vehicle):
                return strings("board.acquired", vehicle=vehicle)
            case ev.VehicleDisabled(vehicle):
                return strings("board.disabled", vehicle=vehicle)
            case ev.MessageSent(text):
                return strings("board.operator", text=text)
            case ev.MissionEnded(score=score):
                if not self.ui.presentation.show_final_score:
                    return strings("board.ended")
                return f"{strings('board.ended')} {strings('board.score', score=score)}"
            case ev.QuestionAsked(question) if question.until_ms:
                return strings("probe.chat", question=strings.question(question))
        return None

    def _roll_call(self, key: str, vehicle: int, time_ms: int) -> str:
        """Name in one message all the vehicles that come or go together."""
        occasion, vehicles = self._mustered
        if occasion == (time_ms, key):
            del self.messages[self._roll_call_at]
        self._mustered = (
            (time_ms, key),
            [*(vehicles if occasion == (time_ms, key) else ()), vehicle],
        )
        self._roll_call_at, named = len(self.messages), self._mustered[1]
        if len(named) == 1:
            return self.strings(key, vehicle=vehicle)
        return self.strings(f"{key}_together", vehicles=", ".join(map(str, named)))

    def _deed(self, advice: Advice) -> str:
        key = f"automation.did_{advice.rule}"
        if key not in self.strings:  # a user's own assistant can give its reason in words
            return self.strings("automation.did", vehicle=advice.vehicle, reason=advice.rule)
        return self.strings(key, vehicle=advice.vehicle, target=advice.target)

    def buttons(self, view: View) -> list[Button]:
        return [
            Button("send", _SEND, self.strings("board.send"), self._send, view.running),
            Button("entry", _ENTRY, "", self._focus, view.running, "bare"),
            Button("scroll_up", _SCROLL_UP, "", lambda: self.scroll(view, 1)),
            Button("scroll_down", _SCROLL_DOWN, "", lambda: self.scroll(view, -1)),
        ]

    def type(self, given: Input) -> None:
        if self.entry.composing:
            self.entry.edit(given)
        elif given.is_key(*ENTER):
            self._send()
        elif given.is_key("escape"):
            self.entry.focused = False
        else:
            self.entry.edit(given)

    def scroll(self, view: View, steps: int) -> None:
        wanted = max(0, self._lines_back + steps)
        self._lines_back = max(0, min(wanted, len(self._last_lines(wanted + _LINES)) - _LINES))

    def _focus(self) -> None:
        self.entry.focused = True

    def _send(self) -> None:
        if text := self.entry.text.strip():
            self.ui.trial.submit(SendMessage(text))
        # Letting go of the keyboard gives the mission's own keys back.
        self.entry.text, self.entry.focused = "", False

    def _last_lines(self, count: int) -> list[tuple[str, str]]:
        lines: list[tuple[str, str]] = []
        # An open question keeps the last place, so that it cannot scroll away unread.
        asked = self._asked if self.ui.trial.view.chat else None
        others = (message for message in reversed(self.messages) if message is not asked)
        for time, text in chain([asked] if asked else [], others):
            if len(lines) >= count:
                break
            wrapped = self.painter.wrap(text, _TEXT_WIDTH, _SIZE)
            lines[:0] = [("" if number else time, line) for number, line in enumerate(wrapped)]
        return lines[-count:]

    def content(self, view: View) -> object:
        return (
            len(self.messages),
            self.messages[-1:],
            self._lines_back,
            self.entry.state,
            view.chat,
        )

    def draw(self, view: View) -> None:
        painter = self.painter
        self.draw_border()
        painter.box(_PAGE, theme.PAPER, theme.BUTTON_EDGE)
        for number, (time, text) in enumerate(self._last_lines(self._lines_back + _LINES)[:_LINES]):
            row = FRect(_PAGE.left + 4, _PAGE.top + 2 + number * _LINE_HEIGHT, 62, _LINE_HEIGHT)
            painter.text(time, row, _SIZE, theme.SOFT_INK)
            painter.text(text, row.move(_TIME_WIDTH, 0).move_to(width=_TEXT_WIDTH), _SIZE)
        painter.text(self.strings("board.entry"), FRect(13, 450, 50, 25), 14, bold=True)
        self.entry.draw(painter, _ENTRY, hint=self.strings("probe.reply") if view.chat else "")
        if view.chat:
            painter.frame(_PAGE.union(_ENTRY), theme.ADVICE, 2)
        self.draw_buttons(view)
        for button, way in ((_SCROLL_UP, -1), (_SCROLL_DOWN, 1)):
            x, y = button.center
            for side in (-4, 4):
                painter.line(Point(x + side, y - 2 * way), Point(x, y + 3 * way), theme.INK, 1.5)
