"""The live estimate of the operator's state. It shows only estimates that were logged."""

from pygame import FRect

from app.common.strings import clock_text
from app.models.estimates import Estimate
from app.ui.panels.base import Panel
from app.ui.toolkit import theme
from app.ui.toolkit.sketch import Colour, shade
from hmm.alphabet import SYMBOLS
from sim.core.view import View

_NEXT_ACTIONS = 4
_UNUSUAL_BITS, _SURPRISING_BITS, _FULL_BITS = 3.0, 6.0, 12.0  # 1 in 8; 1 in 64; the meter's end
_ALERT_SHOWN_MS = 20_000
_FIXED_HEIGHT = 552  # of everything but the rows of states and the ribbon's lanes


class InferencePanel(Panel):
    name = "inference"
    can_be_hidden = True
    text_size = 14
    lane_label_width = 18

    def start_over(self) -> None:
        self._names = self.ui.trial.config.model.state_names
        self._top = 0.0
        self._runs: list[tuple[int, int]] = []  # when each spell in one state began, and the state
        self._estimates_read = 0

    def content(self, view: View) -> object:
        """What the panel shows, apart from what a silence changes, which waits for its turn."""
        return self.ui.trial.estimate.actions_seen, view.search is None

    def draw(self, view: View) -> None:
        self.draw_border()
        estimate = self.ui.trial.estimate
        room = self.rect.height - _FIXED_HEIGHT
        row_height = min(34, max(room * 0.65, room - 80) / len(self._names))
        self._top = self.rect.top + 20
        self._draw_current(estimate, view.now_ms)
        self._draw_states(estimate, row_height)
        height = min(22 * len(self._names), room + 40 - row_height * len(self._names))
        self._heading("inference.ribbon")
        self._draw_ribbon(view, height, self._span_ms(view))
        self._draw_next(estimate, view.now_ms)
        self._draw_surprise(estimate)
        self._draw_footer(view)

    def _span_ms(self, view: View) -> int:
        if self.ui.trial.config.is_open_ended:
            return (view.now_ms // 300_000 + 1) * 300_000
        return view.scenario.duration_ms

    def _draw_footer(self, view: View) -> None:
        height = self.text_size + 6
        footer = FRect(
            self.rect.left + 12, self.rect.bottom - height - 8, self.rect.width - 24, height
        )
        config = self.ui.trial.config
        alerts = self.ui.trial.alerts
        if config.in_study:
            return  # the model's name could give the condition away, and alerts are not for them
        if alerts and view.now_ms - alerts[-1].time_ms < _ALERT_SHOWN_MS:
            text = self.strings(f"alert.{alerts[-1].sign}", seconds=round(alerts[-1].level))
            self.painter.fill(footer.inflate(8, 8), shade(theme.RISK, 0.6), radius=4)
            self.painter.text(text, footer, self.text_size, bold=True)
        else:
            text = self.strings("inference.footer", model=config.model.name)
            if self.can_be_hidden:
                text += f" {self.strings('inference.hide')}"
            self.painter.text(text, footer, 13, theme.SOFT_INK)

    def _row(self, height: float, gap: float = 0) -> FRect:
        row = FRect(self.rect.left + 12, self._top + gap, self.rect.width - 24, height)
        self._top = row.bottom
        return row

    def _heading(self, key: str, **values: int) -> None:
        row = self._row(self.text_size + 10, gap=10)
        self.painter.text(self.strings(key, **values), row, self.text_size, bold=True)

    def _draw_current(self, estimate: Estimate, now_ms: int) -> None:
        painter, card = self.painter, self._row(116, gap=4)
        painter.box(card, theme.PAPER, theme.BORDER, radius=4)
        painter.fill(card.move_to(width=9), theme.state_colour(estimate.state), radius=4)
        line = FRect(card.left + 20, card.top + 6, card.width - 28, 20)
        painter.text(self.strings(f"inference.{estimate.cause}"), line, 14, theme.SOFT_INK)
        name = line.move(0, 22).move_to(height=58)
        painter.paragraph(self._names[estimate.state], name, 21, bold=True)
        percent = round(100 * estimate.probabilities[estimate.state])
        since_ms = self._spells()[-1][0] if self._spells() else now_ms
        seconds = (now_ms - since_ms) // 1000
        confidence = self.strings("inference.confidence", percent=percent, seconds=seconds)
        painter.text(confidence, line.move(0, 83), 14, theme.SOFT_INK)

    def _draw_states(self, estimate: Estimate, height: float) -> None:
        self._heading("inference.states")
        for state, share in enumerate(estimate.probabilities):
            row = self._row(height).inflate(0, -min(3, height / 10))
            colour = theme.state_colour(state)
            badge, size = row.move_to(width=self.text_size + 8), min(self.text_size, height * 0.8)
            self.painter.fill(badge, shade(colour, -0.15))
            self.painter.text(str(state + 1), badge, size, theme.WHITE, "centre", bold=True)
            bar = FRect(badge.right, row.top, row.width - badge.width, row.height)
            self._draw_bar(bar, self._names[state], share, colour, size)

    def _draw_bar(self, bar: FRect, text: str, share: float, colour: Colour, size: float) -> None:
        painter = self.painter
        painter.fill(bar, theme.PAPER)
        if share >= 0.005:
            painter.fill(bar.move_to(width=bar.width * share), shade(colour, 0.58))
        width = 3 * self.text_size
        painter.text(text, FRect(bar.left + 6, bar.top, bar.width - width - 8, bar.height), size)
        figure = FRect(bar.right - width - 4, bar.top, width, bar.height)
        painter.text(f"{share:.0%}", figure, size, align="right", bold=True)

    def _draw_ribbon(self, view: View, height: float, span_ms: int) -> None:
        """Draw the states over time, a lane each, so that it reads without colour."""
        painter, row = self.painter, self._row(height)
        margin = self.lane_label_width + 4
        chart = FRect(row.left + margin, row.top, row.width - margin, row.height)
        lane, size = chart.height / len(self._names), self.text_size * 0.85
        painter.fill(chart, theme.PAPER)
        for state in range(0, len(self._names), 1 if lane >= 11 else 5):
            label = FRect(row.left, chart.top + state * lane, self.lane_label_width, lane)
            painter.text(
                self._lane_label(state), label, min(size, max(12, lane)), theme.SOFT_INK, "right"
            )
        runs = self._spells()
        ends = [*(start for start, _ in runs[1:]), view.now_ms]
        for (start_ms, state), end_ms in zip(runs, ends, strict=False):
            left = chart.left + chart.width * start_ms / span_ms
            width = chart.width * (end_ms - start_ms) / span_ms
            painter.fill(
                FRect(left, chart.top + state * lane, width, lane), theme.state_colour(state)
            )
        now = FRect(chart.left + chart.width * view.now_ms / span_ms, chart.top, 1, chart.height)
        painter.fill(now, theme.INK)
        painter.frame(chart, theme.BORDER)
        axis = self._row(1.5 * size).move_to(left=chart.left, width=chart.width)
        painter.text(clock_text(0), axis, size, theme.SOFT_INK)
        painter.text(clock_text(span_ms), axis, size, theme.SOFT_INK, "right")

    def _lane_label(self, state: int) -> str:
        return str(state + 1)

    def _spells(self) -> list[tuple[int, int]]:
        estimates = self.ui.trial.estimates
        for estimate in estimates[self._estimates_read :]:
            if self._runs and self._runs[-1][0] == estimate.time_ms:
                self._runs.pop()  # replaced within the same instant, so never on screen
            if not self._runs or self._runs[-1][1] != estimate.state:
                self._runs.append((estimate.time_ms, estimate.state))
        self._estimates_read = len(estimates)
        return self._runs

    def _draw_next(self, estimate: Estimate, now_ms: int) -> None:
        self._heading("inference.next")
        if estimate.due_s and self.ui.trial.running:
            passed_s = (now_ms - estimate.time_ms) / 1000
            low, due, high = (round(max(0, seconds - passed_s)) for seconds in estimate.due_s)
            text = self.strings("inference.due", seconds=due, low=low, high=high)
            self.painter.text(text, self._row(22), 14, theme.SOFT_INK)
        self._draw_actions(estimate, _NEXT_ACTIONS)

    def _draw_actions(
        self, estimate: Estimate, count: int, height: float = 29, size: float = 14
    ) -> None:
        """Draw a bar for each of the likeliest next actions."""
        ranked = sorted(zip(estimate.forecast, SYMBOLS, strict=True), reverse=True)
        for share, symbol in ranked[:count]:
            bar = self._row(height).inflate(0, -height // 10)
            self._draw_bar(bar, self.strings.action(symbol), share, theme.BUTTON_EDGE, size)

    def _draw_surprise(self, estimate: Estimate) -> None:
        self._heading("inference.surprise")
        painter, strings, bits = self.painter, self.strings, estimate.surprise_bits
        if estimate.last_action is None or bits is None:
            painter.text(strings("inference.no_action"), self._row(22), 14, theme.SOFT_INK)
            return
        painter.text(strings.action(estimate.last_action.symbol), self._row(22), 14)
        verdict, colour = "expected", theme.BUTTON_EDGE
        if bits >= _UNUSUAL_BITS:
            verdict, colour = "surprising" if bits >= _SURPRISING_BITS else "unusual", theme.RISK
        meter = self._row(26, gap=2)
        painter.fill(meter, theme.PAPER)
        painter.fill(
            meter.move_to(width=meter.width * min(1, bits / _FULL_BITS)), shade(colour, 0.5)
        )
        text = strings(
            "inference.bits", verdict=strings(f"inference.{verdict}"), bits=f"{bits:.1f}"
        )
        painter.text(text, meter.inflate(-12, 0), 14, bold=True)
