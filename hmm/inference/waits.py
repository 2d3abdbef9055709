"""Times in seconds, as mixtures of log-logistic distributions.

Their shape is close to the log-normal's, but the tails are heavier, as people's pauses are, and
every function needed has a closed form.
"""

from math import log
from typing import NamedTuple

import numpy as np

from hmm.model import Array
from hmm.trace import LEAST_GAP_S

# A narrower spread would let a synthetic operator's fixed pace make the likelihood infinite.
LEAST_SPREAD = 0.05
_GRID = np.linspace(log(LEAST_GAP_S / 5), log(40_000), 160)  # of logarithms of seconds
_LARGEST_SCORE = 200.0  # keeps every survival and density above zero


def survival(log_s: Array | float, log_median: Array, spread: Array) -> Array:
    """P(longer than this)."""
    return np.asarray(1 / (1 + np.exp(np.minimum((log_s - log_median) / spread, _LARGEST_SCORE))))


def density(log_s: Array | float, log_median: Array, spread: Array) -> Array:
    """Of the logarithm of the time."""
    tail = np.exp(-np.minimum(np.abs(log_s - log_median) / spread, _LARGEST_SCORE))
    return np.asarray(tail / ((1 + tail) ** 2 * spread))


def slopes(log_s: Array, log_median: Array, spread: Array) -> tuple[Array, Array]:
    """Of the log-density, by the log-median and by the spread."""
    score = (log_s - log_median) / spread
    pull = np.tanh(score / 2)
    return pull / spread, (score * pull - 1) / spread


class Wait(NamedTuple):
    """The time from one action to the next. All three have one entry per component."""

    shares: Array
    log_medians: Array
    spreads: Array

    def density(self, seconds: float) -> float:
        return float(self.shares @ density(log(seconds), self.log_medians, self.spreads))

    def outlasting(self, seconds: float) -> Array:
        """P(component, and no action for this long)."""
        log_s = log(max(seconds, 1e-9))
        return self.shares * survival(log_s, self.log_medians, self.spreads)

    def quantiles(self, levels: Array, silent_s: float = 0) -> Array:
        """In seconds from the last action, given a silence since."""
        left = self.outlasting(silent_s).sum() if silent_s else 1.0
        curve = survival(_GRID[:, None], self.log_medians, self.spreads) @ self.shares
        found = np.exp(np.interp((levels - 1) * left, -curve, _GRID))
        return np.asarray(np.maximum(found, silent_s))
