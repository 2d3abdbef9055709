"""Trials packed into arrays, from which the outlook's networks draw their examples."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from hmm.alphabet import SYMBOLS
from hmm.inference.forecast import Forecast
from hmm.inference.outlook import SHARED_FEATURES, OutlookFilter, OutlookModel, Outlooks
from hmm.inference.slow_states import SlowFilter, SlowStates
from hmm.labels import rule_labels
from hmm.model import AnyArray, Symbols
from hmm.moments import (
    ACTIVITIES,
    NOWHERE,
    OVERALL,
    VEHICLE,
    Facts,
    Looks,
    Moment,
    PointerPath,
    Stretch,
    last_of_each_second,
    vehicle_features,
)
from hmm.outcomes import Outcomes
from hmm.trace import NO_VEHICLE, Step


class Timeline(NamedTuple):
    """One trial's moments, as the slow states see them."""

    time_ms: Symbols
    act: Symbols
    overall: AnyArray  # their facts


class PackedTrial(NamedTuple):
    """A trial's M moments. Those of a silence share one row of facts."""

    facts: AnyArray
    fact_row: Symbols  # (M,)
    time_ms: Symbols  # (M,)
    act: Symbols  # (M,)
    pointer: AnyArray | None  # (M, 2)
    at_second: Symbols  # the last moment of each whole second
    steps: list[Step]
    action_at: Symbols  # the moment of each step
    purpose: Symbols  # of each action, in ACTIVITIES
    outcomes: Outcomes
    looked_ms: AnyArray | None = None  # (M, V)

    @classmethod
    def of(
        cls,
        moments: Sequence[Moment],
        outcomes: Outcomes,
        pointer: PointerPath | None = None,
        looks: Looks | None = None,
    ) -> "PackedTrial":
        distinct = {id(moment.facts): moment.facts for moment in moments}
        row_of = {key: row for row, key in enumerate(distinct)}
        times_ms = [moment.time_ms for moment in moments]
        steps = {index: moment.step for index, moment in enumerate(moments) if moment.step}
        actions = [(s.time_ms, SYMBOLS[s.symbol], s.vehicle, s.assisted) for s in steps.values()]
        # The rules leave only the moving of waypoints without a label.
        labels = [label or "threat navigation" for label in rule_labels(actions)]
        facts = np.array(list(distinct.values()))
        return cls(
            facts,
            np.array([row_of[id(moment.facts)] for moment in moments]),
            np.array(times_ms),
            np.array([moment.act for moment in moments]),
            pointer.before(times_ms).astype(np.float32) if pointer else None,
            last_of_each_second(np.array(times_ms), outcomes.end_ms),
            list(steps.values()),
            np.array(list(steps), dtype=np.int64),
            np.array([ACTIVITIES.index(label) for label in labels], dtype=np.int64),
            outcomes,
            looks.before(times_ms, Facts.of(facts).vehicles.shape[1]) if looks else None,
        )

    @property
    def fleet(self) -> int:
        return len(Facts.of(self.facts).vehicles[0])

    @property
    def timeline(self) -> Timeline:
        return Timeline(self.time_ms, self.act, Facts.of(self.facts).overall[self.fact_row])

    def foreseen_by(self, model: OutlookModel) -> Outlooks:
        stretch = Stretch(
            self.time_ms, self.facts[self.fact_row], self.act, self.pointer, self.looked_ms
        )
        return OutlookFilter(model).follow(stretch)

    def forecasts(self, outlooks: Outlooks) -> list[tuple[Step, Forecast]]:
        """Pair each step with its forecast, as it stood just after the step before."""
        symbols = outlooks.symbols(self.steps[0].before.kinds) if self.steps else ()
        return [
            (step, outlooks.forecast(moment, symbols[moment]))
            for step, moment in zip(self.steps, (0, *self.action_at), strict=False)
        ]

    def following_action(self, moments: Symbols) -> Symbols:
        """Give the index of the first action after each moment; past the end if there is none."""
        return np.searchsorted(self.action_at, moments, side="right")


class Examples:
    """The moments of many trials, numbered end to end, with their features on demand."""

    def __init__(
        self, trials: Sequence[PackedTrial], slow: SlowStates, only: Collection[str] = ()
    ) -> None:
        """Follow the trials with these slow states. With `only`, all other features are zero."""
        self.trials = trials
        self.first_moments = np.cumsum([0, *(len(trial.time_ms) for trial in trials)])[:-1]
        facts = [Facts.of(trial.facts) for trial in trials]
        self._vehicles = np.concatenate([np.concatenate(own.vehicles) for own in facts])
        self._habits = np.concatenate([own.habits for own in facts])
        first_fact = first_vehicle = 0
        per_moment = []
        for trial in trials:
            time_ms, act, overall = trial.timeline
            features = OVERALL.features_at(overall, time_ms[:, None])
            beliefs = SlowFilter(slow).follow(
                time_ms / 1000, act, slow.base_rates(features, overall)
            )
            shared = np.hstack((features, beliefs @ slow.log_multipliers)).astype(np.float32)
            current = overall[:, OVERALL.at["current"]].astype(int)
            pointer = np.tile(NOWHERE, (len(act), 1)) if trial.pointer is None else trial.pointer
            rows = first_fact + trial.fact_row, first_vehicle + trial.fleet * trial.fact_row
            per_moment.append((*rows, np.float32(time_ms), shared, current, np.float32(pointer)))
            first_fact += len(trial.facts)
            first_vehicle += len(trial.facts) * trial.fleet
        columns = map(np.concatenate, zip(*per_moment, strict=True))
        self._fact, self._vehicle, self._time_ms, self.shared, self.current, self._pointer = columns
        self._kept = np.isin(VEHICLE.features, list(only)) if only else None
        if only:
            self.shared *= np.isin(SHARED_FEATURES, list(only))
            self._habits *= 0
        self._has_pointer = any(trial.pointer is not None for trial in trials)
        self._looked_ms = _looks_of(trials)

    def vehicles(self, moments: Symbols, rows: Symbols) -> AnyArray:
        """Compute the features of some vehicles, whose rows broadcast to (moments, V)."""
        rows = np.where(rows == NO_VEHICLE, 0, rows)
        facts = self._vehicles[self._vehicle[moments, None] + rows]
        looked_ms = None if self._looked_ms is None else self._looked_ms[moments[:, None], rows]
        pointer = self._pointer[moments] if self._has_pointer else None
        features = vehicle_features(facts, self._time_ms[moments], pointer, looked_ms)
        return features if self._kept is None else features * self._kept

    def habits(self, moments: Symbols) -> AnyArray:
        return np.asarray(self._habits[self._fact[moments]])


def _looks_of(trials: Sequence[PackedTrial]) -> AnyArray | None:
    """Join the trials' looks end to end, as wide as the largest fleet."""
    if all(trial.looked_ms is None for trial in trials):
        return None
    widest, parts = max(trial.fleet for trial in trials), []
    for trial in trials:
        parts.append(np.full((len(trial.time_ms), widest), -np.inf, dtype=np.float32))
        if trial.looked_ms is not None:
            parts[-1][:, : trial.fleet] = trial.looked_ms
    return np.concatenate(parts)
