"""The live estimate of the operator's state, as the inference panel shows it, and its alerts."""

from collections.abc import Iterable
from math import log2
from typing import Literal, NamedTuple

from app.models.operator_model import OperatorModel
from hmm.alphabet import SYMBOLS
from hmm.grammar.actions import Action
from hmm.grammar.steps import StepReader
from hmm.inference.alerts import Alert, AlertDetector, Sign
from hmm.inference.context import ContextModel
from hmm.inference.forecast import Forecast
from hmm.inference.tracking import tracker
from hmm.model import Array
from hmm.trace import Step
from sim.core import events as ev
from sim.operators.interfaces import OperatorState

Cause = Literal["start", "action", "searching", "search_ended", "silence"]

DUE_LEVELS = 0.1, 0.5, 0.9
_FIRST_BEAT_MS = 1000  # of silence. Later beats are as far apart, or a quarter of the silence.


class Estimate(NamedTuple):
    time_ms: int
    cause: Cause
    actions_seen: int
    state: int  # the likeliest
    probabilities: list[float]  # per state
    forecast: list[float]  # per symbol, for the next action
    last_action: Action | None
    surprise_bits: float | None  # of the last action
    due_s: list[float] | None = None  # until the next action, at DUE_LEVELS, if the model says

    @property
    def action_index(self) -> int | None:
        """The action that led to this estimate, if one did."""
        return self.actions_seen - 1 if self.cause == "action" else None


class Estimator:
    """Turns events into estimates and alerts, the same however calls cut them or the time up."""

    def __init__(self, model: OperatorModel, beats: bool = True) -> None:
        """Start afresh. Without `beats` it skips estimates in silence, which no alert needs."""
        self._tracker, self._beats = tracker(model.parameters), beats
        self._reader = StepReader(with_features=isinstance(model.parameters, ContextModel))
        self.detector = AlertDetector(model.alerts.thresholds if model.alerts else {})
        self._forecast: Forecast | None = None
        self._filtered: Array | None = None
        self._actions_seen = 0
        self._last_action: Action | None = None
        self._surprise_bits: float | None = None
        self._beat_ms: int | None = None
        self._searching = False
        self._names, self._commanded_ms = model.state_names, 0

    def read(self, events: Iterable[ev.TimedEvent]) -> list[Estimate | Alert]:
        """Take in events, all those of one command at once, and return what they lead to."""
        found: list[Estimate | Alert] = []
        for read in self._reader.read(events):
            found += self.advance(read.time_ms)
            self._searching = self._reader.some_are("searching")
            if isinstance(read, Step):
                found += self._take(read)
            elif isinstance(read.event, ev.MissionStarted):
                found.append(self.opening())
            elif isinstance(read.event, ev.SearchStarted) and read.actor == "assistant":
                found.append(self._follow_into_search(read.time_ms, read.event.vehicle))
            elif isinstance(read.event, ev.SearchAnswered):
                found.append(self._estimate(read.time_ms, "search_ended"))
            elif isinstance(read.event, ev.MissionEnded):
                self._beat_ms = None
                self.detector.expect(None, read.time_ms, commanded=False)
                continue
            commanded = isinstance(read, Step) or read.actor == "operator"
            self._commanded_ms = read.time_ms if commanded else self._commanded_ms
            self.detector.expect(self._silence_sign(), read.time_ms, commanded)
        return found

    def advance(self, to_ms: int) -> list[Estimate | Alert]:
        found: list[Estimate | Alert] = []
        while self._last_action and self._beat_ms is not None and self._beat_ms <= to_ms:
            found += self.detector.wait_until(self._beat_ms)
            found.append(
                self._estimate(self._beat_ms, "searching" if self._searching else "silence")
            )
            silent_ms = self._beat_ms - self._last_action.time_ms
            self._beat_ms += max(_FIRST_BEAT_MS, silent_ms // 4000 * 1000)
        return [*found, *self.detector.wait_until(to_ms)]

    def opening(self) -> Estimate:
        """Give the first estimate. It needs the fleet, so read the opening events first."""
        return self._estimate(0, "start")

    def operator_state(self, now_ms: int) -> OperatorState:
        """Describe the operator for an assistant, which is asked only outside visual tasks."""
        forecast, last = self._expected(), self._last_action
        silent_s = (now_ms - self._commanded_ms) / 1000
        lateness = forecast.wait and 1 - float(forecast.wait.outlasting(silent_s).sum())
        states = forecast.states_after((now_ms - last.time_ms) / 1000 if last else 0)
        attention = forecast.by_vehicle(self._reader.situation.kinds).sum(axis=1)
        return OperatorState(
            dict(zip(self._names, states.tolist(), strict=True)),
            dict(zip(self._reader.vehicles, attention.tolist(), strict=True)),
            silent_s,
            lateness,
        )

    def _expected(self) -> Forecast:
        if self._forecast is None:
            self._forecast = self._tracker.forecast(self._reader.situation)
        return self._forecast

    def _silence_sign(self) -> Sign | None:
        if self._searching:
            return "stuck"
        return "overdue" if self._reader.some_are("waiting") else None

    def _take(self, step: Step) -> list[Estimate | Alert]:
        expected = self._forecast or self._tracker.forecast(step.before)
        self._surprise_bits = max(0.0, -log2(expected.symbols[step.symbol]))
        self._filtered = self._tracker.observe(step)
        self._forecast = self._tracker.forecast(step.after)
        self._last_action = Action(step.time_ms, SYMBOLS[step.symbol], step.vehicle, step.assisted)
        self._actions_seen += 1
        if self._beats and self._forecast.wait:
            self._beat_ms = step.time_ms + _FIRST_BEAT_MS
        return [self._estimate(step.time_ms, "action"), *self.detector.see(step, expected)]

    def _follow_into_search(self, time_ms: int, vehicle: int) -> Estimate:
        """Estimate the state in a search that the assistant opened, which is the person's work."""
        self._expected()
        self._filtered = self._tracker.states_if_engaging(*self._reader.engagement(vehicle))
        return self._estimate(time_ms, "searching")

    def _estimate(self, time_ms: int, cause: Cause) -> Estimate:
        forecast, last = self._expected(), self._last_action
        silent_s = (time_ms - last.time_ms) / 1000 if last else 0
        # Once an action is over, the state behind it is stale, so look ahead to the next. A visual
        # task is the one action that lasts.
        if self._filtered is not None and cause in ("action", "searching"):
            belief = self._filtered
        else:
            belief = forecast.states_after(silent_s)
        shares, due_s = belief.tolist(), None
        if forecast.wait and last:
            due_s = [
                round(at - silent_s, 2) for at in forecast.wait.quantiles(DUE_LEVELS, silent_s)
            ]
        belief_shown = shares.index(max(shares)), shares, forecast.symbols.tolist()
        about_last = last, self._surprise_bits
        return Estimate(time_ms, cause, self._actions_seen, *belief_shown, *about_last, due_s)


class Inferences(NamedTuple):
    estimates: list[Estimate]
    alerts: list[Alert]


def infer(model: OperatorModel, events: Iterable[ev.TimedEvent]) -> Inferences:
    """What a model makes of a whole trial."""
    found = Estimator(model).read(events)
    return Inferences(
        [f for f in found if isinstance(f, Estimate)], [f for f in found if isinstance(f, Alert)]
    )
