"""An imported trial's actions over time. It stands in for the map that Java logs lack."""

from pygame import FRect

from app.analysis.recording import Recording
from app.common.strings import clock_text
from app.ui.panels import symbols
from app.ui.panels.base import Panel, UiContext
from app.ui.toolkit import theme
from hmm.alphabet import MODES
from sim.core import events as ev
from sim.core.view import View
from sim.episodes import episodes_of

_WINDOW_MS, _RULE_MS = 90_000, 15_000
_CHART = FRect(120, 90, 1130, 560)
_FEED_LINES = 9
_LETTERS = dict(zip(MODES, "TSMWGE", strict=True))


class ActionLanes(Panel):
    name = "actions"

    def __init__(self, ui: UiContext, recording: Recording) -> None:
        super().__init__(ui)
        self._recording = recording
        facts = [timed.event for timed in recording.all_events]
        self._kinds = {e.vehicle: e.kind for e in facts if isinstance(e, ev.VehicleAdded)}
        self._episodes = episodes_of(recording.all_events, recording.length_ms)

    @property
    def rect(self) -> FRect:
        panels = self.ui.layout.panels
        return panels["camera"].union(panels["map"])

    def content(self, view: View) -> object:
        return view.now_ms

    def draw(self, view: View) -> None:
        painter, strings, now_ms = self.painter, self.strings, view.now_ms
        self.draw_border()
        painter.text(strings("replay.no_map"), FRect(24, 28, 1230, 28), 16, theme.SOFT_INK)
        painter.box(_CHART, theme.PAPER, theme.BORDER)
        rows = {number: index for index, number in enumerate(self._kinds)}
        height = _CHART.height / max(1, len(rows))

        def x(time_ms: int) -> float:
            return _CHART.right - 20 - (_CHART.width - 20) * (now_ms - time_ms) / _WINDOW_MS

        def y(vehicle: int | None) -> float:
            return _CHART.top + height * (rows.get(vehicle or 0, 0) + 0.5)

        for number, kind in self._kinds.items():
            label = FRect(16, y(number) - 12, 96, 24)
            painter.text(f"{strings.kind(kind)} {number}", label, 16, align="right", bold=True)
        for time_ms in range(0, now_ms + 1, _RULE_MS):
            if x(time_ms) >= _CHART.left:
                painter.fill(FRect(x(time_ms), _CHART.top, 1, _CHART.height), theme.BUTTON)
                above = FRect(x(time_ms) - 22, _CHART.top - 22, 44, 20)
                painter.text(clock_text(time_ms), above, 13, theme.SOFT_INK, "centre")
        done = [action for action in self._recording.actions if action.time_ms <= now_ms]
        with painter.within(_CHART.inflate(-2, -2)):
            for episodes, thick, colour in (
                (self._episodes.waits, 8, theme.VEHICLE_WAITING),
                (self._episodes.searches, 22, theme.LANE),
            ):
                for episode in (e for e in episodes if e.vehicle in rows):
                    if episode.from_ms <= now_ms and episode.until_ms > now_ms - _WINDOW_MS:
                        left, right = x(episode.from_ms), x(min(now_ms, episode.until_ms))
                        bar = FRect(left, y(episode.vehicle) - thick / 2, right - left, thick)
                        painter.fill(bar, colour)
            for action in (action for action in done if action.time_ms > now_ms - _WINDOW_MS):
                mode = action.symbol.partition(".")[2]
                is_selection = mode.startswith("select")
                centre = x(action.time_ms), y(action.vehicle) + (-10 if is_selection else 10)
                painter.sprite(
                    centre, symbols.dot, theme.SOFT_INK if is_selection else theme.ACCENT, 10
                )
                square = FRect(0, 0, 20, 20).move_to(center=centre)
                painter.text(_LETTERS[mode], square, 13, theme.WHITE, "centre", bold=True)
        below = FRect(_CHART.left, _CHART.bottom + 6, _CHART.width, 24)
        painter.text(strings("replay.key"), below, 15, theme.SOFT_INK)
        for line, action in enumerate(reversed(done[-_FEED_LINES:])):
            row = FRect(_CHART.left, 706 + 28 * line, 80, 26)
            ink = theme.SOFT_INK if line else theme.INK
            painter.text(clock_text(action.time_ms), row, 17, ink, bold=not line)
            text = strings.action(action.symbol) + (
                f" ({action.vehicle})" if action.vehicle else ""
            )
            painter.text(text, row.move(80, 0).move_to(width=900), 17, ink, bold=not line)
