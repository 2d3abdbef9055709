"""Forward-backward for a chain whose transitions differ at every step, compiled."""

import numpy as np
from numpy.typing import NDArray

from hmm.learn.compiling import compiled
from hmm.model import Array


@compiled
def posteriors(
    is_first: NDArray[np.bool_], moves: Array, pull: Array, likelihood: Array
) -> tuple[float, Array, Array, Array]:
    """Run over all trials, end to end. P(j | i) at t is proportional to moves[i, j] × pull[t, j].

    Return the log-likelihood, P(state at t | its whole trial), and the slopes of the log-likelihood
    by the logarithms of `moves` and of `pull`. The last row of `moves` begins a trial.
    """
    steps, n = likelihood.shape
    source, totals = np.zeros((steps, n + 1)), np.zeros((steps, n + 1))
    predicted, belief = np.zeros((steps, n)), np.zeros((steps, n))
    log_likelihood = 0.0
    for t in range(steps):
        for i in range(n + 1):
            if is_first[t]:
                source[t, i] = i == n
            elif i < n:
                source[t, i] = belief[t - 1, i]
            for j in range(n):
                totals[t, i] += moves[i, j] * pull[t, j]
            for j in range(n):
                predicted[t, j] += source[t, i] * moves[i, j] * pull[t, j] / totals[t, i]
        evidence = 0.0
        for j in range(n):
            evidence += predicted[t, j] * likelihood[t, j]
        for j in range(n):
            belief[t, j] = predicted[t, j] * likelihood[t, j] / evidence
        log_likelihood += np.log(evidence)

    by_moves, by_pull = np.zeros((n + 1, n)), np.zeros((steps, n))
    for t in range(steps - 1, -1, -1):
        for i in range(n + 1):
            share, came_from = source[t, i] / totals[t, i], 0.0
            for j in range(n):
                came_from += share * moves[i, j] * pull[t, j] * belief[t, j] / predicted[t, j]
            for j in range(n):
                excess = share * belief[t, j] / predicted[t, j] - came_from / totals[t, i]
                by_moves[i, j] += moves[i, j] * pull[t, j] * excess
                by_pull[t, j] += moves[i, j] * pull[t, j] * excess
            if i < n and not is_first[t]:
                belief[t - 1, i] = came_from
    return log_likelihood, belief, by_moves, by_pull
