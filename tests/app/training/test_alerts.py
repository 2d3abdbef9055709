from dataclasses import replace
from random import Random

import numpy as np
import pytest

from app.cli.monitor import describe
from app.models.inferring import infer
from app.models.model_files import AlertSettings
from app.store.live import current_activity
from app.store.writer import Writer
from app.training.anomalies import STYLES, plant
from app.trial.runner import Trial, run_headless
from hmm.grammar.actions import actions
from hmm.inference.alerts import thresholds_for, trials_needed
from sim.core import commands as cmd
from sim.core.geometry import Point
from sim.operators.expert import Expert
from tests.app.models.test_estimator import played
from tests.helpers import config_of, model, small


def watched(recorder=None, **thresholds):
    alerts = AlertSettings(false_alarms=0.1, thresholds=thresholds)
    trial = Trial(replace(config_of(small()), model=replace(model(), alerts=alerts)), recorder)
    trial.start()
    return trial


def test_silence_counts_from_the_first_arrival_and_any_command_resets_it():
    trial = watched(overdue=30, stuck=20)
    trial.advance(45_000)  # the HALE arrived at 20 s
    trial.submit(cmd.Engage(1))  # refused, yet a command
    trial.advance(74_999)
    assert trial.alerts == []
    trial.advance(200_000)
    assert trial.alerts == [(75_000, "overdue", 30)]
    trial.submit(cmd.Engage(1))
    trial.advance(215_000)
    trial.submit(cmd.Pan(Point(500, 500)))
    trial.advance(300_000)
    assert trial.alerts[1:] == [(235_000, "stuck", 20)]


def test_an_alert_reaches_the_monitor(database):
    with Writer(database, config_of(small())) as writer:
        watched(writer, overdue=30).advance(60_000)
    shown = describe({"database": database.path, **current_activity(database)})
    assert "at 00:50: No command for 30 s while a vehicle waits" in shown


@pytest.mark.parametrize(
    ("departure", "signs"),
    [("lapse", {"overdue", "stuck"}), ("random clicking", {"erratic"}), ("fixation", {"fixation"})],
)
def test_the_shipped_thresholds_catch_planted_departures(departure, signs):
    caught = 0
    for seed in range(1, 7):
        start_ms, events = plant(played(seed), departure, Random(seed))
        assert [t for t in events if t.time_ms <= start_ms] == [
            t for t in played(seed) if t.time_ms <= start_ms
        ]
        caught += any(
            a.sign in signs for a in infer(model(), events).alerts if a.time_ms > start_ms
        )
    assert caught >= 3


@pytest.mark.parametrize("style", STYLES)
def test_a_diligent_operator_raises_none_in_any_style(style):
    events = run_headless(config_of("duke-6"), Expert(1500, 9000)).events
    restyled = STYLES[style](events)
    done, redone = (
        [a[:3] for a in actions(e) if "select" not in a.symbol] for e in (events, restyled)
    )
    assert done == redone and (style == "as played") == (restyled == events)
    assert infer(model(), restyled).alerts == []


@pytest.mark.parametrize("trials", [trials_needed(0.1), 200])
def test_thresholds_give_the_stated_rate_on_new_trials_in_the_worst_style(trials):
    random, rates = np.random.default_rng(0), []
    for _ in range(200):
        mild, wild, new = (
            random.exponential(mean, (n, 4)) for mean, n in ((5, trials), (20, trials), (20, 500))
        )
        rates.append((new > list(thresholds_for([mild, wild], 0.1).values())).any(axis=1).mean())
    assert 0.085 < np.mean(rates) < 0.105
