"""The inference panel of a user's own model. It has whichever parts the model gives."""

from app.ui.panels.outlook import OutlookPanel
from sim.core.view import View

_OF_THE_CARD, _OF_ACTIONS, _OF_STATES, _OF_THE_REST = 150, 220, 100, 96  # fixed heights


class OwnModelPanel(OutlookPanel):
    def draw(self, view: View) -> None:
        self.draw_border()
        estimate, gives = self.ui.trial.estimate, self.ui.trial.config.model.gives
        fixed = (("next", _OF_THE_CARD), ("action", _OF_ACTIONS), ("states", _OF_STATES))
        room = self.rect.height - _OF_THE_REST - sum(own for part, own in fixed if gives(part))
        fleet = list(view.vehicles)
        if not fleet and (own := estimate.outlook):  # a Java log's replay has no world
            fleet = sorted({*own.next, *own.waits, *own.threats})
        rows = (len(fleet) if estimate.outlook else 0) + 1.6 * len(self._names)
        height = min(40, room / max(1, rows))
        self._top = self.rect.top + 20
        if estimate.outlook and gives("next"):
            self._draw_forecast(estimate.outlook, 36)
        if estimate.outlook:
            self._draw_vehicles(estimate.outlook, height, fleet)
        if self._names:
            self._draw_states(estimate, height)
            self._heading("inference.ribbon")
            self._draw_ribbon(view, 0.6 * height * len(self._names), self._span_ms(view))
        if estimate.forecast:
            self._heading("inference.next")
            self._draw_actions(estimate, 3)
            self._draw_surprise(estimate)
        self._draw_footer(view)
