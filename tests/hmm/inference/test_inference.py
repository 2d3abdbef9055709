from itertools import pairwise, product
from math import log, prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from hmm.inference.filter import forecasts, forward
from hmm.inference.smoother import smooth
from hmm.inference.viterbi import viterbi
from hmm.learn.baum_welch import random_start
from hmm.model import Hmm
from tests.helpers import model as shipped
from tests.hmm.oracle import in_hmmlearn

tiny_models = st.builds(
    random_start, st.integers(1, 3), st.just(3), st.integers(0, 999), st.just(0)
)
short_trials = st.lists(st.integers(0, 2), min_size=1, max_size=6).map(np.array)


def joint(model, path, symbols):
    moves = prod(model.transition[step] for step in pairwise(path))
    emissions = prod(model.emission[step] for step in zip(path, symbols, strict=True))
    return model.initial[path[0]] * moves * emissions


def every_path(model, symbols):
    paths = product(range(model.states), repeat=len(symbols))
    return {path: joint(model, path, symbols) for path in paths}


def marginal(model, symbols, step):
    paths = every_path(model, symbols)
    shares = [sum(p for path, p in paths.items() if path[step] == s) for s in range(model.states)]
    return np.array(shares) / sum(shares)


@given(tiny_models, short_trials)
def test_filter_smoother_and_viterbi_match_enumeration(model, symbols):
    paths, result = every_path(model, symbols), forward(model, symbols)
    assert result.log_likelihood == pytest.approx(log(sum(paths.values())), abs=1e-12)
    for step, smoothed in enumerate(smooth(model, symbols)):
        assert_allclose(result.filtered[step], marginal(model, symbols[: step + 1], step))
        assert_allclose(smoothed, marginal(model, symbols, step))
    path, log_joint = viterbi(model, symbols)
    assert paths[tuple(path)] == pytest.approx(max(paths.values()), rel=1e-12)
    assert log_joint == pytest.approx(log(max(paths.values())), abs=1e-12)


@given(tiny_models, short_trials)
def test_a_forecast_is_the_chance_of_each_continuation_of_the_past(model, symbols):
    chances = [sum(every_path(model, [*symbols[:-1], then]).values()) for then in range(3)]
    assert_allclose(forecasts(model, symbols)[-1], np.array(chances) / sum(chances))


def test_all_three_match_hmmlearn_on_the_duke_logs(duke):
    model = shipped("boussemart").parameters
    oracle = in_hmmlearn(model)
    for symbols in [trial.symbols for trial in duke.trials]:
        column, result = symbols[:, None], forward(model, symbols)
        assert result.log_likelihood == pytest.approx(oracle.score(column), abs=1e-9, rel=0)
        assert_allclose(smooth(model, symbols), oracle.predict_proba(column), atol=1e-9, rtol=0)
        # hmmlearn has no filter, but its smoother equals one at the last step of a prefix.
        filtered = [oracle.predict_proba(column[: step + 1])[-1] for step in range(len(symbols))]
        assert_allclose(result.filtered, filtered, atol=1e-9, rtol=0)
        # Paths that make the same moves in another order tie, so compare their probabilities.
        best = pytest.approx(oracle.decode(column)[0], abs=1e-9, rel=0)
        path, log_joint = viterbi(model, symbols)
        assert log_joint == best and log(joint(model, path, symbols)) == best


def test_zeros_and_long_trials_give_no_nan():
    model = Hmm(np.array([1.0, 0]), np.eye(2), np.array([[1.0, 0, 0], [0, 1.0, 0]]))
    symbols = np.array([0, 2, 1] * 2000)
    assert np.isfinite(forward(model, symbols).log_likelihood)
    assert_allclose(smooth(model, symbols), [[1, 0]] * len(symbols))
    assert np.isfinite(viterbi(model, symbols)[1])


def test_an_empty_trial_gives_empty_answers():
    model, nothing = shipped("boussemart").parameters, np.array([], dtype=np.int64)
    assert forecasts(model, nothing).shape == (0, 19)
    assert smooth(model, nothing).shape == (0, model.states)
    assert len(viterbi(model, nothing)[0]) == 0
