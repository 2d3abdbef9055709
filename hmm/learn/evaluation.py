"""How well forecasts foretold what people did, and when."""

from collections.abc import Hashable, Iterable, Sequence
from math import log, log2
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from hmm.inference.forecast import Forecast
from hmm.inference.gaps import LEAST_SPREAD
from hmm.model import Array
from hmm.trace import Step

FEWEST_PEOPLE = 5  # resampling fewer gives intervals that are far too narrow
_RESAMPLES = 2000
_INTERVAL = 0.1, 0.9


class Sums(NamedTuple):
    """Sums of scores over some actions. As arrays, they can be added up by trial or by person."""

    actions: float
    bits: float
    right: float
    decisions: float
    decision_bits: float
    timed: float
    timing_gain_bits: float
    covered: float


# Each figure is one sum over another.
FIGURES = {
    "bits_per_action": ("bits", "actions"),
    "top_guess": ("right", "actions"),
    "bits_per_decision": ("decision_bits", "decisions"),
    "timing_gain_bits": ("timing_gain_bits", "timed"),  # over one pooled log-normal
    "interval_coverage": ("covered", "timed"),  # of the 80 % intervals for the next action's time
}


def pooled_log_normal(gaps_s: Sequence[float]) -> NormalDist:
    """Fit one normal distribution to the logarithms of the gaps."""
    logs = np.log(gaps_s or [1.0])
    return NormalDist(logs.mean(), max(logs.std(), LEAST_SPREAD))


def sums_of(forecasts: Iterable[tuple[Step, Forecast]], pooled: NormalDist) -> Array:
    rows = []
    for step, (_, symbols, wait, *_) in forecasts:
        bits, timing = -log2(symbols[step.symbol]), (0.0, 0.0, 0.0)
        if wait and (gap_s := step.paced_s):
            score = pooled.zscore(log(gap_s))
            pooled_bits = score**2 / log(4) - log2(pooled.pdf(pooled.mean))
            is_covered = _INTERVAL[0] <= wait.outlasting(gap_s).sum() <= _INTERVAL[1]
            timing = 1, log2(wait.density(gap_s)) + pooled_bits, is_covered
        is_right = symbols.argmax() == step.symbol
        rows.append(Sums(1, bits, is_right, step.turns, bits * step.turns, *timing))
    return np.asarray(np.reshape(rows, (-1, len(Sums._fields))).sum(axis=0), dtype=float)


def _ratio_of(sums: Array, figure: str) -> tuple[Array, Array]:
    above, below = (sums[..., Sums._fields.index(name)] for name in FIGURES[figure])
    return above, below


def figures_of(sums: Array) -> dict[str, float | None]:
    """Turn sums, a row per trial or person, into figures. None marks what is not forecast."""
    ratios = {figure: _ratio_of(sums.sum(axis=0), figure) for figure in FIGURES}
    return {
        name: float(above / below) if below else None for name, (above, below) in ratios.items()
    }


def with_interval(sums: Array, figure: str, less: Array | None = None) -> list[Any] | None:
    """A figure, with its 95 % interval from resampling the rows, which are people, if enough.

    With `less`, another model's sums for the same people, it is the difference between the two.
    """
    above, below = _ratio_of(sums, figure)
    above = above if less is None else above - _ratio_of(less, figure)[0]
    if not below.any():
        return None
    above, below = above[below > 0], below[below > 0]
    if len(above) < FEWEST_PEOPLE:
        return [float(above.sum() / below.sum()), None, None]
    drawn = np.random.default_rng(0).integers(len(above), size=(_RESAMPLES, len(above)))
    low, high = np.percentile(above[drawn].sum(axis=1) / below[drawn].sum(axis=1), [2.5, 97.5])
    return [float(above.sum() / below.sum()), float(low), float(high)]


def folds_by_group(groups: Sequence[Hashable], folds: int, seed: int) -> list[int]:
    """Each trial's fold. A group, such as a participant, is never split."""
    names = list(dict.fromkeys(groups))
    order = np.random.default_rng(seed).permutation(len(names))
    fold_of = {names[index]: rank % folds for rank, index in enumerate(order)}
    return [fold_of[group] for group in groups]
