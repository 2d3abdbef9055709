"""The inference panels for the back of a room: less of them, and much larger."""

from pygame import FRect

from app.models.estimates import Outlook
from app.ui.panels.inference import InferencePanel
from app.ui.panels.outlook import OutlookPanel, wait_text
from app.ui.toolkit import theme
from app.ui.toolkit.sketch import Colour
from sim.core.view import View

_STATES_HEIGHT, _SPAN_STEP_MS = 270, 60_000
_VEHICLES_SHOWN = 4
_SETTLING_MS = 45_000  # before that, the likeliest way of working rests on a click or two


class LecturePanel(InferencePanel):
    text_size = 30

    def draw(self, view: View) -> None:
        self.draw_border()
        painter, estimate = self.painter, self.ui.trial.estimate
        self._top = self.rect.top + 24
        card = self._row(150)
        painter.box(card, theme.PAPER, theme.BORDER, radius=4)
        painter.fill(card.move_to(width=18), theme.state_colour(estimate.state), radius=4)
        name = FRect(card.left + 34, card.top + 8, card.width - 44, card.height - 16)
        painter.text(self._names[estimate.state], name, 64, bold=True)
        self._draw_states(estimate, min(68, _STATES_HEIGHT / len(self._names)))
        self._heading("inference.ribbon")
        self._draw_ribbon(view, 150, (view.now_ms // _SPAN_STEP_MS + 1) * _SPAN_STEP_MS)
        if estimate.forecast:
            self._heading("inference.next")
            self._draw_actions(estimate, 2, 56, 28)
        self._draw_footer(view)


class OutlookLecturePanel(OutlookPanel):
    text_size = 28

    def draw(self, view: View) -> None:
        self.draw_border()
        estimate, strings = self.ui.trial.estimate, self.strings
        outlook, gives = estimate.outlook, self.ui.trial.config.model.gives
        assert outlook
        self._top = self.rect.top + 22
        if gives("next"):
            self._draw_forecast(outlook, 72)
            self._row(6)
            ranked = list(outlook.turns.items())[:_VEHICLES_SHOWN]
            for number, chance in ranked:
                bar, name = self._row(46).inflate(0, -5), strings("outlook.vehicle", number=number)
                self._draw_bar(bar, name, chance, theme.FORECAST, 28)
            self._row(46 * (_VEHICLES_SHOWN - len(ranked)))
        if gives("wait_s"):
            text = self._longest_wait(outlook)
            self._draw_card("longest_wait", text, "nobody_waits", theme.VEHICLE_WAITING)
        if gives("fix"):
            self._draw_card("highest_risk", self._highest_risk(outlook), "no_threat", theme.RISK)
        if slow := estimate.slow_states:
            name = self.ui.trial.config.model.slow_state_names[slow.index(max(slow))]
            is_known = view.now_ms >= _SETTLING_MS
            self._draw_card("lately", name if is_known else None, "too_early", theme.BUTTON_EDGE)
        if self._names:
            self._draw_activity(estimate)
        self._draw_footer(view)

    def _longest_wait(self, outlook: Outlook) -> str | None:
        if not (wait_s := outlook.wait_s):
            return None
        number = max(wait_s, key=wait_s.__getitem__)
        return self.strings(
            "outlook.more_seconds", number=number, seconds=wait_text(wait_s[number])
        )

    def _highest_risk(self, outlook: Outlook) -> str | None:
        if not (risk := outlook.risk):
            return None
        number = max(risk, key=risk.__getitem__)
        text = self._risk_text(outlook.threats[number])
        return self.strings("outlook.at_risk", number=number, risk=text)

    def _draw_card(self, title: str, text: str | None, otherwise: str, colour: Colour) -> None:
        painter, card = self.painter, self._row(116, gap=12)
        painter.box(card, theme.PAPER, theme.BORDER, radius=4)
        painter.fill(card.move_to(width=17), colour, radius=4)
        line = FRect(card.left + 36, card.top + 8, card.width - 50, 38)
        painter.text(self.strings(f"outlook.{title}"), line, 28, theme.SOFT_INK)
        ink = theme.INK if text else theme.FADED_INK
        shown = text or self.strings(f"outlook.{otherwise}")
        painter.text(shown, line.move_to(top=line.bottom, height=60), 38, ink, bold=bool(text))
