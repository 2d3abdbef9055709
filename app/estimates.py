"""The live estimate of the operator's state, as the inference panel shows it."""

from math import log2
from typing import Literal, NamedTuple

from app.models import OperatorModel
from hmm.grammar import SYMBOL_INDEX, Action, ActionReader
from hmm.inference.filter import OnlineFilter
from sim.core import events as ev

Cause = Literal["start", "action", "search_ended"]


class Estimate(NamedTuple):
    time_ms: int
    cause: Cause
    actions_seen: int
    state: int  # the likeliest
    probabilities: list[float]  # per state
    forecast: list[float]  # per symbol, for the next action
    last_action: Action | None
    surprise_bits: float | None  # of the last action

    @property
    def action_index(self) -> int | None:
        """The action that led to this estimate, if one did."""
        return self.actions_seen - 1 if self.cause == "action" else None


class Estimator:
    def __init__(self, model: OperatorModel) -> None:
        self._filter = OnlineFilter(model.hmm)
        self._reader = ActionReader()
        self._actions_seen = 0
        self._last_action: Action | None = None
        self._surprise_bits: float | None = None

    def read(self, timed: ev.TimedEvent) -> Estimate | None:
        """The new estimate that an event leads to, if any."""
        if action := self._reader.read(timed):
            self._surprise_bits = max(0.0, -log2(self._filter.observe(SYMBOL_INDEX[action.symbol])))
            self._last_action = action
            self._actions_seen += 1
            return self.estimate(timed.time_ms, "action")
        if isinstance(timed.event, ev.MissionStarted):
            return self.estimate(timed.time_ms, "start")
        if isinstance(timed.event, ev.SearchAnswered):
            return self.estimate(timed.time_ms, "search_ended")
        return None

    def estimate(self, time_ms: int, cause: Cause) -> Estimate:
        # Once a visual task is over, the state that began it is stale: look one step ahead.
        belief = self._filter.filtered if cause == "action" else self._filter.predicted
        return Estimate(
            time_ms,
            cause,
            self._actions_seen,
            int(belief.argmax()),
            belief.tolist(),
            self._filter.forecast().tolist(),
            self._last_action,
            self._surprise_bits,
        )
