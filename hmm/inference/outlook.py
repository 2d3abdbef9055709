"""The outlook model: a filter of slow hidden states, and the forecasts that are read from it.

Each forecast is a small network over one vehicle's features, the overall ones and the filter's
belief. The weights are the same for every vehicle, so the model fits a fleet of any size or mix.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from math import exp, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmm.inference.context import LARGEST_LOGIT, odds
from hmm.inference.forecast import Forecast, as_symbols
from hmm.inference.gaps import LEAST_SPREAD, GapDistribution
from hmm.inference.slow_states import SlowFilter, SlowStates
from hmm.model import Array, Symbols
from hmm.moments import (
    ACTIVITIES,
    ACTS,
    LOOKED,
    OVERALL,
    VEHICLE,
    Facts,
    Stretch,
    vehicle_features,
)
from hmm.trace import GESTURES

FIX_S = 20  # the time within which a threat counts as fixed
GAP_PARTS = 3  # in the mixture for the time to the next action
_G = len(GESTURES)
OUTPUTS = {
    "choice": 2 * _G + 1,  # logits: each gesture; what being current adds to each; any gesture
    "wait": 2,  # the log-median and log-spread of a log-logistic
    "fix": 1,  # a logit
    "gap": 3 * GAP_PARTS,  # logits, log-medians and log-spreads, read at the current vehicle
    "purpose": len(ACTIVITIES),  # of a selection: logits, read there too
}
# What the filter tells the networks: the expected logarithm of each act's multiplier.
SHARED_FEATURES = (*OVERALL.features, *(f"hidden state: {act}" for act in ACTS))
_OF = {
    name: slice(end - size, end)
    for (name, size), end in zip(OUTPUTS.items(), accumulate(OUTPUTS.values()), strict=True)
}
_CHUNK = 128  # moments at a time, so that the arrays stay in the cache
_NOTES = np.array(
    [OVERALL.at[name] for name in ("current", "activity", "activity until", "selecting")]
)
_FACTS = np.array(
    [VEHICLE.at[name] for name in ("current", "disabled", "waiting", "threatened", "until hazard")]
)
_TAB_SHARES = slice(OVERALL.at["tab share"], OVERALL.at["ALL tab share"] + 1)
_TO_LEVELS = np.log([1 / 9, 1, 9])  # spreads from a log-logistic's median to 10, 50 and 90 %
_LONGEST_LOG_WAIT = log(3600)
_SHUNNED = 0.999  # of a disabled vehicle's chance; it can still be clicked
_IS_ACTIVITY, _MONITORING = np.eye(len(ACTIVITIES)), ACTIVITIES.index("monitoring")
_ONES = np.ones(_G)


class Network(NamedTuple):
    """H rectified units, and O outputs that also have a straight path from the features."""

    vehicle: Array  # (vehicle features, H + O)
    shared: Array  # (SHARED_FEATURES, H + O)
    output: Array  # (H, O)

    @classmethod
    def constant(cls, outputs: Sequence[float]) -> "Network":
        shared = np.outer(np.equal(SHARED_FEATURES, "always"), outputs)
        return cls(np.zeros((len(VEHICLE.features), len(outputs))), shared, shared[:0])


@dataclass(frozen=True, eq=False)
class OutlookModel:
    slow: SlowStates
    slow_names: tuple[str, ...]
    networks: dict[str, Network]  # by the names in OUTPUTS
    habits: Array  # HABITS_SHAPE: added to the choice's logits
    sharpness: float = 1.0  # the power that calibrates the chances of the vehicles

    @property
    def states(self) -> int:
        return len(ACTIVITIES)

    @cached_property
    def reads_pointer(self) -> bool:
        return bool(self.joined[0].vehicle[VEHICLE.features.index("near pointer")].any())

    @cached_property
    def reads_gaze(self) -> bool:
        return bool(self.joined[0].vehicle[LOOKED].any())

    @cached_property
    def joined(self) -> tuple[Network, Array]:
        """All the networks as one, which is quicker; and the floor of each of its units."""
        networks = [self.networks[name] for name in OUTPUTS]
        vehicle, shared = (np.hstack([network[part] for network in networks]) for part in (0, 1))
        output = np.zeros((vehicle.shape[1], sum(OUTPUTS.values())))
        floors: list[float] = []
        column = 0
        for _, _, own in networks:
            hidden, outputs = own.shape
            block = output[len(floors) :, column : column + outputs]
            block[: hidden + outputs] = np.vstack((own, np.eye(outputs)))
            floors += [0.0] * hidden + [-np.inf] * outputs
            column += outputs
        return Network(vehicle, shared, output), np.array(floors)


class Outlooks(NamedTuple):
    """What the model says at each of M moments, of V vehicles. NaN is "does not apply"."""

    slow: Array  # (M, N)
    activity: Array  # (M, ACTIVITIES)
    next: Array  # (M, V): the vehicle of the next action that is on one
    choices: Array  # (M, V, gestures): the same, by gesture
    gap: Array  # (M, 3, GAP_PARTS): shares, log-medians and spreads of the time to the next action
    wait_s: Array  # (M, V, 3): the 10, 50 and 90 % points of the further wait
    fix: Array  # (M, V)
    hazard_s: Array  # (M, V): until a threatened vehicle is in the hazard; infinite if unknown
    tab_shares: Array  # (M, 2): of looks that go by a tab, and of actions by the ALL tab

    def symbols(self, kinds: Symbols) -> Array:
        """Forecast the next action in the grammar's symbols, shape (M, symbols)."""
        by_tab, all_tab = self.tab_shares[:, :1], self.tab_shares[:, 1:]
        return as_symbols(self.choices * (1 - all_tab[..., None]), kinds, by_tab, all_tab)

    def forecast(self, moment: int, symbols: Array) -> Forecast:
        """Give one moment's forecast as the other models do, with its row of `symbols`."""
        choices = self.choices[moment] * (1 - symbols[0])
        return Forecast(self.activity[moment], symbols, GapDistribution(*self.gap[moment]), choices)


class OutlookFilter:
    """Follows one trial. It gives the same for a moment at a time as for many at once."""

    def __init__(self, model: OutlookModel) -> None:
        self._model, self._slow = model, SlowFilter(model.slow)

    def follow(self, stretch: Stretch) -> Outlooks:
        if len(stretch.act) > _CHUNK:
            parts = (
                self.follow(Stretch(*(a if a is None else a[at : at + _CHUNK] for a in stretch)))  # type: ignore[arg-type]
                for at in range(0, len(stretch.act), _CHUNK)
            )
            return Outlooks(*map(np.concatenate, zip(*parts, strict=True)))
        model, facts = self._model, Facts.of(stretch.facts.astype(np.float64))
        now_ms = stretch.time_ms.astype(np.float64)
        overall = OVERALL.features_at(facts.overall, now_ms[:, None])
        rates = model.slow.base_rates(overall, facts.overall)
        beliefs = self._slow.follow(now_ms / 1000, stretch.act, rates)

        pointer = stretch.pointer if model.reads_pointer else None
        vehicles = vehicle_features(facts.vehicles, now_ms, pointer, stretch.looked_ms)
        shared = np.concatenate((overall, beliefs @ model.slow.log_multipliers), axis=1)
        network, floors = model.joined
        units = (vehicles.reshape(-1, len(network.vehicle)) @ network.vehicle).reshape(
            *vehicles.shape[:2], -1
        )
        units += (shared @ network.shared)[:, None]
        outputs = np.maximum(units, floors, out=units) @ network.output
        outputs = np.minimum(np.maximum(outputs, -LARGEST_LOGIT), LARGEST_LOGIT)
        return self._read_out(outputs, facts, now_ms, beliefs)

    def _read_out(self, outputs: Array, facts: Facts, now_ms: Array, beliefs: Array) -> Outlooks:
        """Turn the outputs into forecasts. The arrays are tiny, so calls are what cost."""
        current, seen, seen_until_ms, selecting = facts.overall.T[_NOTES]
        is_current, disabled, waiting, threatened, hazard_ms = facts.vehicles.transpose(2, 0, 1)[
            _FACTS
        ]
        habits = np.vecdot(facts.habits.swapaxes(1, 2), self._model.habits.T)
        choices = odds(choice_logits(outputs[..., _OF["choice"]], habits, is_current > 0))
        by_vehicle = choices.dot(_ONES[:_G])
        chances = by_vehicle**self._model.sharpness * (1 - _SHUNNED * disabled)
        chances /= chances.sum(axis=1, keepdims=True)
        choices *= (chances / by_vehicle)[..., None]

        # What is not about one vehicle is read at the current one.
        own = outputs[np.arange(len(outputs)), np.maximum(current, 0).astype(int)]
        raised = np.exp(own)
        gap, purpose = raised[:, _OF["gap"]].reshape(-1, 3, GAP_PARTS), raised[:, _OF["purpose"]]
        gap[:, 0] /= gap[:, 0].dot(_ONES[:GAP_PARTS, None])
        gap[:, 1] = own[:, _OF["gap"]][:, GAP_PARTS:-GAP_PARTS]
        gap[:, 2] += LEAST_SPREAD
        is_seen = now_ms < seen_until_ms
        activity = _IS_ACTIVITY[np.where(is_seen, seen, _MONITORING).astype(int)]
        total = purpose.dot(_ONES[: len(ACTIVITIES), None])
        np.divide(purpose, total, out=activity, where=(selecting > is_seen)[:, None])

        wait = outputs[..., _OF["wait"]]
        log_s = wait[..., :1] + (np.exp(wait[..., 1:]) + LEAST_SPREAD) * _TO_LEVELS
        wait_s = np.where(waiting[..., None], np.exp(np.minimum(log_s, _LONGEST_LOG_WAIT)), np.nan)
        fix = np.where(threatened, 1 / (1 + np.exp(-outputs[..., _OF["fix"].start])), np.nan)
        hazard_s = np.maximum(hazard_ms - now_ms[:, None], 0) / 1000
        tabs = facts.overall[:, _TAB_SHARES]
        return Outlooks(beliefs, activity, chances, choices, gap, wait_s, fix, hazard_s, tabs)


def choice_logits(outputs: Array, habits: Array, is_current: NDArray[np.bool_]) -> Array:
    """Give (M, V, gestures) from the choice network's outputs and the (M, 2G) sums of habits."""
    on_current = outputs[..., _G:-1] + habits[:, None, _G:]
    by_gesture = np.where(is_current[..., None], on_current, habits[:, None, :_G])
    return by_gesture + outputs[..., :_G] + outputs[..., -1:]


def risk_of_damage(fix: float, hazard_s: float, hazard_stays_s: float) -> float:
    """Give the chance that neither a fix nor the hazard's own move comes before the vehicle does.

    Both are taken to come at a steady rate.
    """
    return float((1 - fix) ** (hazard_s / FIX_S) * exp(-hazard_s / hazard_stays_s))
