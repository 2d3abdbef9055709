"""The continuous-time filter, against enumeration and SciPy's matrix exponential."""

from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import expm

from hmm.inference.slow_states import SlowFilter, SlowStates, name_slow_states
from hmm.moments import ACTS, NO_ACT


def case(seed, states, moments, redraw_s=3.0):
    random = np.random.default_rng(seed)
    model = SlowStates(None, np.exp(random.normal(0, 0.8, (states, len(ACTS)))), redraw_s)
    acts = np.r_[NO_ACT, random.integers(NO_ACT + 1, size=moments - 1)]
    return model, acts, random.uniform(0, 0.3, (moments, len(ACTS)))


def test_it_matches_a_sum_over_every_path():
    """The state may change between slices of time. Finer slices are extrapolated to none."""
    model, acts, rates = case(0, states=2, moments=4)
    acts[1:] = 1, NO_ACT, 2

    def by_enumeration(slices):
        stays = np.exp(-0.5 / slices / model.redraw_s)
        paths = np.array(list(product((0, 1), repeat=3 * slices + 1)))
        weights = np.prod(stays * (paths[:, 1:] == paths[:, :-1]) + (1 - stays) / 2, axis=1)
        for piece in range(3):
            own = paths[:, piece * slices : (piece + 1) * slices + 1]
            totals = (model.multipliers @ rates[piece])[own]
            weights *= np.exp(-np.trapezoid(totals, dx=0.5 / slices))
            if (act := acts[piece + 1]) != NO_ACT:
                weights *= rates[piece, act] * model.multipliers[own[:, -1], act]
        return np.bincount(paths[:, -1], weights) / weights.sum()

    belief = SlowFilter(model).follow(np.arange(4) / 2, acts, rates)[-1]
    assert abs(belief[0] - 0.5) > 0.05
    assert_allclose(belief, (4 * by_enumeration(4) - by_enumeration(2)) / 3, atol=1e-6)


@given(seed=st.integers(0, 99), states=st.integers(1, 8), cut=st.integers(1, 11))
def test_it_matches_the_matrix_exponential_however_the_moments_are_cut(seed, states, cut):
    model, acts, rates = case(seed, states, 12)
    times_s = np.r_[0, np.random.default_rng(seed).choice([0, 0.2, 1, 9], 11).cumsum()]
    generator = (np.full((states, states), 1 / states) - np.eye(states)) / model.redraw_s
    expected = [np.full(states, 1 / states)]
    for act, before, length_s in zip(acts[1:], rates, np.diff(times_s), strict=False):
        joint = expected[-1] @ expm((generator - np.diag(model.multipliers @ before)) * length_s)
        joint *= 1 if act == NO_ACT else model.multipliers[:, act]
        expected.append(joint / joint.sum())
    online = SlowFilter(model)
    parts = [online.follow(times_s[at], acts[at], rates[at]) for at in np.split(range(12), [cut])]
    assert_allclose(np.vstack(parts), expected, atol=1e-10)


def test_a_silence_favours_the_slow_state_and_never_underflows():
    model = SlowStates(None, np.array([[20.0] * 5, [0.5] * 5]), 300)
    rates = np.full((3, 5), 20.0)
    beliefs = SlowFilter(model).follow(np.array([0, 0.001, 3600]), np.full(3, NO_ACT), rates)
    assert 0.5 < beliefs[1, 1] < beliefs[2, 1] <= 1


def test_states_are_named_for_what_sets_them_apart():
    multipliers = [[1.5, 2, 1, 1, 1], [1, 0.5, 0.4, 0.6, 1], [1.1, 1, 1, 1, 3], [1, 1, 1, 1, 1]]
    assert name_slow_states(np.array(multipliers)) == (
        "quick searcher, keeps up",
        "falls behind, leaves routes",
        "average (1)",
        "average (2)",
    )
