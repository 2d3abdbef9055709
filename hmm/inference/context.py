"""An input-output HMM: the situation steers the state, the choice and the time that it takes.

In each state the operator picks one vehicle and one gesture, by a softmax over all such pairs. The
weights are the same for every vehicle, so the model fits a fleet of any size or mix.
"""

from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np

from hmm.inference.forecast import Forecast, as_symbols
from hmm.inference.gaps import LEAST_SPREAD, GapDistribution, density
from hmm.model import Array
from hmm.trace import ENGAGE, GESTURES, NO_VEHICLE, OPEN_MENU, Situation, Step

_G = len(GESTURES)
# The columns of `Context.overall`. Those after TIMING pull towards each state.
OTHER, CURRENT = slice(0, _G), slice(_G, 2 * _G)
TIMING = slice(2 * _G, 2 * _G + 4)  # log-medians for turning and staying, then their log-spreads
PULL = slice(TIMING.stop, None)
_RULED_OUT = -6.0
LARGEST_LOGIT = 30.0  # keeps every choice possible, whatever the weights

_MEDIANS, _SPREADS = ((slice(first, first + 2), None) for first in (TIMING.start, TIMING.start + 2))
_ONES = np.ones(1000)


@dataclass(frozen=True, eq=False)
class ContextModel:
    """The context model's weights, all on a logarithmic scale. N states, G gestures."""

    vehicles: Array  # (vehicle facts, G): on turning to that vehicle
    overall: Array  # (overall facts, 2G + 4 + N)
    habits: Array  # (2G, habit facts)
    state_logits: Array  # (N, 2 × needs, G): what each state makes likelier
    timing: Array  # (G, 4, N): after each gesture, each state's shift of the TIMING columns
    transition: Array  # (N + 1, N), from row to column; the last row is for the first action

    @property
    def states(self) -> int:
        return len(self.state_logits)

    @cached_property
    def watching(self) -> int | None:
        """The state in which every operation is all but ruled out."""
        best = self.state_logits[:, :, OPEN_MENU + 1 :].max(axis=(1, 2))
        return int(best.argmin()) if best.min() < _RULED_OUT else None

    @cached_property
    def state_odds(self) -> Array:
        """The odds of `state_logits`, shape (2 × needs, G, N)."""
        return np.ascontiguousarray(odds(self.state_logits).transpose(1, 2, 0))


def odds(logits: Array) -> Array:
    return np.exp(np.minimum(np.maximum(logits, -LARGEST_LOGIT), LARGEST_LOGIT))


class ContextFilter:
    """Its filter. The arrays are tiny, so calls are what cost; `dot` is the cheapest sum."""

    def __init__(self, model: ContextModel) -> None:
        self._model = model
        self._later_moves, self._moves = np.split(odds(model.transition), [-1])
        self._belief: Array = np.ones(1)
        self._widening = odds(model.timing[:, 2:])

    def forecast(self, situation: Situation) -> Forecast:
        model, current = self._model, situation.current
        shared = situation.overall.dot(model.overall)
        shared[: 2 * _G] += np.vecdot(situation.habits, model.habits)
        logits = situation.vehicles.dot(model.vehicles)
        logits += shared[OTHER]
        if current != NO_VEHICLE:
            logits[current] = shared[CURRENT]
        shared_odds = odds(shared)

        # (V, G, N): in proportion to P(vehicle, gesture | state).
        joint = model.state_odds.take(situation.groups, axis=0)
        joint *= odds(logits)[:, :, None]
        pairs = joint.reshape(-1, model.states)
        totals = _ONES[: len(pairs)].dot(pairs)
        # A state is likelier where its own choices are attractive.
        pull = shared_odds[PULL]
        self._leaving = self._moves.dot(pull * totals)
        scale = (self._belief / self._leaving).dot(self._moves) * pull
        predicted = scale * totals
        self._joint, self._scale, self._predicted = joint, scale, predicted

        scale = scale * (1 - situation.all_tab_share)
        choices = pairs.dot(scale).reshape(-1, _G)
        staying = _ONES[:_G].dot(joint[current]) * scale if current != NO_VEHICLE else 0 * scale
        last = situation.last_gesture
        self._wait = GapDistribution(
            np.concatenate((predicted - staying, staying)),
            (shared[_MEDIANS] + model.timing[last, :2]).ravel(),
            (shared_odds[_SPREADS] * self._widening[last]).ravel() + LEAST_SPREAD,
        )
        symbols = as_symbols(choices, situation.kinds, situation.tab_share, situation.all_tab_share)
        return Forecast(predicted, symbols, self._wait, choices, model.watching)

    def moves(self) -> Array:
        """Give the chances of moving to the next action's state, up to a factor for each column."""
        return np.asarray(self._moves / self._leaving[:, None])

    def observe(self, step: Step) -> Array:
        if step.row == NO_VEHICLE:
            joint, stays = self._predicted, False
        else:
            joint, stays = self._joint[step.row, step.gesture] * self._scale, not step.turns
        if gap_s := step.paced_s:
            own = slice(stays * len(joint), (stays + 1) * len(joint))
            joint = joint * density(log(gap_s), self._wait[1][own], self._wait[2][own])
        self._belief, self._moves = joint / sum(joint.tolist()), self._later_moves
        return np.asarray(self._belief)

    def states_if_engaging(self, row: int, symbol: int) -> Array:
        joint: Array = self._joint[row, ENGAGE] * self._scale
        return joint / float(joint.sum())
