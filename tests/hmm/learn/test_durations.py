from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from hmm.inference.gaps import GapDistribution
from hmm.inference.hsmm import Hsmm
from hmm.inference.tracking import follow
from hmm.learn.baum_welch import PSEUDO_COUNT, random_start
from hmm.learn.hsmm import HsmmObjective, fit
from hmm.learn.selection import select
from hmm.model import Hmm
from hmm.trace import symbols_of
from tests.hmm.synthetic import random_hsmm, sample_hsmm, seconds, step_of


def by_last_state(model, trace):
    """P(trace, its last action's state), over every segmentation and every labelling of it."""
    chain, totals = model.chain, np.zeros(model.states)
    clock = np.cumsum([0, *(step.gap_s or 1 for step in trace)])
    ages = np.maximum(0, clock[None] - clock[:, None])
    lasts = [seconds(*model.durations[:, k]).sf(ages) for k in range(model.states)]
    gaps = np.array([step.gap_s or 1 for step in trace])
    paces = [gaps * seconds(*model.gaps[:, k]).pdf(gaps) for k in range(model.states)]
    for cuts in product((False, True), repeat=len(trace) - 1):
        edges = [0, *(at for at, cut in enumerate(cuts, 1) if cut), len(trace)]
        for states in product(range(model.states), repeat=len(edges) - 1):
            chance = chain.initial[states[0]] * np.prod(
                [chain.transition[m] for m in pairwise(states)]
            )
            for state, (first, end) in zip(states, pairwise(edges), strict=True):
                chance *= (
                    lasts[state][first, end - 1] - (end < len(trace)) * lasts[state][first, end]
                )
                for at in range(first, end):
                    chance *= chain.emission[state, trace[at].symbol]
                    chance *= paces[state][at] if trace[at].paced_s else 1
            totals[states[-1]] += chance
    return totals


@settings(max_examples=12)
@given(st.integers(1, 3), st.integers(0, 999), st.integers(1, 5))
def test_the_filter_and_its_forecasts_match_every_segmentation(states, seed, length):
    model = random_hsmm(states, seed)
    trace = sample_hsmm(model, length, np.random.default_rng(seed))
    *_, (forecast, belief) = follow(model, trace)
    joint = by_last_state(model, trace)
    assert_allclose(belief, joint / joint.sum(), atol=1e-10)
    then = [by_last_state(model, [*trace[:-1], step_of(s, None)]).sum() for s in range(3)]
    assert_allclose(forecast.symbols, then / np.sum(then), atol=1e-10)


def test_silence_shifts_the_belief_to_the_slower_state():
    chain = Hmm(np.array([0.9, 0.1]), np.eye(2)[::-1], np.full((2, 3), 1 / 3))
    model = Hsmm(chain, np.array([[0, np.log(10)], [0.5, 0.5]]), np.ones((2, 2)))
    ((forecast, _),) = follow(model, [step_of()])
    # After 10 s, 1 / (1 + 10²) of the quick state is left, and half of the slow one.
    left = np.array([0.9 / 101, 0.1 / 2])
    assert_allclose(forecast.states_after(10), left / left.sum())
    assert_allclose(forecast.states_after(0), [0.9, 0.1])


@pytest.mark.parametrize("silent_s", [0, 3, 400])
def test_quantiles_of_a_mixture_match_scipy(silent_s):
    wait = GapDistribution(np.array([0.7, 0.3]), np.log([1.5, 20]), np.array([0.3, 0.6]))

    def left(at):
        return sum(share * seconds(*rest).sf(at) for share, *rest in zip(*wait, strict=True))

    found = wait.quantiles([0.1, 0.5, 0.9], silent_s)
    assert_allclose(left(found) / left(silent_s), [0.9, 0.5, 0.1], atol=0.005)


def test_the_learner_climbs_the_enumerated_likelihood():
    random = np.random.default_rng(1)
    traces = [sample_hsmm(random_hsmm(3, 1), length, random) for length in (4, 1, 5)]
    objective = HsmmObjective(traces, random_start(3, 3, 2, 0))
    value, _ = objective(objective.start)
    model = objective.model(objective.start)
    rows = model.chain.initial, model.chain.transition[~np.eye(3, dtype=bool)], model.chain.emission
    prior = PSEUDO_COUNT * sum(np.log(row).sum() for row in rows)
    assert value == pytest.approx(
        prior + sum(np.log(by_last_state(model, t).sum()) for t in traces)
    )
    weights = objective.start + random.normal(0, 0.3, len(objective.start))
    numeric = approx_fprime(weights, lambda w: objective(w)[0], 1e-7)
    assert_allclose(objective(weights)[1], numeric, atol=1e-4)


def test_planted_durations_gaps_and_emissions_are_recovered():
    emission = np.array([[0.8, 0.1, 0.05, 0.05], [0.05, 0.8, 0.1, 0.05], [0.05, 0.05, 0.3, 0.6]])
    chain = Hmm(
        np.full(3, 1 / 3), np.array([[0, 0.7, 0.3], [0.2, 0, 0.8], [0.5, 0.5, 0]]), emission
    )
    gaps = np.array([np.log([1, 4, 2]), [0.3, 0.5, 0.4]])
    durations = np.array([np.log([6, 25, 10]), [0.3, 0.2, 0.4]])
    random = np.random.default_rng(0)
    traces = [sample_hsmm(Hsmm(chain, gaps, durations), 100, random) for _ in range(50)]
    found = fit(traces, select([symbols_of(trace) for trace in traces], 4, [3], 8, 0).model)
    order = np.argsort(found.chain.emission.argmax(axis=1))
    assert_allclose(found.chain.reordered(order).emission, emission, atol=0.04)
    assert_allclose(found.chain.reordered(order).transition, chain.transition, atol=0.08)
    assert_allclose(found.gaps[:, order], gaps, atol=0.07)
    assert_allclose(found.durations[:, order], durations, atol=0.12)
