"""A hidden semi-Markov model whose durations are in seconds.

On entering a state the operator draws how long it will last. Actions follow at that state's pace,
and the first one that comes after the time is up ends the spell.
"""

from dataclasses import dataclass
from math import log

import numpy as np

from hmm.inference.forecast import Forecast
from hmm.inference.waits import Wait, density, survival
from hmm.model import Array, Hmm
from hmm.trace import Situation, Step

FIRST_GAP_S = 1.0  # how much of a spell the first action uses up, since its own gap is unknown
NEGLIGIBLE = 1e-15  # the probability below which a spell's start is no longer followed


@dataclass(frozen=True, eq=False)
class Hsmm:
    chain: Hmm  # its transitions are between spells
    gaps: Array  # (2, N): the log-median and the spread of the time before each action
    durations: Array  # (2, N): the same for a spell

    @property
    def states(self) -> int:
        return self.chain.states


class HsmmFilter:
    """Keeps one row for each action at which the current spell may have begun."""

    def __init__(self, model: Hsmm) -> None:
        self._model = model
        self._joint = model.chain.initial[None]  # P(start, state of the next action)
        self._ages_s = np.zeros(1)
        self._lasted = np.ones((1, model.states))  # P(duration > age)

    def forecast(self, situation: Situation) -> Forecast:
        states = self._joint.sum(axis=0)
        return Forecast(
            states, states @ self._model.chain.emission, Wait(states, *self._model.gaps)
        )

    def observe(self, step: Step) -> Array:
        model = self._model
        likelihood = model.chain.emission[:, step.symbol]
        if step.gap_s:
            likelihood = likelihood * density(log(step.gap_s), *model.gaps)
        joint = self._joint * likelihood
        joint /= joint.sum()
        filtered = joint.sum(axis=0)

        ages_s = self._ages_s + (step.gap_s or FIRST_GAP_S)
        lasted = survival(np.log(ages_s)[:, None], *model.durations)
        going_on = joint * (lasted / self._lasted)
        beginning = (joint - going_on).sum(axis=0) @ model.chain.transition
        oldest = int((going_on.max(axis=1) > NEGLIGIBLE).argmax())
        self._joint = np.concatenate((going_on[oldest:], beginning[None]))
        self._lasted = np.concatenate((lasted[oldest:], np.ones((1, model.states))))
        self._ages_s = np.concatenate((ages_s[oldest:], (0.0,)))
        return np.asarray(filtered)
