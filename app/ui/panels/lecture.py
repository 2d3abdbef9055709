"""The inference panel for the back of a room: less of it, and much larger."""

from pygame import FRect

from app.ui.panels.inference import InferencePanel
from app.ui.toolkit import theme
from hmm.alphabet import SYMBOLS
from sim.core.view import View

_STATES_HEIGHT, _SPAN_STEP_MS = 270, 60_000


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
        self._draw_ribbon(view, 150, (view.now_ms // _SPAN_STEP_MS + 1) * _SPAN_STEP_MS)
        self._heading("next")
        for share, symbol in sorted(zip(estimate.forecast, SYMBOLS, strict=True))[:-3:-1]:
            bar = self._row(56).inflate(0, -6)
            self._draw_bar(bar, self.strings.action(symbol), share, theme.BUTTON_EDGE, 28)
        self._draw_footer(view)
