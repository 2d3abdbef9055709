from collections import defaultdict
from dataclasses import astuple, replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from app.models.operator_model import load_model
from app.trial.runner import run_headless
from hmm.grammar.actions import actions
from hmm.grammar.steps import steps
from hmm.inference.tracking import follow
from hmm.labels import rule_labels
from hmm.learn.context import Weights, fit
from hmm.learn.context_objective import Objective
from sim.operators.expert import Expert
from tests.helpers import config_of
from tests.hmm.synthetic import (
    context_choice,
    context_gap,
    random_context,
    sample_context,
    seconds,
)


def by_last_state(model, trace):
    """P(trace, its last state), over every path."""
    tables = []
    for step in trace:
        table = np.ones((model.states + 1, model.states))
        for came_from, state in np.ndindex(table.shape):
            chances = context_choice(model, came_from, step.before)[state]
            table[came_from, state] = (
                chances.sum() if step.row < 0 else chances[step.row, step.gesture]
            )
            if step.paced_s:
                gap = seconds(*context_gap(model, state, step.row, step.before))
                table[came_from, state] *= step.gap_s * gap.pdf(step.gap_s)
        tables.append(table)
    totals = np.zeros(model.states)
    for path in product(range(model.states), repeat=len(trace)):
        moves = zip(tables, (-1, *path), path, strict=False)
        totals[path[-1]] += np.prod([table[i, j] for table, i, j in moves])
    return totals


def with_all_tab(trace, at):
    return [*trace[:at], trace[at]._replace(row=-1, vehicle=None, symbol=0), *trace[at + 1 :]]


@settings(max_examples=10)
@given(st.integers(1, 3), st.integers(0, 999), st.integers(1, 4), st.booleans())
def test_the_filter_and_its_forecasts_match_every_path(states, seed, length, opens_all_tab):
    model = random_context(states, seed)
    trace = sample_context(model, length + 1, np.random.default_rng(seed))
    trace = with_all_tab(trace, 1) if opens_all_tab else trace
    *_, (_, belief), (forecast, _) = follow(model, trace)
    joint = by_last_state(model, trace[:-1])
    assert_allclose(belief, joint / joint.sum(), atol=1e-12)

    chances = sum(belief[s] * context_choice(model, s, trace[-1].before) for s in range(states))
    assert_allclose(forecast.states, chances.sum(axis=(1, 2)), atol=1e-12)
    # There is one vehicle of each kind. A tenth goes to the ALL tab, and 30 % of looks to tabs.
    by_mode = 0.9 * chances.sum(axis=0)
    by_mode[:, :2] = by_mode[:, :2] @ [[0.3, 0.7], [0, 1]]
    assert_allclose(forecast.symbols, [0.1, *by_mode.ravel()], atol=1e-12)
    assert forecast.wait.shares.sum() == pytest.approx(1)


def test_the_learner_climbs_the_enumerated_likelihood():
    random = np.random.default_rng(0)
    traces = [sample_context(random_context(3, 0), length, random) for length in (4, 1, 3)]
    traces[0] = with_all_tab(traces[0], 2)
    objective = Objective(traces)
    weights = Weights(objective, 3)
    vector = random.normal(0, 0.3, len(weights.precision))
    value, slopes = objective(model := weights.model(vector))
    assert value == pytest.approx(sum(np.log(by_last_state(model, t).sum()) for t in traces))
    numeric = approx_fprime(vector, lambda v: objective(weights.model(v))[0], 1e-7)
    assert_allclose(weights.gradient(slopes), numeric, atol=1e-4)
    labelled = random.uniform(size=(objective.steps, 3)), 0.3
    numeric = approx_fprime(vector, lambda v: objective(weights.model(v), *labelled)[0], 1e-7)
    assert_allclose(weights.gradient(objective(model, *labelled)[1]), numeric, atol=1e-4)


def test_planted_weights_are_recovered(monkeypatch):
    # The rules know nothing of planted states, so their labels would only mislead.
    monkeypatch.setattr("hmm.learn.context._LABELLED_SHARE", 0)
    planted, random = random_context(2, 5, size=0.4), np.random.default_rng(0)
    planted.state_logits[0, :, 2:5] = planted.state_logits[
        1, :, 5
    ] = -12  # as the learner ties its states
    planted = replace(planted, transition=np.array([[1.0, -1], [-0.5, 0.5], [0, 0]]))
    traces = [sample_context(planted, 150, random) for _ in range(41)]
    found = fit(traces[1:], [None] * 40, 2).model
    assert_allclose(found.vehicles, planted.vehicles, atol=0.2)
    assert_allclose(found.habits, planted.habits, atol=0.25)
    # Only this contrast of the transitions can be told from the other weights.
    stickiness = np.trace(found.transition) - found.transition[0, 1] - found.transition[1, 0]
    assert stickiness == pytest.approx(3, abs=0.5)
    ours, truth = (np.array([b for _, b in follow(m, traces[0])]) for m in (found, planted))
    assert np.abs(ours - truth).mean() < 0.03


def test_wild_weights_still_give_probabilities():
    model = random_context(3, 1)
    wild = type(model)(*(300 * part for part in astuple(model)))
    for forecast, belief in follow(wild, sample_context(model, 30, np.random.default_rng(0))):
        assert forecast.symbols.min() > 0 and forecast.symbols.sum() == pytest.approx(1)
        assert belief.sum() == pytest.approx(1)


@pytest.mark.parametrize("operator", [Expert(), Expert(1500, 9000)], ids=["instant", "slow"])
def test_the_shipped_states_mean_what_they_say_at_any_pace(operator):
    model, events = load_model("context"), run_headless(config_of("mit-4"), operator).events
    beliefs = [belief for _, belief in follow(model.parameters, steps(events))]
    named = defaultdict(list)
    for action, label, belief in zip(
        actions(events), rule_labels(actions(events)), beliefs, strict=True
    ):
        kind = label if "select" in action.symbol else "operation"
        named[kind].append(model.state_names[belief.argmax()] == label)
    assert all(named["operation"]) and np.mean(named["visual task"]) > 0.9
