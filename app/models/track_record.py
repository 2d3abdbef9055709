"""How the outlook's forecasts have fared in a trial, read from its estimates."""

from collections.abc import Sequence
from typing import NamedTuple

from app.models.estimates import Estimate, Outlook

AT_RISK = 0.5  # damage is likelier than not


class Verdict(NamedTuple):
    vehicle: int
    forecast_ms: int  # since when the forecast had stood
    time_ms: int
    came_true: bool


class TrackRecord:
    def __init__(self) -> None:
        self._start_over()

    def _start_over(self) -> None:
        self.turns: list[Verdict] = []  # at each turn to another vehicle
        self.warnings: list[Verdict] = []  # as a vehicle at risk enters a hazard, or is out of it
        self._warned_ms: dict[int, int] = {}
        self._named: tuple[int | None, int] = None, 0  # the forecast vehicle, and since when
        self._read = 0

    def read(self, estimates: Sequence[Estimate]) -> "TrackRecord":
        """Take a trial's estimates so far. There are fewer once a replay is wound back."""
        if len(estimates) < self._read:
            self._start_over()
        for estimate in estimates[self._read :]:
            if estimate.outlook:
                self._judge_turn(estimate.time_ms, estimate.outlook)
                self._judge_warnings(estimate.time_ms, estimate.outlook)
        self._read = len(estimates)
        return self

    def _judge_turn(self, time_ms: int, outlook: Outlook) -> None:
        if outlook.tally.turns > len(self.turns):
            was_named = outlook.tally.named > sum(turn.came_true for turn in self.turns)
            self.turns.append(Verdict(outlook.in_hand or 0, self._named[1], time_ms, was_named))
        if (named := outlook.forecast_vehicle) != self._named[0]:
            self._named = named, time_ms

    def _judge_warnings(self, time_ms: int, outlook: Outlook) -> None:
        for number, since_ms in list(self._warned_ms.items()):
            threat = outlook.threats.get(number)
            if not (threat and threat.hazard_s):
                self.warnings.append(Verdict(number, since_ms, time_ms, threat is not None))
                del self._warned_ms[number]
        for number, threat in outlook.threats.items():
            if threat.hazard_s and (threat.risk or 0) >= AT_RISK:
                self._warned_ms.setdefault(number, time_ms)
