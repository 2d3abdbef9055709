"""Two forecasts with nothing hidden, written as HMMs so that they are scored like any model."""

from collections.abc import Sequence

import numpy as np

from hmm.learn.supervised import classic
from hmm.model import Hmm, Symbols

_JEFFREYS = 0.5  # the usual pseudo-count. A smaller one would make the baselines too easy to beat.


def frequencies(trials: Sequence[Symbols], alphabet: int) -> Hmm:
    return classic(trials, [np.zeros_like(trial) for trial in trials], 1, alphabet, _JEFFREYS)


def previous_action(trials: Sequence[Symbols], alphabet: int) -> Hmm:
    chain = classic(trials, trials, alphabet, alphabet, _JEFFREYS)
    return Hmm(chain.initial, chain.transition, np.eye(alphabet))
