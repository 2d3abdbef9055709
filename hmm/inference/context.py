"""An input-output HMM: the situation steers the state, the choice and the time that it takes.

In each state the operator picks one vehicle and one gesture, by a softmax over all such pairs. The
weights are the same for every vehicle, so the model fits a fleet of any size or mix.
"""

from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np

from hmm.alphabet import KINDS, MODES, SYMBOLS
from hmm.inference.filter import condition
from hmm.inference.forecast import Forecast
from hmm.inference.waits import LEAST_SPREAD, Wait, density
from hmm.model import Array
from hmm.trace import GESTURES, LOOK, NO_VEHICLE, Situation, Step

_G = len(GESTURES)
# The columns of `Context.overall`. Those after TIMING pull towards each state.
OTHER, CURRENT = slice(0, _G), slice(_G, 2 * _G)
TIMING = slice(2 * _G, 2 * _G + 4)  # log-medians for turning and staying, then their log-spreads
PULL = slice(TIMING.stop, None)
LARGEST_LOGIT = 30.0  # keeps every choice possible, whatever the weights

_IS_KIND = np.eye(len(KINDS))


@dataclass(frozen=True, eq=False)
class Context:
    """All are weights on a logarithmic scale. N states, G gestures."""

    vehicles: Array  # (vehicle facts, G): on turning to that vehicle
    overall: Array  # (overall facts, 2G + 4 + N)
    habits: Array  # (2G, habit facts)
    leanings: Array  # (N, 2 × needs, G): what each state makes likelier
    timing: Array  # (G, 4, N): after each gesture, each state's shift of the TIMING columns
    transition: Array  # (N + 1, N), from row to column; the last row is for the first action

    @property
    def states(self) -> int:
        return len(self.leanings)

    @cached_property
    def leaning_odds(self) -> Array:
        """(2 × needs, G, N)."""
        return np.ascontiguousarray(odds(self.leanings).transpose(1, 2, 0))


def odds(logits: Array) -> Array:
    return np.exp(np.minimum(np.maximum(logits, -LARGEST_LOGIT), LARGEST_LOGIT))


class ContextFilter:
    def __init__(self, model: Context) -> None:
        self._model = model
        self._moves = odds(model.transition)
        self._belief = np.eye(model.states + 1)[-1]

    def forecast(self, situation: Situation) -> Forecast:
        model, current = self._model, situation.current
        shared = situation.overall @ model.overall
        shared[: 2 * _G] += (situation.habits * model.habits).sum(axis=1)
        logits = situation.vehicles @ model.vehicles + shared[OTHER]
        if current != NO_VEHICLE:
            logits[current] = shared[CURRENT]

        # (V, G, N): P(state, vehicle, gesture), unless the ALL tab is opened.
        joint = odds(logits)[:, :, None] * model.leaning_odds[situation.groups]
        by_vehicle = joint.sum(axis=1)
        totals = by_vehicle.sum(axis=0)
        # A state is likelier where its own choices are attractive.
        pull = odds(shared[PULL]) * totals
        predicted = (self._belief / (self._moves @ pull)) @ self._moves * pull
        scale = predicted / totals
        self._joint, self._scale, self._predicted = joint, scale, predicted
        scale = scale * (1 - situation.all_tab_share)
        choices = joint @ scale

        staying = by_vehicle[current] * scale * (current != NO_VEHICLE)
        timing = (shared[TIMING, None] + model.timing[situation.last_gesture]).reshape(2, -1)
        shares = np.concatenate((predicted - staying, staying))
        self._wait = Wait(shares, timing[0], LEAST_SPREAD + odds(timing[1]))
        return Forecast(predicted, _as_symbols(choices, situation), self._wait, choices)

    def observe(self, step: Step) -> Array:
        if step.row == NO_VEHICLE:
            prior, stays = self._predicted, False
        else:
            prior, stays = self._joint[step.row, step.gesture] * self._scale, not step.turns
        likelihood = np.ones(len(prior))
        if step.gap_s:
            own = slice(stays * len(prior), (stays + 1) * len(prior))
            likelihood = density(log(step.gap_s), self._wait[1][own], self._wait[2][own])
        filtered, _ = condition(prior, likelihood)
        self._belief = np.append(filtered, 0)
        return filtered


def _as_symbols(choices: Array, situation: Situation) -> Array:
    """A look is by tab or on the map. The other gestures line up with the modes."""
    symbols = np.empty(len(SYMBOLS))
    symbols[0] = situation.all_tab_share
    by_kind = symbols[1:].reshape(len(KINDS), len(MODES))
    np.matmul(_IS_KIND[:, situation.kinds], choices, out=by_kind)
    by_kind[:, 1] += by_kind[:, LOOK] * (1 - situation.tab_share)
    by_kind[:, LOOK] *= situation.tab_share
    return symbols
