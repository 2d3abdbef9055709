"""The outlook's learners, on synthetic data with planted parameters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, log_softmax, logsumexp

from hmm.inference.gaps import LEAST_SPREAD
from hmm.learn import outlook_tasks as tasks
from hmm.learn.examples import Timeline
from hmm.learn.networks import Batch, Recipe, fit_network
from hmm.learn.slow_states import fit_slow_states
from hmm.moments import ACTS, NO_ACT, OVERALL

MULTIPLIERS = np.array([[1.5, 1.7, 1.4, 0.5, 1.0], [0.5, 0.3, 0.6, 1.5, 1.0]])
RATES_PER_S, CROWDING, REDRAW_S = np.array([0.06, 0.1, 0.05, 0.04, 0.1]), 0.7, 120


def planted_timeline(random, seconds=600):
    """Draw acts and changes of state as competing exponentials. A queue speeds up engaging."""
    state, moments = random.integers(2), []
    for second in range(seconds):
        crowd, now_s = np.log1p(second // 40 % 4), second
        row = OVERALL.blank | {"always": 1, "how many wait": crowd}
        row = list((row | {f"could {act}": 1 for act in ACTS}).values())
        moments.append((1000 * second, NO_ACT, row))
        while True:
            rates = RATES_PER_S * MULTIPLIERS[state] * np.exp([0, CROWDING * crowd, 0, 0, 0])
            waits_s = random.exponential(1 / np.r_[rates, 1 / REDRAW_S])
            if (now_s := now_s + waits_s.min()) >= second + 1:
                break
            if (act := waits_s.argmin()) == NO_ACT:
                state = random.integers(2)
            else:
                moments.append((int(1000 * now_s), act, row))
    return Timeline(*map(np.array, zip(*moments, strict=True)))


def test_planted_slow_states_are_recovered():
    random = np.random.default_rng(1)
    fitted = fit_slow_states([planted_timeline(random) for _ in range(60)], states=2)
    rates = np.exp(fitted.rates[OVERALL.features.index("always")]) * fitted.multipliers
    assert_allclose(rates, RATES_PER_S * MULTIPLIERS, rtol=0.15)
    crowding = fitted.rates[OVERALL.features.index("how many wait")]
    assert_allclose(crowding, [0, CROWDING, 0, 0, 0], atol=0.1)
    assert fitted.redraw_s == pytest.approx(REDRAW_S, rel=0.25)


def fitted_to(truth, hidden):
    random = np.random.default_rng(0)

    def draw():
        own = np.float32(random.normal(1, 2, (256, 1, 3)) * [1, 1, 0])
        shared = np.float32(np.c_[np.ones(256), random.normal(0, 1, 256)])
        happens = random.random(256) < expit(truth(own[:, 0], shared))
        return Batch(own, shared, lambda out: tasks.fix_slopes(out[:, 0], happens))

    recipe = Recipe(hidden, 1500, decay=0.01, dropout=0, sparsity=0)
    return fit_network(draw, np.zeros(1), recipe, random)


def test_planted_weights_are_recovered_and_a_feature_never_met_weighs_nothing():
    network = fitted_to(lambda own, shared: own @ [0.8, -0.3, 0] + shared @ [-1, 0.5], hidden=0)
    assert_allclose(
        np.r_[network.vehicle, network.shared][:, 0], [0.8, -0.3, 0, -1, 0.5], atol=0.04
    )
    assert not network.vehicle[2].any()


def test_hidden_units_learn_a_planted_bend():
    network = fitted_to(lambda own, shared: abs(own[:, 0] - shared[:, 1]) - 1.5, hidden=8)
    own, shared = np.c_[[-2, 0, 3], np.ones(3), np.zeros(3)], np.array([1, 0.5])
    units = own @ network.vehicle + shared @ network.shared
    logits = np.maximum(units[:, :8], 0) @ network.output + units[:, 8:]
    assert_allclose(logits[:, 0], [1, -1, 1], atol=0.25)
    assert not network.vehicle[2].any()


def wait_loss(outputs, log_s, is_seen):
    wait = stats.logistic(outputs[:, 0], LEAST_SPREAD + np.exp(outputs[:, 1]))
    return -np.where(is_seen, wait.logpdf(log_s), wait.logsf(log_s))


def gap_loss(outputs, log_s):
    parts = stats.logistic(outputs[:, 3:6], LEAST_SPREAD + np.exp(outputs[:, 6:]))
    return -logsumexp(log_softmax(outputs[:, :3], axis=1) + parts.logpdf(log_s[:, None]), axis=1)


def purpose_loss(outputs, purpose):
    return -log_softmax(outputs, axis=1)[range(4), purpose]


LOG_S, SEEN = np.array([-0.5, 1, 3, 4.7]), np.array([True, False, True, False])


@pytest.mark.parametrize(
    ("slopes", "loss", "width", "answers"),
    [
        (tasks.wait_slopes, wait_loss, 2, (LOG_S, SEEN)),
        (tasks.gap_slopes, gap_loss, 9, (LOG_S,)),
        (tasks.purpose_slopes, purpose_loss, 4, (np.array([0, 3, 1, 1]),)),
    ],
)
def test_slopes_are_those_of_scipys_likelihood(slopes, loss, width, answers):
    outputs = np.random.default_rng(0).normal(size=(4, width))
    steps = 1e-6 * np.eye(width)
    numeric = [(loss(outputs + h, *answers) - loss(outputs - h, *answers)) / 2e-6 for h in steps]
    assert_allclose(slopes(outputs, *answers), np.transpose(numeric), atol=1e-6)
