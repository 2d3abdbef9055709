"""A hidden semi-Markov model whose durations are in seconds.

On entering a state the operator draws how long it will last. Actions follow at that state's pace,
and the first one that comes after the time is up ends the spell.
"""

from dataclasses import dataclass
from math import log

import numpy as np

from hmm.inference.filter import condition
from hmm.inference.forecast import Forecast
from hmm.inference.gaps import GapDistribution, density, survival
from hmm.model import Array, Hmm
from hmm.trace import Situation, Step

FIRST_GAP_S = 1.0  # how much of a spell the first action uses up, since its own gap is unknown
NEGLIGIBLE = 1e-13  # the probability below which a spell's start is no longer followed


@dataclass(frozen=True, eq=False)
class Hsmm:
    chain: Hmm  # its transitions are between spells
    gaps: Array  # (2, N): the log-median and the spread of the time before each action
    durations: Array  # (2, N): the same for a spell

    @property
    def states(self) -> int:
        return self.chain.states


class HsmmFilter:
    """The exact filter, with a row for each action at which the current spell may have begun."""

    def __init__(self, model: Hsmm) -> None:
        self._model = model
        (self._log_gaps, self._gap_spreads), self._durations = model.gaps, tuple(model.durations)
        self._predicted = model.chain.initial
        self._joint = model.chain.initial[None]  # P(start, state of the next action)
        self._lasted = self._new = np.ones((1, model.states))  # P(duration > age)
        self._ages_s = [0.0]

    def forecast(self, situation: Situation) -> Forecast:
        states = self._predicted
        wait = GapDistribution(states, self._log_gaps, self._gap_spreads)
        return Forecast(states, states.dot(self._model.chain.emission), wait)

    def observe(self, step: Step) -> Array:
        chain = self._model.chain
        likelihood = chain.emission[:, step.symbol]
        if gap_s := step.paced_s:
            likelihood = likelihood * density(log(gap_s), self._log_gaps, self._gap_spreads)
        likelihood = likelihood / self._predicted.dot(likelihood)
        filtered: Array = self._predicted * likelihood

        ages_s = [age_s + (step.gap_s or FIRST_GAP_S) for age_s in self._ages_s]
        lasted = survival(np.log(ages_s)[:, None], *self._durations)
        by_start = self._joint * likelihood
        going_on = by_start * lasted / self._lasted
        self.spells = by_start, going_on  # P(start, state | all so far), and the part that goes on
        staying = np.add.reduce(going_on)
        beginning = np.maximum(filtered - staying, 0.0).dot(chain.transition)
        oldest = 0
        while oldest < len(ages_s) and max(going_on[oldest].tolist()) < NEGLIGIBLE:
            oldest += 1
        self._predicted = staying + beginning
        self._joint = np.concatenate((going_on[oldest:], beginning[None]))
        self._lasted = np.concatenate((lasted[oldest:], self._new))
        self._ages_s = [*ages_s[oldest:], 0.0]
        return filtered

    def states_if_engaging(self, row: int, symbol: int) -> Array:
        return condition(self._predicted, self._model.chain.emission[:, symbol])[0]
