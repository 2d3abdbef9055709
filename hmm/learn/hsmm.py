"""Fits the semi-Markov model, by climbing its exact likelihood from a plain HMM."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from hmm.inference.gaps import LEAST_SPREAD, density, slopes
from hmm.inference.hsmm import FIRST_GAP_S, Hsmm
from hmm.inference.smoother import smooth
from hmm.learn.baum_welch import PSEUDO_COUNT
from hmm.learn.hsmm_kernel import spell_counts
from hmm.model import Array, Hmm
from hmm.trace import Trace, symbols_of

_MAX_ITERATIONS = 120
_TIMING_PRECISION = 0.5  # a weak pull towards the start, for states that are hardly used


class HsmmObjective:
    """log P(actions, gaps) with its priors, as a function of unconstrained weights."""

    def __init__(self, traces: Sequence[Trace], start: Hmm) -> None:
        steps = [step for trace in traces for step in trace]
        self._symbols, self._ends = symbols_of(steps), np.cumsum([len(t) for t in traces])
        self._is_symbol = np.eye(start.emission.shape[1])[self._symbols]
        self._gaps_s = np.array([step.gap_s or FIRST_GAP_S for step in steps])
        self._timed = np.array([[step.paced_s is not None] for step in steps])
        self._log_gap = np.log(self._gaps_s)[:, None]
        self._n = n = start.states
        self._other = ~np.eye(n, dtype=bool) if n > 1 else np.ones((1, 1), dtype=bool)

        belief = np.concatenate([smooth(start, symbols_of(trace)) for trace in traces])
        used = belief.sum(axis=0) + 1
        log_median = (belief * self._log_gap).sum(axis=0) / used
        actions_per_spell = 1 / (1.05 - start.transition.diagonal())
        log_spread = np.full(n, np.log(0.6))
        log_duration = log_median + np.log(actions_per_spell - 0.7)
        self._timing = np.concatenate((log_median, log_spread, log_duration, log_spread))
        rows = (start.initial, start.transition, start.emission)
        self.start = np.concatenate([*(np.log(r + 1e-4).ravel() for r in rows), self._timing])
        # Each weight's curvature is about its count. L-BFGS converges far sooner if that is evened.
        counts = (start.initial * len(traces), *(used[:, None] * r for r in rows[1:]), *[used] * 4)
        self.unit = 1 / np.sqrt(np.concatenate([count.ravel() for count in counts]) + 2)

    def model(self, weights: Array) -> Hsmm:
        n = self._n
        initial, transition, emission, timing = np.split(weights, [n, n + n * n, -4 * n])
        chain = Hmm(
            softmax(initial),
            softmax(np.where(self._other, transition.reshape(n, n), -np.inf), axis=1),
            softmax(emission.reshape(n, -1), axis=1),
        )
        gaps, durations = timing.reshape(2, 2, n).copy()
        gaps[1], durations[1] = LEAST_SPREAD + np.exp(gaps[1]), LEAST_SPREAD + np.exp(durations[1])
        return Hsmm(chain, gaps, durations)

    def __call__(self, weights: Array) -> tuple[float, Array]:
        model = self.model(weights)
        chain, gap = model.chain, (self._log_gap, *model.gaps)
        likelihood = chain.emission.T[self._symbols] * np.where(self._timed, density(*gap), 1)
        value, belief, starts, moves, by_duration = spell_counts(
            self._ends, self._gaps_s, likelihood, chain.initial, chain.transition, model.durations
        )
        gradient = []
        for shares, counts, free in (
            (chain.initial, starts, True),
            (chain.transition, moves, self._other),
            (chain.emission, belief.T @ self._is_symbol, True),
        ):
            value += PSEUDO_COUNT * np.log(np.where(free, shares, 1)).sum()
            padded = counts + PSEUDO_COUNT * free
            gradient.append((padded - shares * padded.sum(axis=-1, keepdims=True)).ravel())
        by_gap = np.array([(slope * belief * self._timed).sum(axis=0) for slope in slopes(*gap)])
        by_gap[1] *= model.gaps[1] - LEAST_SPREAD
        by_duration[1] *= model.durations[1] - LEAST_SPREAD
        moved = weights[-len(self._timing) :] - self._timing
        gradient.append(np.concatenate((by_gap, by_duration)).ravel() - _TIMING_PRECISION * moved)
        return value - _TIMING_PRECISION * moved @ moved / 2, np.concatenate(gradient)


def fit(traces: Sequence[Trace], start: Hmm) -> Hsmm:
    objective = HsmmObjective(traces, start)

    def loss(scaled: Array) -> tuple[float, Array]:
        value, gradient = objective(scaled * objective.unit)
        return -value, -gradient * objective.unit

    limits = 15 / objective.unit  # a trial step must not underflow a probability
    best = minimize(
        loss,
        objective.start / objective.unit,
        jac=True,
        method="L-BFGS-B",
        bounds=np.column_stack((-limits, limits)),
        options={"maxiter": _MAX_ITERATIONS, "ftol": 1e-7},
    )
    return objective.model(best.x * objective.unit)
