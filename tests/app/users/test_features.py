from math import isnan

import numpy as np
import pytest
from numpy.testing import assert_allclose
from skrebate import ReliefF

from app.importers.java_events import read_log
from app.trial.runner import run_headless
from app.users.classifiers import relief
from app.users.habits import habits
from app.users.paper_features import paper_features
from app.users.traces import lacking, table, trace_of
from sim.core import commands as cmd
from sim.core.geometry import Point
from sim.operators.expert import Expert
from tests.app.importers.java_logs import as_java_log, write_log
from tests.helpers import config_of, small, started


@pytest.fixture(scope="module")
def by_hand():
    """Vehicle 1 flies east from (20, 100) at 2 cells a second, towards a hazard at (80, 100)."""
    hazards = {"count": 1, "places": [[80, 100]]}
    simulator = started(small(duration_s=100, engagement="instant", hazards=hazards))
    for time_s, command in [
        (3.0, cmd.Select(1, "left_click")),
        (3.5, cmd.Select(1, "right_click")),
        (4.2, cmd.BeginEdit(1, "add_waypoint")),
        (5.0, cmd.AddWaypoint(1, Point(80, 140))),
        (5.5, cmd.BeginEdit(1, "drag_waypoint")),
        (5.9, cmd.MoveWaypoint(1, Point(80, 140), Point(80, 141))),
        (23.0, cmd.Select(3, "right_click")),  # the HALE arrived at 20 s
        (24.0, cmd.Engage(3)),
        (63.0, cmd.Engage(2)),  # the UUV arrived at 60 s
    ]:
        simulator.advance(round(time_s * 1000))
        assert simulator.submit(command)
    simulator.advance(100_000)
    return simulator.events


def test_the_papers_36_features_match_a_hand_worked_trial(by_hand):
    features = paper_features(by_hand, 15)
    assert len(features) == 36
    spread = features.pop("average distance between UAVs")
    assert {name: value for name, value in features.items() if value} == {
        "tally: add WP": 1,
        "tally: change WP": 1,
        "tally: engage target": 2,
        "tally: NOP": 97,  # two of the four actions fell in one second
        "bigram tally: add WP→change WP": 1,
        "bigram tally: change WP→engage target": 1,
        "bigram tally: engage target→engage target": 1,
        "average distance to hazard before action": 50,
        # Waits of 3 and 4 s, and two that the end cuts short, the longer after 34.028 s.
        "average UAV idle time": pytest.approx(3 + 3 / 4 + 30.028 / 2),
        "actions per score": 4,
        "average time between hazard cross and action to fix": 5,
    }
    assert 100 < spread < 240
    opening = paper_features([t for t in by_hand if t.time_ms <= 3000], 15)
    assert opening["average distance between UAVs"] == pytest.approx((260 + 200 + 260) / 3)
    assert isnan(opening["average UAV idle time"])


def test_habits_match_the_same_trial(by_hand):
    done = habits(by_hand)
    assert done.pauses == {
        "look_to_menu": [0.5],
        "menu_to_waypoint": [0.7],
        "place_waypoint": [0.8],
        "drag_waypoint": [0.4],
        "reaction": [3, 3],
        "menu_to_engage": [1],
    }
    assert done.choices["look_first"] == [True, False]
    assert done.choices["use_button"] == [False, True]
    assert done.choices["adjust_waypoint"] == [True]


def test_a_java_log_lacks_the_two_distances_and_gives_the_rest_unchanged(tmp_path):
    config = config_of("duke-4")
    events = run_headless(config, Expert(1500, 9000)).events
    imported = read_log(write_log(tmp_path / "1.1.txt", as_java_log(events))).events
    traces = [trace_of("a", config.scenario, own) for own in (events, imported)]
    assert lacking(traces[:1]) == [] and len(lacking(traces)) == 2
    for features, size in (("paper", 34), ("ours", 32)):
        live, from_log = table(traces, features, lacking(traces)).values
        assert len(live) == size
        assert_allclose(from_log, live)


def test_relief_agrees_with_skrebate():
    random = np.random.default_rng(0)
    people = np.repeat(np.arange(3), 15)
    values = random.normal(size=(45, 5)) + np.outer(people, [3, 1, 0, 0, 0.3])
    theirs = ReliefF(n_neighbors=10, categorical_features=[], label_type="multiclass")
    assert_allclose(
        relief(values, people), theirs.fit(values, people).feature_importances_, atol=1e-6
    )
