"""Fits the slow states, by expectation-maximisation.

The learner counts acts and exposure by the second, and lets the state change only between seconds.
Since a state lasts minutes, that differs little from the filter, which is exact.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from hmm.inference.slow_states import COULD, SlowStates
from hmm.learn.context_kernel import posteriors
from hmm.learn.examples import Timeline
from hmm.model import Array, Symbols
from hmm.moments import ACTS, NO_ACT, OVERALL

# How the states begin, as the sign of each act's log-multiplier. Starting there makes the fit
# the same every time, and its states alike from one set of people to another.
_STARTS = np.array([
    [1, 1, 1, 0, 0], [-1, -1, -1, -1, -1], [1, 1, -1, -1, -1], [-1, -1, 1, 1, 1],
    [1, -1, 0, 1, 1], [-1, 1, 0, 0, 0], [0, 0, 1, -1, 0], [0, 0, -1, 1, 0],
])  # fmt: skip
# The rates read only the demands on the operator, so that their own ways are left to the states.
_DEMANDS = [
    OVERALL.features.index(name)
    for name in (
        "always", "fleet size", "some wait", "how many wait", "how many threatened",
        "how many idle", "since search began, 6 s", "since search began, 25 s", "since start, 25 s",
    )
]  # fmt: skip
_ROUNDS, _ITERATIONS = 3, 12
_PRIOR_ACTS = 3.0  # each multiplier starts with this many acts at the usual rate
_PRECISION = 0.3  # of the Gaussian prior on the rates' weights
_REDRAW_RANGE_S = 30, 3000


def fit_slow_states(trials: Sequence[Timeline], states: int) -> SlowStates:
    features, exposure_s, counts, second, is_first = _pieces(trials)

    def by_second(values: Array) -> Array:
        return np.column_stack([np.bincount(second, own, len(is_first)) for own in values.T])

    done, pace = by_second(counts), np.ones_like(counts)
    multipliers, redraw_s = np.exp(0.4 * _STARTS[:states] * (states > 1)), 200.0
    for _ in range(_ROUNDS if states > 1 else 1):
        weights = np.column_stack([
            _poisson_regression(features, counts[:, act], exposure_s[:, act] * pace[:, act])
            for act in range(len(ACTS))
        ])  # fmt: skip
        expected = by_second(np.exp(features @ weights) * exposure_s)
        for _ in range(_ITERATIONS if states > 1 else 0):
            logs = done @ np.log(multipliers).T - expected @ multipliers.T
            likelihood = np.exp(logs - logs.max(axis=1, keepdims=True)) + 1e-100
            beliefs = _smooth(is_first, likelihood, redraw_s)[1]
            multipliers = (beliefs.T @ done + _PRIOR_ACTS) / (beliefs.T @ expected + _PRIOR_ACTS)
        if states > 1:
            pace, redraw_s = (beliefs @ multipliers)[second], _best_redraw_s(is_first, likelihood)
    rates = np.zeros((len(OVERALL.features), len(ACTS)))
    rates[_DEMANDS] = weights
    if states > 1:  # a multiplier of 1 is to be the usual rate, whatever the fit began with
        usual = (beliefs @ multipliers * expected).sum(axis=0) + _PRIOR_ACTS
        usual /= expected.sum(axis=0) + _PRIOR_ACTS
        multipliers, rates[0] = multipliers / usual, rates[0] + np.log(usual)
    order = np.argsort(-multipliers[:, ACTS.index("engage")], kind="stable")
    return SlowStates(rates, multipliers[order], redraw_s)


def _pieces(trials: Sequence[Timeline]) -> tuple[Array, Array, Array, Symbols, Array]:
    """Cut trials into the pieces between moments.

    Return each piece's features, its exposure to each act, the act that ended it, and its second
    among all the trials' seconds; and for each of those, whether it begins a trial.
    """
    parts = []
    is_first: list[bool] = []
    for time_ms, act, overall in trials:
        features = OVERALL.features_at(overall[:-1], time_ms[:-1, None])[:, _DEMANDS]
        exposure_s = overall[:-1, COULD] * np.diff(time_ms)[:, None] / 1000
        counts = np.eye(NO_ACT + 1)[act[1:], :NO_ACT] * overall[:-1, COULD]
        parts.append((features, exposure_s, counts, len(is_first) + time_ms[:-1] // 1000))
        is_first += [True] + [False] * int(time_ms[-1] // 1000)
    features, exposure_s, counts, second = map(np.concatenate, zip(*parts, strict=True))
    return features, exposure_s, counts, second, np.array(is_first)


def _poisson_regression(features: Array, counts: Array, exposure_s: Array) -> Array:
    observed, is_exposed = counts @ features, exposure_s > 0
    features, exposure_s = features[is_exposed], exposure_s[is_exposed]

    def loss(weights: Array) -> tuple[float, Array]:
        expected = exposure_s * np.exp(np.minimum(features @ weights, 30))
        value = expected.sum() - observed @ weights + _PRECISION * weights @ weights / 2
        return value, expected @ features - observed + _PRECISION * weights

    return np.asarray(minimize(loss, np.zeros(len(observed)), jac=True, method="L-BFGS-B").x)


def _smooth(is_first: Array, likelihood: Array, redraw_s: float) -> tuple[float, Array]:
    states, stays = likelihood.shape[1], np.exp(-1 / redraw_s)
    moves = np.vstack((stays * np.eye(states) + (1 - stays) / states, np.ones(states)))
    log_likelihood, beliefs, *_ = posteriors(is_first, moves, np.ones_like(likelihood), likelihood)
    return log_likelihood, beliefs


def _best_redraw_s(is_first: Array, likelihood: Array) -> float:
    best = minimize_scalar(
        lambda log_s: -_smooth(is_first, likelihood, np.exp(log_s))[0],
        bounds=np.log(_REDRAW_RANGE_S),
        options={"xatol": 0.05},
    )
    return float(np.exp(best.x))
