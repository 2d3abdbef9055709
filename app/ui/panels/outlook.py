"""The inference panel of the outlook model: who is next, who will wait, and who is at risk."""

from collections.abc import Iterable

from pygame import FRect

from app.models.estimates import Estimate, ExpectedThreat, Outlook
from app.models.track_record import AT_RISK
from app.ui.panels import symbols
from app.ui.panels.inference import InferencePanel
from app.ui.toolkit import theme
from app.ui.toolkit.sketch import shade
from hmm.outcomes import LONGEST_WAIT_S
from sim.core.view import View

_FIXED_HEIGHT = 492  # of everything but the rows of vehicles, slow states and the ribbon
_COLUMNS = (0, 30), (30, 112), (146, 84), (234, 78)  # left and width: number, next, wait, risk
_PARTS = "next", "wait_s", "fix"  # that the model must give for each
_TURNS_SHOWN = 20


class OutlookPanel(InferencePanel):
    lane_label_width = 106

    def content(self, view: View) -> object:
        outlook = self.ui.trial.estimate.outlook
        return super().content(view), outlook and outlook.forecast_vehicle

    def draw(self, view: View) -> None:
        self.draw_border()
        estimate = self.ui.trial.estimate
        assert estimate.outlook and estimate.slow_states
        fleet, slow = len(estimate.outlook.next), len(estimate.slow_states)
        room = self.rect.height - _FIXED_HEIGHT
        row_height = min(46, room * 0.62 / fleet)
        room -= row_height * fleet
        slow_height = min(34, room * 0.56 / slow)
        self._top = self.rect.top + 20
        self._draw_forecast(estimate.outlook, 36)
        self._draw_vehicles(estimate.outlook, row_height, estimate.outlook.next)
        self._draw_activity(estimate)
        self._draw_ribbon(view, min(150, room - slow_height * slow), self._span_ms(view))
        self._draw_slow_states(estimate.slow_states, slow_height)
        self._draw_next_action(estimate, view.now_ms)
        self._draw_surprise(estimate)
        self._draw_footer(view)

    def _draw_forecast(self, outlook: Outlook, size: float) -> None:
        """Draw the card with the forecast vehicle, and how such forecasts have fared."""
        painter, strings, small = self.painter, self.strings, self.text_size
        card = self._row(1.25 * size + 6 * small + 10, gap=4)
        painter.box(card, theme.PAPER, theme.BORDER, radius=4)
        painter.fill(card.move_to(width=small * 0.6), theme.FORECAST, radius=4)
        line = FRect(card.left + 1.3 * small, card.top + 6, card.width - 1.8 * small, 1.4 * small)
        painter.text(strings("outlook.turns_to"), line, small, theme.SOFT_INK)
        name = line.move_to(top=line.bottom, height=1.25 * size)
        if number := outlook.forecast_vehicle:
            percent = round(100 * outlook.turns[number])
            share = name.move_to(width=0.36 * name.width, right=name.right)
            painter.text(
                strings("outlook.likely", percent=percent), share, 1.15 * small, align="right"
            )
            title = strings("outlook.vehicle", number=number)
            painter.text(
                title, name.move_to(width=0.62 * name.width), size, theme.FORECAST, bold=True
            )
        else:
            painter.text(strings("outlook.no_other"), name, size / 2, theme.SOFT_INK)
        named, turns, by_chance = outlook.tally
        tally = strings("outlook.no_tally")
        if turns:
            tally = strings("outlook.tally", named=named, turns=turns, chance=f"{by_chance:.1f}")
        painter.paragraph(tally, line.move_to(top=name.bottom, height=2.9 * small), small)
        step, middle = line.width / _TURNS_SHOWN, card.bottom - 0.95 * small
        for index, turn in enumerate(self.ui.track_record.turns[-_TURNS_SHOWN:]):
            centre = line.left + (index + 0.5) * step, middle
            if turn.came_true:
                painter.sprite(centre, symbols.dot, theme.FORESEEN, 0.38 * step)
            else:
                painter.sprite(centre, symbols.cross, 0.22 * step, theme.FADED_INK)

    def _draw_vehicles(self, outlook: Outlook, height: float, fleet: Iterable[int]) -> None:
        painter, strings, turns = self.painter, self.strings, outlook.turns
        heads = _cells(self._row(22, gap=8))[1:]
        last = "risk" if self.ui.trial.view.vehicles else "fix"  # a Java log has no hazards
        gives = self.ui.trial.config.model.gives
        for cell, key, part in zip(heads, ("next", "wait", last), _PARTS, strict=True):
            if gives(part):
                painter.text(strings(f"outlook.{key}"), cell, 13, align="centre", bold=True)
        for number in fleet:
            badge, bar, wait, risk = _cells(self._row(height).inflate(0, -min(4, height / 9)))
            is_forecast = number == outlook.forecast_vehicle
            painter.fill(badge, theme.FORECAST if is_forecast else theme.SOFT_INK)
            painter.text(str(number), badge, 15, theme.WHITE, "centre", bold=True)
            if number in turns:
                self._draw_bar(bar, "", turns[number], theme.FORECAST, 14)
            elif outlook.next:
                painter.text(strings("outlook.in_hand"), bar, 14, theme.SOFT_INK, "centre")
            for cell, part in zip((wait, risk), _PARTS[1:], strict=True):
                if gives(part):
                    painter.fill(cell, shade(theme.BACKGROUND, 0.55))
            if expected := outlook.waits.get(number):
                painter.fill(wait, shade(theme.VEHICLE_WAITING, 0.6))
                low, seconds, high = map(wait_text, expected)
                text = strings("outlook.seconds", seconds=seconds)
                if height < 36 or low == high:
                    painter.text(text, wait, 14, align="centre", bold=True)
                else:
                    half = wait.inflate(0, -4).move_to(height=wait.height / 2 - 2)
                    painter.text(text, half, 15, align="centre", bold=True)
                    text = strings("outlook.interval", low=low, high=high)
                    painter.text(text, half.move(0, half.height), 12, align="centre")
            if threat := outlook.threats.get(number):
                is_high = (threat.risk or 0) >= AT_RISK
                painter.fill(risk, theme.RISK if is_high else shade(theme.RISK, 0.75))
                ink = theme.WHITE if is_high else theme.INK
                painter.text(self._risk_text(threat), risk, 14, ink, "centre", bold=True)

    def _risk_text(self, threat: ExpectedThreat) -> str:
        if threat.hazard_s == 0:
            return self.strings("outlook.in_hazard")
        chance = threat.fix if threat.risk is None else threat.risk
        return f"{chance:.0%}" if chance >= 0.005 else "< 1%"

    def _draw_activity(self, estimate: Estimate) -> None:
        row = self._row(self.text_size + 14, gap=12).inflate(0, -4)
        self.painter.fill(row, shade(theme.state_colour(estimate.state), 0.7), radius=3)
        text = self.strings("outlook.doing", activity=self._names[estimate.state])
        self.painter.text(text, row.inflate(-12, 0), self.text_size + 1, bold=True)

    def _lane_label(self, state: int) -> str:
        return self._names[state]

    def _draw_slow_states(self, chances: list[float], height: float) -> None:
        self._heading("outlook.lately")
        size = min(self.text_size, 0.75 * height)
        for name, chance in zip(self.ui.trial.config.model.slow_state_names, chances, strict=True):
            bar = self._row(height).inflate(0, -min(3, height / 10))
            self._draw_bar(bar, name, chance, theme.BUTTON_EDGE, size)

    def _draw_next_action(self, estimate: Estimate, now_ms: int) -> None:
        assert estimate.due_s
        seconds = round(max(0, estimate.due_s[1] - (now_ms - estimate.time_ms) / 1000))
        self._heading("outlook.next_action", seconds=seconds)
        self._draw_actions(estimate, 2, 27)


def wait_text(seconds: float) -> str:
    """Give a wait in whole seconds, as far as the model was tested."""
    return f"{seconds:.0f}" if seconds <= LONGEST_WAIT_S else f"{LONGEST_WAIT_S:.0f}+"


def _cells(row: FRect) -> list[FRect]:
    return [FRect(row.left + left, row.top, width, row.height) for left, width in _COLUMNS]
