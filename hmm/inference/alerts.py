"""Signs that the operator has departed from what is expected, and the levels that raise alerts.

Surprise is judged by which vehicle was handled and whether it was only selected, never by the
gesture, so tabs and buttons are no stranger than the map.
"""

from collections.abc import Mapping, Sequence
from math import inf, log2
from typing import Literal, NamedTuple, get_args

import numpy as np

from hmm.inference.forecast import Forecast
from hmm.model import Array
from hmm.trace import NO_VEHICLE, OPEN_MENU, Step

Sign = Literal["erratic", "fixation", "overdue", "stuck"]
SIGNS: tuple[Sign, ...] = get_args(Sign)
DEFAULT_FALSE_ALARMS = 0.1  # the share of ordinary trials with any alert

_AIMLESS_SELECTING = 0.9  # the share of selections among clicks made at random
_MOST_BITS = 4.0  # that one action can add, so that an alert takes several
_LEAST_THRESHOLD = 2 * _MOST_BITS  # in bits or seconds, for a sign that the trials never showed
# Of the false alarms, for each sign but `overdue`. That gets the rest, because ordinary trials
# hold long silences, and a smaller share would make it very slow.
_LESSER_SHARE = 0.15


class Alert(NamedTuple):
    time_ms: int
    sign: Sign
    level: float  # bits for surprise; seconds for silence


class AlertDetector:
    """Watches the four signs, and raises an alert when one passes its threshold.

    `erratic` and `fixation` are cumulative sums of how much better random clicking, or staying
    on one vehicle, explains the actions than the model does. `overdue` is silence while a vehicle
    waits, and `stuck` is silence within a visual task.
    """

    def __init__(self, thresholds: Mapping[Sign, float]) -> None:
        self._thresholds = thresholds
        self.peaks = dict.fromkeys(SIGNS, 0.0)
        self._bits: dict[Sign, float] = {"erratic": 0.0, "fixation": 0.0}
        self._silence: tuple[Sign, int] | None = None  # and when it began
        self._reported = False

    def see(self, step: Step, forecast: Forecast) -> list[Alert]:
        if step.assisted or step.turns:
            self._bits["fixation"] = 0.0
        if step.assisted or step.row == NO_VEHICLE:
            return []
        shares = forecast.by_vehicle(step.before.kinds)[step.row].tolist()
        selects, operates = sum(shares[:2]), sum(shares[2:])
        at_random, expected = _AIMLESS_SELECTING, selects
        if step.gesture > OPEN_MENU:
            # A button or a drag needs no selection, so going straight to work is no surprise.
            at_random, expected = 1 - _AIMLESS_SELECTING, operates + selects * step.turns
        gains: dict[Sign, float] = {
            "erratic": log2(at_random / len(step.before.kinds) / expected),
            "fixation": 0.0 if step.turns else -log2(selects + operates),
        }
        alerts = []
        for sign, gain in gains.items():
            level = self._bits[sign] = max(0.0, self._bits[sign] + min(gain, _MOST_BITS))
            self.peaks[sign] = max(self.peaks[sign], level)
            if level > self._thresholds.get(sign, inf):
                alerts.append(Alert(step.time_ms, sign, level))
                self._bits[sign] = 0.0
        return alerts

    def expect(self, sign: Sign | None, time_ms: int, commanded: bool) -> None:
        """Say which silence would count from now on. Any command sets the clock back to zero."""
        if commanded or sign != (self._silence and self._silence[0]):
            self._silence, self._reported = sign and (sign, time_ms), False

    def wait_until(self, time_ms: int) -> list[Alert]:
        if self._silence is None:
            return []
        sign, since_ms = self._silence
        silent_s, limit_s = (time_ms - since_ms) / 1000, self._thresholds.get(sign, inf)
        self.peaks[sign] = max(self.peaks[sign], silent_s)
        if silent_s <= limit_s or self._reported:
            return []
        self._reported = True
        return [Alert(since_ms + int(limit_s * 1000), sign, limit_s)]


def trials_needed(false_alarms: float) -> int:
    """Count the trials needed to set a rate: a new one beats the highest of n once in n + 1."""
    return int(np.ceil(len(SIGNS) / false_alarms - 1 - 1e-9))


def thresholds_for(peaks: Sequence[Array], false_alarms: float) -> dict[Sign, float]:
    """Set thresholds that hold the rate for each style of work: arrays of (trials, signs)."""
    rates = dict.fromkeys(SIGNS, max(_LESSER_SHARE * false_alarms, 1 / (len(peaks[0]) + 1)))
    rates["overdue"] += max(0, false_alarms - sum(rates.values()))
    thresholds = {}
    for column, (sign, rate) in enumerate(rates.items()):
        by_style = [np.quantile(style[:, column], 1 - rate, method="weibull") for style in peaks]
        thresholds[sign] = round(float(max(_LEAST_THRESHOLD, *by_style)), 2)
    return thresholds
