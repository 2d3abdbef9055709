"""The words at the foot of the map: warnings, hints and the assistant's reason."""

from math import ceil
from typing import NamedTuple

from pygame import FRect

from app.ui.panels.base import UiContext
from app.ui.panels.layout import MAP_AREA, STATUS_STRIP
from app.ui.panels.map_gestures import MapGestures
from app.ui.toolkit import theme
from app.ui.toolkit.widgets import Button
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.view import View

_WARNING_STRIP = FRect(MAP_AREA.left, MAP_AREA.bottom - 35, MAP_AREA.width, 35)
_DISMISS = FRect(STATUS_STRIP.right - 111, STATUS_STRIP.top + 3, 108, STATUS_STRIP.height - 6)
_ACCEPT = FRect(_DISMISS.left - 132, _DISMISS.top, 128, _DISMISS.height)
_RULES = ("engage", "designate", "assign", "reassign", "swap", "regroup", "detour", "practise")
_WARNING_MS, _RESERVED_WARNING_MS = 5000, 10_000


class Warned(NamedTuple):
    text: str
    until_ms: int


class MapStatus:
    def __init__(self, ui: UiContext, gestures: MapGestures) -> None:
        self._ui, self._gestures, self._strings = ui, gestures, ui.strings
        self.warning: Warned | None = None

    def warns_of(self, event: ev.Event) -> bool:
        return isinstance(event, ev.CommandRefused) and f"warning.{event.reason}" in self._strings

    def notice(self, timed: ev.TimedEvent) -> None:
        event = timed.event
        if isinstance(event, ev.CommandRefused) and self.warns_of(event):
            text = self._strings(
                f"warning.{event.reason}", target=event.target, vehicle=event.vehicle
            )
            lasts_ms = _RESERVED_WARNING_MS if event.reason == "target_reserved" else _WARNING_MS
            self.warning = Warned(text, timed.time_ms + lasts_ms)

    def buttons(self, view: View) -> list[Button]:
        if not view.suggestion:
            return []
        number, strings = view.suggestion.number, self._strings

        def accept() -> None:
            self._gestures.cancel()
            self._ui.trial.submit(cmd.AcceptSuggestion(number))

        def dismiss() -> None:
            self._ui.trial.submit(cmd.DropSuggestion(number, "dismissed"))

        if view.suggestion.level == "manual":
            return [Button("dismiss", _DISMISS, strings("advice.dismiss"), dismiss, keys=("x",))]
        yes, no = strings("advice.accept"), strings("advice.dismiss")
        if acts_ms := view.suggestion.acts_ms:
            seconds = max(0, ceil((acts_ms - view.now_ms) / 1000))
            yes, no = strings("advice.acting_in", seconds=seconds), strings("advice.veto")
        return [
            Button("accept", _ACCEPT, yes, accept, look="main", keys=("space",)),
            Button("dismiss", _DISMISS, no, dismiss, keys=("x",)),
        ]

    def draw(self, view: View) -> None:
        painter, strings = self._ui.painter, self._strings
        if self.warning and view.running and view.now_ms < self.warning.until_ms:
            seconds = ceil((self.warning.until_ms - view.now_ms) / 1000)
            text = strings("warning.countdown", warning=self.warning.text, seconds=seconds)
            painter.veil(_WARNING_STRIP, (0, 0, 0, 150))
            painter.text(
                text, _WARNING_STRIP.inflate(-20, 0), 20, theme.WARNING, "centre", italic=True
            )

        painter.fill(STATUS_STRIP, theme.STRIP)
        line, gesture = STATUS_STRIP.inflate(-20, 0), self._gestures.current
        if view.suggestion:
            line.width = _ACCEPT.left - line.left - 8
        if gesture and gesture.is_placing:
            hint = strings(f"status.{gesture.edit}", vehicle=gesture.vehicle)
            painter.text(hint, line, 15, theme.WHITE)
        elif view.suggestion:
            advice = view.suggestion.advice
            reason = advice.rule  # a user's own assistant can give its reason in words
            if reason in _RULES:
                reason = strings(f"advice.{reason}", vehicle=advice.vehicle, target=advice.target)
            if painter.text_width(reason, 12, bold=True) <= line.width:
                painter.text(reason, line, 15, theme.ADVICE, bold=True)
            else:  # a long translation takes two lines
                painter.paragraph(reason, line, 12, theme.ADVICE)
        elif view.search and view.running:
            painter.text(strings("status.searching"), line, 15, theme.WHITE)
        self._draw_banner()

    def _draw_banner(self) -> None:
        config, painter = self._ui.trial.config, self._ui.painter
        shown, mode = self._ui.presentation, "synthetic" if config.operator else config.rehearsal
        score = self._strings("status.score", score=self._ui.trial.view.score)
        parts = (
            mode and self._strings(f"status.{mode}"),
            shown.caption,
            shown.show_running_score and score,
        )
        if text := "   ".join(part for part in parts if part):
            width = min(500, painter.text_width(text, 15, bold=True) + 28)
            banner = FRect(MAP_AREA.right - width - 10, MAP_AREA.top + 10, width, 28)
            painter.veil(banner, (0, 0, 0, 140))
            painter.text(text, banner, 15, theme.WHITE, "centre", bold=True)
