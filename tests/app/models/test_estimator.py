"""Every kind of model, through the one interface."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from app import api
from app.importers.java_events import read_log
from app.models.inferring import infer
from app.store.reader import snapshot
from app.store.writer import Writer
from app.trial.runner import Trial, run_headless
from hmm.grammar.actions import ActionReader
from hmm.grammar.steps import steps
from hmm.inference.tracking import follow
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.geometry import Point
from sim.operators.expert import Expert
from tests.app.importers.java_logs import as_java_log, write_log
from tests.helpers import config_of, model, reschu, reschu_json, small

every_kind = pytest.mark.parametrize("name", ["boussemart", "hsmm", "context"])


@cache
def played(seed=1):
    return run_headless(config_of("duke-4", seed), Expert(1500, 9000)).events


def forecasts(name, events):
    made = follow(model(name).parameters, steps(events))
    return [np.r_[f.symbols, np.ravel(f.wait or [])].tolist() for f, _ in made]


@every_kind
@given(
    cut=st.integers(0, 60),
    other=st.integers(1, 3),
    start=st.integers(60, 400),
    delay=st.integers(1, 50_000),
)
def test_no_forecast_depends_on_what_follows_an_action_and_its_consequences(
    name, cut, other, start, delay
):
    events, reader = played(), ActionReader()
    at = [index for index, timed in enumerate(events) if reader.read(timed)][cut]
    end = at + 1
    while events[end].time_ms == events[at].time_ms and not ActionReader.read(reader, events[end]):
        end += 1
    shift = events[at].time_ms + delay - played(other)[start].time_ms
    future = [t._replace(time_ms=t.time_ms + shift) for t in played(other)[start : start + 80]]
    changed = forecasts(name, events[:end] + future)
    assert len(changed) > cut + 1
    assert changed[: cut + 2] == forecasts(name, events[: end + 80])[: cut + 2]


def test_an_immediate_consequence_does_reach_the_next_forecast():
    events = played()
    at = next(i for i, t in enumerate(events) if isinstance(t.event, ev.RouteCleared) and t.time_ms)
    assert any(t.actor == "operator" and t.time_ms == events[at].time_ms for t in events[:at])
    done = len(steps(events[:at]))
    assert (
        forecasts("context", events)[done]
        != forecasts("context", events[:at] + events[at + 1 :])[done]
    )


@every_kind
def test_a_mission_written_as_a_java_log_gives_the_same_forecasts(name, tmp_path):
    imported = read_log(write_log(tmp_path / "1.1.txt", as_java_log(played()))).events
    assert {ev.TargetDesignated, ev.WaypointAdded} <= {type(timed.event) for timed in imported}
    assert_allclose(forecasts(name, imported), forecasts(name, played()), atol=1e-9)


@every_kind
def test_what_is_shown_live_is_stored_and_is_what_the_whole_log_gives(name, database):
    config = replace(config_of("mit-4", assistant="expert"), model=model(name))
    with Writer(database, config) as writer:
        trial = run_headless(config, Expert(45_000), writer)
    with snapshot(database) as reader:
        stored = reader.estimates(1, reader.events(1)), reader.alerts(1)
    assert stored == (trial.estimates, trial.alerts) == infer(model(name), trial.events)
    assert run_headless(config, Expert(45_000)).estimates == trial.estimates
    after_actions = [e.probabilities for e in trial.estimates if e.cause == "action"]
    assert after_actions == [
        b.tolist() for _, b in follow(model(name).parameters, steps(trial.events))
    ]
    table = api.estimates(database.path, 1, name)
    assert table[model(name).state_names[0]].to_list() == [
        e.probabilities[0] for e in trial.estimates
    ]


@pytest.mark.parametrize("name", ["hsmm", "context", "outlook"])
def test_the_estimate_moves_in_silence_and_the_next_action_recedes(name):
    trial = Trial(replace(config_of(small()), model=model(name)))
    trial.start()
    trial.submit(cmd.Select(1, "right_click"))
    trial.advance(1000)
    early = trial.estimate
    trial.advance(40_000)
    assert (trial.estimate.cause, trial.estimate.actions_seen) == ("silence", 1)
    assert np.abs(np.subtract(early.probabilities, trial.estimate.probabilities)).max() > 0.05
    assert 0 < early.due_s[0] < early.due_s[1] < trial.estimate.due_s[1] < trial.estimate.due_s[2]


def test_a_long_silence_counts_as_monitoring():
    trial = Trial(config_of(small()))
    trial.start()
    trial.submit(cmd.AddWaypoint(1, Point(70, 140)))
    trial.advance(15_000)
    assert model().state_names[trial.estimate.state] == "monitoring"
    assert sum(trial.estimate.probabilities) == pytest.approx(1)


def test_a_visual_task_holds_the_state_until_it_ends():
    trial = Trial(config_of(small()))
    trial.start()
    trial.advance(50_000)
    trial.submit(cmd.Engage(1))
    trial.advance(60_000)
    assert model().state_names[trial.estimate.state] == "visual task"
    assert trial.estimate.cause == "searching" and max(trial.estimate.probabilities) > 0.99
    trial.submit(cmd.Mark(trial.view.search.camera.scene.answer.place))
    trial.submit(cmd.SubmitMark())
    assert trial.estimate.cause == "search_ended"
    assert model().state_names[trial.estimate.state] == "monitoring"


def test_the_default_model_learns_that_this_person_uses_tabs():
    trial = Trial(config_of(small()))
    trial.start()
    for turn in range(20):
        trial.advance(2000 * turn)
        trial.submit(cmd.Select(turn % 3 + 1, "tab"))
    first, last = (sum(trial.estimates[at].forecast[1::6]) for at in (0, -1))
    assert first < 0.05 and last > 0.6


@pytest.mark.parametrize("method", ["hsmm", "context", "outlook"])
def test_one_short_trial_and_an_empty_one_give_a_sound_model(method, database, tmp_path):
    for operator_ms in (500, None):
        config = config_of(small(duration_s=60), participant="a")
        with Writer(database, config) as writer:
            trial = Trial(config, writer)
            trial.start()
            if operator_ms:
                trial.submit(cmd.Select(1, "left_click"))
            trial.advance(60_000)
    fitted = api.train(database.path, method, states=range(1, 5), restarts=2)
    api.save_model(fitted, tmp_path / "m.json")
    # Nearly every symbol of this trial is new to it.
    estimates = infer(api.load_model(tmp_path / "m.json"), played()).estimates
    assert np.isfinite([[*e.probabilities, e.surprise_bits or 0] for e in estimates]).all()
    with pytest.raises(api.Refusal, match="needs 5 participants"):
        api.train(database.path, method, folds=5)


def test_models_are_chosen_by_name(database):
    reschu("simulate", "--duration", 120, "--model", "Boussemart", "--db", database.path)
    data = ("--db", database.path, "--include", "simulated")
    assert api.read_table(database.path, "trials")["model"].to_list() == ["boussemart"]
    assert reschu_json("evaluate", "--model", "hsmm", *data)["timing_gain_bits"] is not None
    assert 'did you mean "hsmm"' in reschu("evaluate", "--model", "hsm", *data, fails=True).stderr
