"""Times in seconds, as mixtures of log-logistic distributions.

Their shape is close to the log-normal's, but the tails are heavier, as people's pauses are, and
every function needed has a closed form.
"""

from collections.abc import Sequence
from math import exp, log
from typing import NamedTuple

import numpy as np

from hmm.model import Array
from hmm.trace import LEAST_GAP_S

# A narrower spread would let a synthetic operator's fixed pace make the likelihood infinite.
LEAST_SPREAD = 0.05
_GRID = np.linspace(log(30_000), log(LEAST_GAP_S / 2), 100)  # downwards, so survival rises
_LARGEST_SCORE = 200.0  # keeps every survival and density above zero


def survival(log_s: Array | float, log_median: Array, spread: Array) -> Array:
    """P(longer than this)."""
    return np.asarray(
        1.0 / (1.0 + np.exp(np.minimum((log_s - log_median) / spread, _LARGEST_SCORE)))
    )


def density(log_s: Array | float, log_median: Array, spread: Array) -> Array:
    """The density of the time's logarithm."""
    tail = np.exp(-np.minimum(np.abs(log_s - log_median) / spread, _LARGEST_SCORE))
    return np.asarray(tail / (np.square(1.0 + tail) * spread))


def slopes(log_s: Array, log_median: Array, spread: Array) -> tuple[Array, Array]:
    """The slopes of the log-density, by the log-median and by the spread."""
    score = (log_s - log_median) / spread
    pull = np.tanh(score / 2)
    return pull / spread, (score * pull - 1) / spread


class GapDistribution(NamedTuple):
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

    def quantiles(self, levels: Sequence[float], silent_s: float = 0) -> list[float]:
        """Its quantiles, in seconds from the last action, given a silence since."""
        left = float(self.outlasting(silent_s).sum()) if silent_s else 1.0
        curve = self.shares.dot(survival(_GRID, self.log_medians[:, None], self.spreads[:, None]))
        found = np.interp([(1 - level) * left for level in levels], curve, _GRID)
        return [max(exp(log_s), silent_s) for log_s in found.tolist()]


def mixture_quantiles(mixtures: Array, levels: Sequence[float]) -> Array:
    """Give many mixtures' quantiles in seconds, from shape (M, 3, components) to (M, levels)."""
    above = survival(_GRID, mixtures[:, 1, :, None], mixtures[:, 2, :, None])
    left = [1 - level for level in levels]
    return np.exp([np.interp(left, curve[0], _GRID) for curve in mixtures[:, :1] @ above])
