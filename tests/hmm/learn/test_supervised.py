from math import log

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from app import api
from hmm.inference.filter import forecasts
from hmm.labels import rule_labels
from hmm.learn.baselines import previous_action
from hmm.learn.supervised import SmoothObjective, classic, smooth
from hmm.model import Hmm
from tests.helpers import read_csv, reschu, reschu_json
from tests.hmm.inference.test_inference import every_path
from tests.hmm.learn.test_learning import PLANTED
from tests.hmm.oracle import in_hmmlearn

TRIALS = [np.array([0, 1, 1, 2, 0]), np.array([2, 2])]
LABELS = [np.array([0, 0, -1, 1, 0]), np.array([1, -1])]


def test_rules_label_a_selection_by_what_it_leads_to():
    told = [
        (0, "male.select_map", 1, "visual task"),
        (1, "male.select_map", 1, "visual task"),
        (2, "male.engage", 1, "visual task"),
        (20, "uuv.select_sidebar", 2, "monitoring"),
        (21, "male.select_map", 1, "monitoring"),
        (40, "male.goal", 1, "normal navigation"),
        (41, "uuv.select_map", 2, "threat navigation"),
        (44, "uuv.waypoint_add_delete", 2, "threat navigation"),
        (45, "uuv.waypoint_edit", 2, None),
        (46, "all.select_sidebar", None, "monitoring"),
    ]
    actions = [(seconds * 1000, symbol, vehicle, False) for seconds, symbol, vehicle, _ in told]
    assert rule_labels(actions) == [label for *_, label in told]


def test_classic_counts_as_by_hand():
    model = classic(TRIALS, LABELS, 2, 3)
    assert_allclose(model.initial, [0.5, 0.5])
    assert_allclose(model.transition, [[0.5, 0.5], [1, 0]], atol=0.01)
    assert_allclose(model.emission, [[2 / 3, 1 / 3, 0], [0, 0, 1]], atol=0.01)
    chain = previous_action(TRIALS, 3)
    assert_allclose(
        forecasts(chain, np.array([1, 0]))[1], np.array([0.5, 1.5, 1.5]) / 3.5, atol=1e-9
    )


def test_the_smooth_objective_matches_enumeration_and_its_numerical_gradient():
    objective = SmoothObjective(TRIALS, LABELS, 2, 3)
    weights = np.random.default_rng(0).normal(size=objective.size)
    rows = objective.rows(weights)
    expected = 0.01 * sum(np.log(part).sum() for part in rows)
    for symbols, labels in zip(TRIALS, LABELS, strict=True):
        paths = every_path(Hmm(*rows), symbols)
        expected += log(
            sum(p for path, p in paths.items() if np.all((labels < 0) | (labels == path)))
        )
    value, gradient = objective(weights)
    assert value == pytest.approx(expected, abs=1e-10)
    assert_allclose(gradient, approx_fprime(weights, lambda w: objective(w)[0], 1e-7), atol=1e-5)


def test_both_recover_planted_parameters_and_smooth_does_so_from_half_the_labels():
    drawn = [in_hmmlearn(PLANTED).sample(100, random_state=seed) for seed in range(80)]
    trials, labels = [symbols.ravel() for symbols, _ in drawn], [states for _, states in drawn]
    random = np.random.default_rng(0)
    half = [np.where(random.random(100) < 0.5, -1, own) for own in labels]
    for model in (classic(trials, labels, 3, 4), smooth(trials, half, 3, 4)[-1]):
        assert_allclose(model.transition, PLANTED.transition, atol=0.04)
        assert_allclose(model.emission, PLANTED.emission, atol=0.04)
    assert np.abs(classic(trials, half, 3, 4).transition - PLANTED.transition).max() > 0.1


@pytest.mark.slow
def test_own_labels_train_and_compare_through_the_commands(tmp_path):
    data = ("--db", tmp_path / "a.db")
    reschu("simulate", "--trials", 4, "--seed", 1, "--duration", 300, *data)
    reschu("export", "--out", tmp_path, "--format", "csv", *data)
    data += ("--include", "simulated", "--labels", tmp_path / "labels.csv")
    rows = [
        f"{row['trial_id']};{row['index']};{'<b>Look' if 'select' in row['symbol'] else 'Act'}"
        for row in read_csv(tmp_path / "actions.csv")
    ]
    (tmp_path / "labels.csv").write_text("\n".join(["Trial ID;Index;Label", *rows[1:]]))
    trained = reschu_json("train", "--method", "smooth", "--out", tmp_path / "m.json", *data)
    assert (trained["state_names"], trained["coverage"]) == (["Act", "<b>Look"], 1 - 1 / len(rows))

    compare = ("compare", "--out", tmp_path / "c.html", "--states", "2-3", "--restarts", 2, *data)
    assert "needs 5 participants" in reschu(*compare, fails=True).stderr
    learners = reschu_json(*compare, "--hold-out", 3, "--folds", 2)["learners"]
    assert (
        learners["supervised"]["bits_per_action"][0] < learners["frequencies"]["bits_per_action"][0]
    )
    in_python = api.compare(tmp_path / "a.db", [2], 2, folds=2, include=["simulated"])["learners"]
    bits = {name: own["bits_per_action"][0] for name, own in in_python.items()}
    assert bits.keys() == learners.keys() and bits["previous action"] < bits["frequencies"]
    assert "<b>" not in (tmp_path / "c.html").read_text("utf-8")
    (tmp_path / "labels.csv").write_text("trial_id,index,label\n1,999,a")
    assert "line 2: trial 1 has only" in reschu(*compare, "--force", fails=True).stderr
