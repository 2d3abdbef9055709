from math import log

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hmm.alphabet import SYMBOLS
from hmm.inference.filter import forward
from hmm.learn.baum_welch import Options, baum_welch, random_start
from hmm.learn.selection import bic, select
from hmm.model import Hmm
from hmm.naming import name_states
from tests.hmm.oracle import in_hmmlearn

PLANTED = Hmm(
    np.array([0.6, 0.3, 0.1]),
    np.array([[0.85, 0.1, 0.05], [0.2, 0.7, 0.1], [0.3, 0.1, 0.6]]),
    np.array([[0.8, 0.1, 0.05, 0.05], [0.05, 0.05, 0.85, 0.05], [0.05, 0.15, 0.05, 0.75]]),
)


@pytest.fixture(scope="module")
def trials():
    oracle = in_hmmlearn(PLANTED)
    return [oracle.sample(60 + seed, random_state=seed)[0].ravel() for seed in range(60)]


def test_iterations_match_hmmlearn_and_never_lose_likelihood(trials):
    start, plain = random_start(3, 4, 0, 0), Options(25, -np.inf, pseudo_count=0)
    (fit,) = baum_welch(trials, [start], plain)
    oracle = in_hmmlearn(start, n_iter=25, tol=-np.inf)
    oracle.fit(np.concatenate(trials)[:, None], [len(trial) for trial in trials])
    assert_allclose(fit.model.initial, oracle.startprob_, atol=1e-9)
    assert_allclose(fit.model.transition, oracle.transmat_, atol=1e-9)
    assert_allclose(fit.model.emission, oracle.emissionprob_, atol=1e-9)
    assert np.all(np.diff(fit.history) > 0)
    assert not fit.converged and len(fit.history) == 26


def test_bic_finds_the_planted_size_and_parameters(trials):
    selection = select(trials, 4, range(2, 6), restarts=6, seed=0)
    assert selection.model.states == 3
    assert_allclose(selection.model.transition, PLANTED.transition, atol=0.06)
    assert_allclose(selection.model.emission, PLANTED.emission, atol=0.06)
    log_likelihood = sum(
        forward(selection.best.fit.model, trial).log_likelihood for trial in trials
    )
    assert selection.best.bic == pytest.approx(
        -2 * log_likelihood + 17 * log(sum(map(len, trials)))
    )


def test_a_converged_fit_ends_where_hmmlearn_ends(trials):
    best = select(trials, 4, [3], restarts=2, seed=0).best
    column, lengths = np.concatenate(trials)[:, None], list(map(len, trials))
    oracle = in_hmmlearn(best.fit.start, n_iter=200, tol=0.01).fit(column, lengths)
    assert best.fit.converged and best.bic == pytest.approx(oracle.bic(column, lengths), abs=1e-6)


def test_a_restart_does_not_depend_on_its_neighbours_or_on_cores(trials):
    starts = [random_start(3, 4, 1, restart) for restart in range(35)]
    together = baum_welch(trials[:10], starts, Options(20))
    for index in (0, 17, 34):
        assert (
            baum_welch(trials[:10], [starts[index]], Options(20))[0].history
            == together[index].history
        )
    one, two = (select(trials[:10], 4, [2, 3], 40, 0, cores=cores).model for cores in (1, 2))
    assert np.array_equal(one.emission, two.emission)


@pytest.mark.parametrize("seed", range(3))
def test_dropping_hopeless_sizes_chooses_what_all_restarts_would(seed):
    random = np.random.default_rng(seed)
    trials = [random.choice(4, 120, p=random.dirichlet([0.4] * 4)) for _ in range(8)]
    chosen = select(trials, 4, range(2, 10), 16, seed)
    in_full = {
        size: min(
            bic(fit, 960)
            for fit in baum_welch(
                trials, [random_start(size, 4, seed, r) for r in range(16)], Options()
            )
        )
        for size in range(2, 10)
    }
    assert chosen.best.fit.model.states == min(in_full, key=in_full.get)
    assert chosen.best.bic <= min(in_full.values()) + 1e-6


def test_scant_data_gives_a_sound_model():
    model = select([np.array([3]), np.array([], dtype=np.int64)], 19, [5], 2, 0).model
    for rows in (model.initial, model.transition, model.emission):
        assert np.all(rows > 0)
        assert_allclose(rows.sum(axis=-1), 1)


def test_no_data_or_foreign_symbols_are_refused():
    for symbols in ([], [4]):
        with pytest.raises(ValueError, match="action"):
            select([np.array(symbols, dtype=np.int64)], 4, [2], 1, 0)


def test_states_are_named_after_what_they_emit():
    rows = [
        {"male.waypoint_add_delete": 0.6, "male.select_map": 0.4},
        {"uuv.select_map": 1},
        {"hale.engage": 1},
        {"all.select_sidebar": 0.6, "male.select_sidebar": 0.4},
        {"hale.engage": 1},
    ]
    emission = np.array([[row.get(symbol, 0) for symbol in SYMBOLS] for row in rows])
    model = Hmm(np.full(5, 0.2), np.tile([1.0, 0, 0, 0, 0], (5, 1)), emission)
    assert name_states(model, SYMBOLS) == (
        "MALE: threat navigation",
        "UUV: selecting on the map",
        "HALE: designation (1)",
        "Fleet: monitoring",
        "HALE: designation (2)",
    )
