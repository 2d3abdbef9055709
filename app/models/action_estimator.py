"""The estimator of the models that move from action to action: `hmm`, `hsmm` and `context`."""

from collections.abc import Iterable

from app.models.estimates import DUE_LEVELS, Cause, Estimate
from app.models.estimator import Estimator, sign_of_silence
from app.models.operator_model import OperatorModel
from hmm.grammar.steps import StepReader
from hmm.inference.alerts import Alert
from hmm.inference.context import ContextModel
from hmm.inference.forecast import Forecast
from hmm.inference.tracking import ActionModel, tracker
from hmm.model import Array
from hmm.trace import Step
from sim.core import events as ev
from sim.operators.interfaces import OperatorState

_FIRST_BEAT_MS = 1000  # of silence. Later beats are as far apart, or a quarter of the silence.


class ActionEstimator(Estimator):
    def __init__(self, model: OperatorModel, parameters: ActionModel, beats: bool) -> None:
        super().__init__(model, beats)
        self._tracker = tracker(parameters)
        self._reader = StepReader(with_features=isinstance(parameters, ContextModel))
        self._forecast: Forecast | None = None
        self._filtered: Array | None = None
        self._beat_ms: int | None = None
        self._searching = False

    def read(self, events: Iterable[ev.TimedEvent]) -> list[Estimate | Alert]:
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
            self._time_silence(read, sign_of_silence(self._reader))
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
        return self._estimate(0, "start")

    def operator_state(self, now_ms: int) -> OperatorState:
        forecast, last = self._expected(), self._last_action
        states = forecast.states_after((now_ms - last.time_ms) / 1000 if last else 0)
        attention = forecast.by_vehicle(self._reader.situation.kinds).sum(axis=1)
        return OperatorState(
            dict(zip(self._names, states.tolist(), strict=True)),
            dict(zip(self._reader.vehicles, attention.tolist(), strict=True)),
            *self._silence(now_ms, forecast),
        )

    def _expected(self) -> Forecast:
        if self._forecast is None:
            self._forecast = self._tracker.forecast(self._reader.situation)
        return self._forecast

    def _take(self, step: Step) -> list[Estimate | Alert]:
        expected = self._forecast or self._tracker.forecast(step.before)
        alerts = self._count(step, expected)
        self._filtered = self._tracker.observe(step)
        self._forecast = self._tracker.forecast(step.after)
        if self._beats and self._forecast.wait:
            self._beat_ms = step.time_ms + _FIRST_BEAT_MS
        return [self._estimate(step.time_ms, "action"), *alerts]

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
