"""The two supervised learners of Boussemart et al. (2011). A label of -1 means none."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from hmm.learn.baum_welch import PSEUDO_COUNT, counts_of
from hmm.model import Array, Hmm, Symbols

_MAX_ITERATIONS = 500


def classic(
    trials: Sequence[Symbols],
    labels: Sequence[Symbols],
    states: int,
    alphabet: int,
    pseudo_count: float = PSEUDO_COUNT,
) -> Hmm:
    """Equations 8 to 11: relative frequencies. As in the paper, unlabelled actions are dropped."""
    starts, moves = np.zeros(states), np.zeros((states, states))
    emitted = np.zeros((states, alphabet))
    for symbols, own in zip(trials, labels, strict=True):
        path = own[own >= 0]
        np.add.at(starts, path[:1], 1)
        np.add.at(moves, (path[:-1], path[1:]), 1)
        np.add.at(emitted, (path, symbols[own >= 0]), 1)
    padded = [counts + pseudo_count for counts in (starts, moves, emitted)]
    return Hmm(*(counts / counts.sum(axis=-1, keepdims=True) for counts in padded))


class SmoothObjective:
    """log P(actions, labels | model), as a function of the unconstrained weights of equation 16.

    The states of unlabelled actions are summed over, not dropped. The gradient is equation 18's
    "expected count minus probability times row total", with two departures. Every trial has weight
    1, where equation 17 has a factor with constants tuned by hand. And λ is 1, since it only
    rescales the weights.
    """

    def __init__(
        self, trials: Sequence[Symbols], labels: Sequence[Symbols], states: int, alphabet: int
    ) -> None:
        self._states, self._alphabet = states, alphabet
        self.size = states * (1 + states + alphabet)
        # An action and its label are one symbol of a larger alphabet, which only that state emits.
        self._trials = [
            symbols + alphabet * (own + 1) for symbols, own in zip(trials, labels, strict=True)
        ]
        self._allowed = np.repeat(np.vstack([np.ones(states), np.eye(states)]).T, alphabet, axis=1)

    def rows(self, weights: Array) -> list[Array]:
        n = self._states
        initial, transition, emission = np.split(weights, [n, n + n * n])
        return [
            softmax(part, axis=-1)
            for part in (initial, transition.reshape(n, n), emission.reshape(n, -1))
        ]

    def __call__(self, weights: Array) -> tuple[float, Array]:
        """The value and its gradient. Pseudo-counts keep the best weights finite."""
        rows = initial, transition, emission = self.rows(weights)
        labelled = np.tile(emission, self._states + 1) * self._allowed
        value, starts, moves, emitted = counts_of(self._trials, initial, transition, labelled)
        emitted = emitted.reshape(self._states, -1, self._alphabet).sum(axis=1)
        gradient = []
        for shares, counts in zip(rows, (starts, moves, emitted), strict=True):
            value += PSEUDO_COUNT * np.log(shares).sum()
            padded = counts + PSEUDO_COUNT
            gradient.append((padded - shares * padded.sum(axis=-1, keepdims=True)).ravel())
        return value, np.concatenate(gradient)


def smooth(
    trials: Sequence[Symbols], labels: Sequence[Symbols], states: int, alphabet: int
) -> list[Hmm]:
    """Equations 16 to 18. Return the model after each iteration, from a nearly uniform start.

    L-BFGS finds its own step lengths, so there are no learning rates to tune.
    """
    objective = SmoothObjective(trials, labels, states, alphabet)
    actions = sum(map(len, trials))
    # Not exactly uniform, which is a saddle point when labels are sparse.
    path = [np.random.default_rng(0).normal(0, 0.1, objective.size)]

    def loss(weights: Array) -> tuple[float, Array]:
        """The loss per action, because the first step is as long as the gradient."""
        value, gradient = objective(weights)
        return -value / actions, -gradient / actions

    minimize(
        loss,
        path[0],
        jac=True,
        method="L-BFGS-B",
        bounds=[(-15, 15)] * objective.size,  # a trial step must not underflow a probability
        callback=lambda weights: path.append(weights.copy()),
        options={"maxiter": _MAX_ITERATIONS, "ftol": 1e-9, "gtol": 1e-7},
    )
    return [Hmm(*objective.rows(weights)) for weights in path]
