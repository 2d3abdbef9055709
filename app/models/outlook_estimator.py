"""The estimator of the outlook model, which moves on every event and every second."""

from collections.abc import Iterable, Iterator, Sequence
from math import inf, isnan
from typing import cast

from app.models.estimates import (
    DUE_LEVELS,
    Cause,
    Estimate,
    ExpectedThreat,
    ExpectedWait,
    Outlook,
    Tally,
)
from app.models.estimator import Estimator, sign_of_silence
from app.models.operator_model import OperatorModel
from hmm.grammar.moments import MomentReader
from hmm.inference.alerts import Alert, Sign
from hmm.inference.forecast import Forecast
from hmm.inference.gaps import mixture_quantiles
from hmm.inference.outlook import OutlookFilter, OutlookModel, Outlooks, risk_of_damage
from hmm.model import Array
from hmm.moments import Looks, Moment, PointerPath, Stretch
from hmm.trace import Step
from sim.core import events as ev
from sim.core.scenario import HazardSettings
from sim.operators.interfaces import OperatorState

_DECIMALS = 6  # of a chance, as it is stored
Read = Moment | Step | ev.TimedEvent


class MomentEstimator(Estimator):
    """What estimators of an outlook share: the moments, the tally and the risk of a threat."""

    def __init__(self, model: OperatorModel, beats: bool, hazards: HazardSettings | None) -> None:
        super().__init__(model, beats)
        self._reader = MomentReader(hazards)
        self._hazard_count = hazards.count if hazards else 0
        self._move_every_s = hazards.move_every_s if hazards else 0
        self._latest: Estimate | None = None
        self._tally = Tally()

    def _judge(self, moment: Moment) -> None:
        """Count a turn, and whether the forecast just before it had named the vehicle."""
        if not (moment.is_chosen and self._latest and (before := self._latest.outlook)):
            return
        chosen = self._reader.steps.vehicles[moment.in_hand or 0]
        named, turns, by_chance = self._tally
        others = len(before.next) - (before.in_hand is not None)
        if others < 1:  # a lone vehicle leaves nothing to foresee
            return
        is_named = before.forecast_vehicle == chosen
        self._tally = Tally(named + is_named, turns + 1, round(by_chance + 1 / others, 4))

    def _threat(self, fix: float, hazard_s: float) -> ExpectedThreat:
        if hazard_s == inf:
            return ExpectedThreat(round(fix, _DECIMALS), None, None)
        # One hazard, drawn at random, moves at a time.
        risk = risk_of_damage(fix, hazard_s, self._hazard_count * self._move_every_s or inf)
        return ExpectedThreat(round(fix, _DECIMALS), hazard_s, round(risk, _DECIMALS))


class OutlookEstimator(MomentEstimator):
    """Works out all the moments of one call together, which is many times quicker."""

    def __init__(
        self,
        model: OperatorModel,
        parameters: OutlookModel,
        beats: bool,
        hazards: HazardSettings | None,
        pointer: PointerPath | None,
        looks: Looks | None,
    ) -> None:
        super().__init__(model, beats, hazards)
        self._model, self._filter = parameters, OutlookFilter(parameters)
        self._pointer = pointer if parameters.reads_pointer else None
        self._looks = looks if parameters.reads_gaze else None
        self._expected: Forecast | None = None  # as it stood after the last action

    def read(self, events: Iterable[ev.TimedEvent]) -> list[Estimate | Alert]:
        return self._take(self._reader.read(events))

    def advance(self, to_ms: int) -> list[Estimate | Alert]:
        return [*self._take(self._reader.advance(to_ms)), *self.detector.wait_until(to_ms)]

    def opening(self) -> Estimate:
        moment = self._reader.opening()
        outlooks = OutlookFilter(self._model).follow(Stretch.of([moment]))
        symbols = outlooks.symbols(self._reader.steps.situation.kinds)
        return next(self._estimates([moment], outlooks, symbols))

    def operator_state(self, now_ms: int) -> OperatorState:
        assert self._latest and self._latest.outlook and self._expected
        outlook = self._latest.outlook
        return OperatorState(
            dict(zip(self._names, self._latest.probabilities, strict=True)),
            dict(outlook.next),
            *self._silence(now_ms, self._expected),
            slow_states=dict(
                zip(self._model.slow_names, self._latest.slow_states or (), strict=True)
            ),
            wait_s=outlook.wait_s,
            wait_interval_s={n: (wait.low_s, wait.high_s) for n, wait in outlook.waits.items()},
            fix=outlook.fix,
            risk=outlook.risk,
        )

    def _take(self, reads: Iterable[Read]) -> list[Estimate | Alert]:
        signed: list[tuple[Read, Sign | None]] = [
            (read, None if isinstance(read, Moment) else sign_of_silence(self._reader.steps))
            for read in reads
        ]
        if moments := [read for read, _ in signed if isinstance(read, Moment)]:
            outlooks = self._filter.follow(Stretch.of(moments, self._pointer, self._looks))
            symbols = outlooks.symbols(self._reader.steps.situation.kinds)
            estimates = self._estimates(moments, outlooks, symbols)
        found: list[Estimate | Alert] = []
        index = 0
        for read, sign in signed:
            found += self.detector.wait_until(read.time_ms)
            if not isinstance(read, Moment):
                if isinstance(read, Step) and self._expected:
                    found += self._count(read, self._expected)
                if not isinstance(read, Step) and isinstance(read.event, ev.PhaseStarted):
                    self._move_every_s = read.event.hazards_move_every_s
                self._time_silence(read, sign)
                continue
            if read.step or not self._expected:
                self._expected = outlooks.forecast(index, symbols[index])
            if self._beats:
                self._judge(read)
                self._latest = next(estimates)
                found.append(self._latest)
            index += 1
        return found

    def _estimates(
        self, moments: Sequence[Moment], outlooks: Outlooks, symbols: Array
    ) -> Iterator[Estimate]:
        """Yield each moment's estimate, with the actions counted by the time it is asked for."""
        numbers = self._reader.steps.vehicles
        chances = outlooks.activity, symbols, outlooks.slow, outlooks.next
        due_s = mixture_quantiles(outlooks.gap, DUE_LEVELS)
        columns = (
            *(own.round(_DECIMALS).tolist() for own in chances),
            *(own.tolist() for own in (due_s, outlooks.wait_s, outlooks.fix, outlooks.hazard_s)),
        )
        for moment, activity, forecast, slow, chance, due, *rest in zip(
            moments, *columns, strict=True
        ):
            waits, threats = {}, {}
            for number, wait, fix, hazard_s in zip(numbers, *rest, strict=True):
                if not isnan(wait[0]):
                    waits[number] = ExpectedWait(*_in_hundredths(wait))
                if not isnan(fix):
                    threats[number] = self._threat(fix, hazard_s)
            in_hand = None if moment.in_hand is None else numbers[moment.in_hand]
            outlook = Outlook(
                dict(zip(numbers, chance, strict=True)), waits, threats, in_hand, self._tally
            )
            shown = activity.index(max(activity)), activity, forecast
            yield Estimate(
                moment.time_ms, cast(Cause, moment.cause), self._actions_seen, *shown,
                self._last_action, self._surprise_bits, _in_hundredths(due), slow, outlook,
            )  # fmt: skip


def _in_hundredths(seconds: list[float]) -> list[float]:
    return [round(100 * own) / 100 for own in seconds]  # three times as quick as round(own, 2)
