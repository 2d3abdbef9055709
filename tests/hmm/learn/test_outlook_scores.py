"""Outcomes on a hand-worked trial, and the figures against scikit-learn's."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score, roc_auc_score

from hmm.grammar.outcomes import outcomes_of
from hmm.learn.outlook_scores import (
    BySecond,
    Scores,
    binned,
    calibration,
    outlook_figures,
    score,
    with_intervals,
)
from hmm.moments import ACTIVITIES
from sim.core import events as ev
from sim.core.geometry import Point

HERE = Point(9, 9)
TRIAL = [
    ev.TimedEvent(*row)
    for row in [
        *((0, "system", ev.VehicleAdded(number, "male")) for number in (1, 2)),
        (0, "system", ev.MissionStarted()),
        (1500, "system", ev.VehicleArrived(1, "A")),  # served after 8 s from second 2
        (3000, "system", ev.RouteThreatened(2, HERE)),  # fixed in time
        (4500, "operator", ev.EditStarted(2, "add_waypoint")),
        (7000, "operator", ev.WaypointAdded(2, HERE)),
        (7000, "system", ev.RouteCleared(2)),
        (10_000, "operator", ev.SearchStarted(1, "A")),
        (12_000, "operator", ev.SearchAnswered(1, True)),
        (20_100, "system", ev.RouteThreatened(2, HERE)),  # passes by itself, before the change
        (25_000, "system", ev.RouteCleared(2)),
        (26_000, "operator", ev.EditStarted(2, "place_goal")),  # never completed
        (29_000, "operator", ev.VehicleSelected(1, "tab")),
        (30_000, "operator", ev.GoalSet(2, HERE, "B")),
        (40_000, "system", ev.VehicleArrived(2, "B")),  # never served
        (100_000, "system", ev.VehicleArrived(1, "C")),  # too near the end to be scored
        (190_000, "system", ev.RouteThreatened(1, HERE)),  # likewise
        (200_000, "system", ev.MissionEnded("complete", 1, 0)),
    ]
]


def test_a_hand_worked_trial():
    seconds = np.arange(201.0)[:, None] * np.ones(2)
    wait_s = seconds[..., None] * [0.5, 1, 2]
    state = np.where(np.arange(201) == 6, 3, 2)
    outlook = BySecond(0 * seconds + [0.25, 0.75], wait_s, seconds / 1000, state, ACTIVITIES)
    scores = score(outlook, outcomes_of(TRIAL))
    # Vehicle 2 is next in seconds 0 to 6 and 29; vehicle 1 in 7 to 28.
    assert scores.next_sums == pytest.approx([30, 8 * np.log2(4 / 3) + 22 * 2, 30])
    assert np.exp(scores.waits) == pytest.approx(np.array([[8, 1, 2, 4], [120, 20, 40, 80]]))
    assert scores.threats.tolist() == [[1, 0.003], [0, 0.021]]
    assert scores.edit_sums.tolist() == [2, 1]


def drawn(seed, overconfidence=1.0, cases=3000):
    random = np.random.default_rng(seed)
    logits, median = random.normal(-1, 1.5, cases), random.normal(2.5, 0.7, cases)
    happened, chances = random.random(cases) < expit(logits), expit(overconfidence * logits)
    waits = np.c_[median + random.normal(0, 0.5, cases), median - 0.64, median, median + 0.64]
    threats = np.c_[happened, chances.round(2)]
    return Scores(np.array([9, 9.0, 18]), binned(chances, happened), waits, threats, np.zeros(2))


def test_figures_agree_with_scikit_learn():
    scores = drawn(0, overconfidence=1.25)
    figures, (happened, chances) = outlook_figures(scores), scores.threats.T
    assert figures["fix_auc"] == pytest.approx(roc_auc_score(happened, chances))
    assert figures["wait_r2"] == pytest.approx(r2_score(scores.waits[:, 0], scores.waits[:, 2]))
    logits = np.log((chances + 1e-9) / (1 - chances + 1e-9)).clip(-12, 12)
    slope = LogisticRegression(C=1e9).fit(logits[:, None], happened).coef_.item()
    assert figures["fix_slope"] == pytest.approx(slope, abs=0.01)
    assert (figures["next_slope"], figures["wait_cover"]) == pytest.approx((0.8, 0.8), abs=0.05)
    assert figures["edits_as_monitoring"] is None


def test_a_calibrated_forecast_lies_on_the_diagonal():
    for points in calibration(drawn(1, cases=20_000)).values():
        forecast, seen = np.transpose(points)
        assert len(points) >= 8
        assert seen == pytest.approx(forecast, rel=0.1, abs=0.06)


def test_intervals_need_five_people_and_a_model_less_itself_is_nothing():
    people = [drawn(seed, cases=60) for seed in range(6)]
    value, low, high = with_intervals(people)["fix_auc"]
    assert low < value < high
    assert with_intervals(people[:4])["fix_auc"][1:] == [None, None]
    assert with_intervals(people, less=people)["wait_r2"] == [0, 0, 0]
