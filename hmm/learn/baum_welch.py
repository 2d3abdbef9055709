"""Unsupervised learning by expectation-maximisation, from several random starts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hmm.learn.kernel import LANES, expected_counts
from hmm.model import Array, Hmm, Symbols


@dataclass(frozen=True)
class Options:
    max_iterations: int = 200
    tolerance: float = 0.01  # stop when an iteration gains less log-likelihood than this
    # Added to every expected count, so that unseen symbols stay possible and unused states
    # keep proper rows. With 0 this is the paper's maximum likelihood.
    pseudo_count: float = 0.01


@dataclass(frozen=True)
class Fit:
    model: Hmm
    history: tuple[float, ...]  # log-likelihood at the start and after each iteration
    converged: bool  # False when it ran out of iterations

    @property
    def log_likelihood(self) -> float:
        return self.history[-1]


def random_start(states: int, alphabet: int, seed: int, restart: int) -> Hmm:
    random = np.random.default_rng([seed, states, restart])
    return Hmm(
        random.dirichlet(np.ones(states)),
        random.dirichlet(np.ones(states), states),
        random.dirichlet(np.ones(alphabet), states),
    )


def baum_welch(trials: Sequence[Symbols], starts: Sequence[Hmm], options: Options) -> list[Fit]:
    """Improve each start. They must all have the same size."""
    if not any(len(trial) for trial in trials):
        raise ValueError("there are no actions to learn from")
    symbols = np.concatenate(trials).astype(np.int64)
    if not 0 <= symbols.min() <= symbols.max() < starts[0].emission.shape[1]:
        raise ValueError("an action lies outside the model's alphabet")
    ends = np.cumsum([len(trial) for trial in trials])
    return [
        fit
        for first in range(0, len(starts), LANES)
        for fit in _side_by_side(symbols, ends, starts[first : first + LANES], options)
    ]


def _side_by_side(
    symbols: Symbols, ends: Symbols, starts: Sequence[Hmm], options: Options
) -> list[Fit]:
    initial = np.stack([start.initial for start in starts], axis=-1)
    transition = np.stack([start.transition for start in starts], axis=-1)
    emission = np.ascontiguousarray(np.stack([start.emission.T for start in starts], axis=-1))
    history: list[Array] = []
    fits: dict[int, Fit] = {}
    while len(fits) < len(starts):
        log_likelihood, started, moved, emitted = expected_counts(
            symbols, ends, initial, transition, emission
        )
        gain = log_likelihood - history[-1] if history else np.full(len(starts), np.inf)
        history.append(log_likelihood)
        converged = gain < options.tolerance
        for lane in np.flatnonzero(converged | (len(history) > options.max_iterations)).tolist():
            if lane not in fits:
                model = Hmm(initial[..., lane], transition[..., lane], emission[..., lane].T)
                steps = tuple(float(step[lane]) for step in history)
                fits[lane] = Fit(model, steps, bool(converged[lane]))
        initial = _shares(started + options.pseudo_count, axis=0)
        transition = _shares(moved + options.pseudo_count, axis=1)
        emission = _shares(emitted + options.pseudo_count, axis=0)
    return [fits[lane] for lane in range(len(starts))]


def _shares(counts: Array, axis: int) -> Array:
    counts = counts + 1e-300  # without pseudo-counts, an unused state would divide 0 by 0
    return np.asarray(counts / counts.sum(axis=axis, keepdims=True))
