"""Unsupervised learning by expectation-maximisation, from several random starts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hmm.learn.kernel import expected_counts, improve
from hmm.learn.lanes import LANES
from hmm.model import Array, Hmm, Symbols

PSEUDO_COUNT = 0.01  # what a finished model adds to every count, so that no action is impossible


@dataclass(frozen=True)
class Options:
    max_iterations: int = 200
    tolerance: float = 0.01  # stop when an iteration gains less log-likelihood than this
    # Added to every expected count. This much changes no likelihood by a visible amount, and keeps
    # probabilities from sinking into the slow, denormal numbers.
    pseudo_count: float = 1e-12


@dataclass(frozen=True)
class Fit:
    start: Hmm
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
    symbols, ends = _end_to_end(trials, starts[0].emission.shape[1])
    states, alphabet = starts[0].emission.shape
    initial, transition = np.empty((states, LANES)), np.empty((states, states, LANES))
    emission = np.empty((alphabet, states, LANES))
    history = np.empty((LANES, options.max_iterations + 1))
    lengths, waiting = np.full(LANES, -1), list(reversed(range(len(starts))))
    in_lane: dict[int, int] = {}
    fits: dict[int, Fit] = {}
    while waiting or in_lane:
        # A lane takes the next start as soon as it is free. With none left, it idles on the first.
        for lane in (lane for lane in range(LANES) if lane not in in_lane):
            if waiting:
                in_lane[lane], lengths[lane] = waiting.pop(), 0
            start = starts[in_lane.get(lane, 0)]
            initial[..., lane], transition[..., lane] = start.initial, start.transition
            emission[..., lane] = start.emission.T
        parameters = initial, transition, emission
        improve(
            symbols, ends, *parameters, history, lengths, options.tolerance, options.pseudo_count
        )
        for lane in [lane for lane in in_lane if lengths[lane] < 0]:
            steps = history[lane, : -lengths[lane] - 1].tolist()
            model = Hmm(
                initial[..., lane].copy(), transition[..., lane].copy(), emission[..., lane].T
            )
            converged = len(steps) > 1 and steps[-1] - steps[-2] < options.tolerance
            number = in_lane.pop(lane)
            fits[number] = Fit(starts[number], model, tuple(steps), converged)
    return [fits[number] for number in range(len(starts))]


def counts_of(
    trials: Sequence[Symbols], initial: Array, transition: Array, emission: Array
) -> tuple[float, Array, Array, Array]:
    """One model's log-likelihood, and its expected counts in the shapes of its parameters."""
    in_lanes = (
        np.repeat(part[..., None], LANES, axis=-1) for part in (initial, transition, emission.T)
    )
    total, starts, moves, emitted = expected_counts(
        *_end_to_end(trials, emission.shape[1]), *map(np.ascontiguousarray, in_lanes)
    )
    return float(total[0]), starts[..., 0], moves[..., 0], emitted[..., 0].T


def _end_to_end(trials: Sequence[Symbols], alphabet: int) -> tuple[Symbols, Symbols]:
    """Join the trials, and check their symbols, since the compiled code checks no index."""
    if not any(len(trial) for trial in trials):
        raise ValueError("there are no actions to learn from")
    symbols = np.concatenate(trials).astype(np.int64)
    if not 0 <= symbols.min() <= symbols.max() < alphabet:
        raise ValueError("an action lies outside the model's alphabet")
    return symbols, np.cumsum([len(trial) for trial in trials])
