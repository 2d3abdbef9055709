"""The outlook, from a trial's events to all who read it."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import cache
from math import exp

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from app import api
from app.importers.java_events import read_log
from app.models.inferring import Surroundings, estimator_for, infer
from app.models.user_models import operator_for
from app.scenarios.loading import load_alone
from app.store.reader import snapshot
from app.store.writer import Writer
from app.training.corpus import read_corpus
from app.training.forecasting import figures_by_fleet
from app.training.splits import by_participant
from app.trial.runner import Trial, run_headless
from hmm.grammar.moments import moments
from hmm.learn.outlook import Tuning, fit, fit_queue_alone
from hmm.moments import VEHICLE, Facts
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.geometry import Point
from sim.core.scenario import Scenario
from sim.episodes import episodes_of
from sim.operators.expert import Expert
from sim.operators.users.follower import Trust
from tests.app.importers.java_logs import as_java_log, write_log
from tests.helpers import config_of, model, read_csv, reschu, reschu_json, small

KNOWN = Surroundings(config_of("duke-4").scenario.hazards)
HAZARD_AHEAD = {"count": 1, "places": [[95, 100]], "move_every_s": 0}  # vehicle 1 is in it at 30 s


@cache
def played(seed=1):
    return run_headless(config_of("duke-4", seed), Expert(4000, 9000)).events


@cache
def whole():
    return infer(model(), played(), KNOWN).estimates


def begun(**changes):
    trial = Trial(config_of(small(**changes)))
    trial.start()
    return trial


def doing(trial):
    return model().state_names[trial.estimate.state]


@given(cut_ms=st.integers(0, 200_000), other=st.integers(2, 3), delay=st.integers(1, 3000))
def test_nothing_after_an_instant_changes_any_output_up_to_it(cut_ms, other, delay):
    future = [t for t in played(other) if t.time_ms > 100_000][:40]
    shift = cut_ms + delay - future[0].time_ms
    past = [timed for timed in played() if timed.time_ms <= cut_ms]
    future = [timed._replace(time_ms=timed.time_ms + shift) for timed in future]
    changed = infer(model(), past + future, KNOWN).estimates
    expected = [estimate for estimate in whole() if estimate.time_ms <= cut_ms]
    assert changed[: len(expected)] == expected and changed[len(expected)].time_ms > cut_ms


@pytest.mark.parametrize("assistant", [None, "expert,level=exception", "state-aware"])
def test_frame_by_frame_gives_what_the_whole_log_gives_and_is_stored(assistant, database):
    script = [{"type": "freeze", "at_s": 30, "ask": ["waiting"]}]
    scenario = load_alone("mit-4", 150).model_dump(mode="json")
    config = config_of(Scenario.model_validate(scenario | {"script": script}), 2, assistant)
    with Writer(database, config) as writer:
        trial = Trial(config, writer)
        trial.attach_operator(Expert(7000, 9000))
        trial.start()
        while trial.running:
            trial.advance(trial.now_ms + 170)
    known = Surroundings(config.scenario.hazards)
    with snapshot(database) as reader:
        stored = reader.estimates(1, reader.events(1)), reader.alerts(1)
    assert stored == (trial.estimates, trial.alerts) == infer(model(), trial.events, known)
    assert {e.time_ms for e in trial.estimates} >= set(range(0, 150_001, 1000))
    assert not trial.faults


def test_waits_and_threats_are_those_of_the_episodes():
    episodes, by_second = episodes_of(played()), {e.time_ms: e.outlook for e in whole()}
    assert len(episodes.waits) > 9 and len(episodes.threats) > 5
    for at_ms in range(0, 480_000, 1000):
        outlook = by_second[at_ms]
        waiting = {w.vehicle for w in episodes.waits if w.from_ms <= at_ms < w.until_ms}
        threatened = {
            t.vehicle
            for t in episodes.threats
            if t.from_ms <= at_ms < (1e9 if t.cleared_ms is None else t.cleared_ms)
        }
        assert (set(outlook.waits), set(outlook.risk)) == (waiting, threatened)
        assert sum(outlook.next.values()) == pytest.approx(1, abs=1e-5)
        assert all(0 < low <= wait <= high for low, wait, high in outlook.waits.values())


def test_attention_moves_to_a_vehicle_as_it_arrives_with_no_action_taken():
    trial, attention = (
        begun(targets={"land_places": [[120, 100], [150, 300], [100, 200], [150, 400]]}),
        [],
    )
    for at_ms in (5000, 50_000):  # vehicle 1 arrives at 50 s, before the others
        trial.advance(at_ms)
        attention.append(trial.operator_state().attention[1])
    assert list(trial.operator_state().wait_s) == [1] and attention[1] > attention[0] + 0.1


def test_neglect_moves_the_slow_state_and_lengthens_the_wait():
    trial = begun()
    trial.advance(51_000)
    early = trial.operator_state()
    trial.advance(140_000)
    late = trial.operator_state()
    assert "falls behind" in max(late.slow_states, key=late.slow_states.get)
    assert late.wait_s[1] > 2 * early.wait_s[1]
    assert late.wait_interval_s[1][0] < late.wait_s[1] < late.wait_interval_s[1][1]


@pytest.mark.parametrize("move_every_s", [0, 400])
def test_risk_combines_the_fix_with_the_time_to_the_hazard(move_every_s):
    trial = begun(hazards=HAZARD_AHEAD | {"move_every_s": move_every_s})
    trial.advance(10_000)
    fix, hazard_s, risk = trial.estimate.outlook.threats[1]
    stays = exp(-20 / move_every_s) if move_every_s else 1
    assert hazard_s == 20 and risk == pytest.approx((1 - fix) * stays, abs=1e-5)
    assert trial.operator_state().risk == {1: risk}
    trial.advance(31_000)
    assert trial.estimate.outlook.threats[1][1:] == (0, 1)
    trial.advance(46_000)
    assert not trial.estimate.outlook.threats


@pytest.mark.parametrize(
    ("edit", "activity"),
    [
        ("drag_goal", "normal navigation"),
        ("place_goal", "normal navigation"),
        ("add_waypoint", "threat navigation"),
    ],
)
def test_an_edit_is_shown_from_its_start_to_its_end(edit, activity):
    trial = begun()
    trial.advance(2000)
    trial.submit(cmd.BeginEdit(1, edit))
    assert doing(trial) == activity and trial.estimate.outlook.next[1] > 0.6
    trial.advance(14_000)
    trial.submit(cmd.SetGoal(2, Point(240, 100)), "assistant")
    assert doing(trial) == activity
    trial.submit(cmd.CancelEdit(1, edit))
    assert doing(trial) == "monitoring"


def test_the_tally_counts_turns_against_the_forecast_that_stood_before_them():
    trial, named = begun(), 0
    for turn, is_right in enumerate((True, False, True, True), 1):
        trial.advance(3500 * turn)
        first, second, *_ = trial.estimate.outlook.turns
        vehicle, named = first if is_right else second, named + is_right
        trial.submit(cmd.BeginEdit(vehicle, "drag_goal"))
        trial.submit(cmd.Select(vehicle, "left_click"))  # the same vehicle again is no turn
        assert trial.estimate.outlook.tally[:2] == (named, turn)
    assert trial.estimate.outlook.tally.by_chance == pytest.approx(1 / 3 + 3 / 2, abs=1e-3)


def test_accepted_advice_is_no_test_of_the_forecast():
    config = config_of("pickett", assistant="expert")
    trial = run_headless(config, operator_for("expert", 1, Trust(1.0)))
    own = [t for t in trial.events if t.actor == "operator" and not t.assisted]
    handled = [t for t in own if isinstance(t.event, (*ev.ROUTE_CHANGES, *ev.ENGAGEMENTS))]
    assert sum(t.assisted for t in trial.events) > 20
    assert trial.estimate.outlook.tally.turns <= len(handled)


def test_a_java_log_gives_arrivals_by_reckoning_and_no_risk(tmp_path):
    events = read_log(write_log(tmp_path / "1.1.txt", as_java_log(played()))).events
    live, imported = ({m.time_ms: m for m in moments(own)} for own in (played(), events))
    errors_s = []
    for at_ms in range(200_000, 480_000, 5000):
        true, reckoned = (
            Facts.of(own[at_ms].facts[None]).vehicles[0, :, VEHICLE.at["until due"]]
            for own in (live, imported)
        )
        known = np.isfinite(true) & np.isfinite(reckoned)
        errors_s += list(abs(true[known] - reckoned[known]) / 1000)
    assert len(errors_s) > 100 and np.median(errors_s) < 1
    threats = [t for e in infer(model(), events).estimates for t in e.outlook.threats.values()]
    assert threats and {threat[1:] for threat in threats} == {(None, None)}


def test_a_lone_vehicle_and_a_disabled_one():
    alone = begun(fleet={"vehicles": ["male"], "places": [[20, 100]]}, targets={"grey": []})
    alone.submit(cmd.Select(1, "tab"))
    assert alone.estimate.outlook.next == {1: 1} and alone.estimate.outlook.forecast_vehicle is None
    trial = begun(hazards=HAZARD_AHEAD, fleet={"disabling_damage": 0.1})
    trial.advance(40_000)
    assert trial.view.vehicles[1].status == "disabled" and trial.estimate.outlook.next[1] < 0.01
    assert not trial.faults and not alone.faults


def test_the_opening_estimate_is_the_one_that_the_mission_starts_with():
    estimator, config = estimator_for(model(), KNOWN), config_of(small())
    trial = Trial(config)
    before = trial.estimate
    trial.start()
    assert trial.estimates == [before] and not estimator.advance(5000)


@pytest.mark.slow
def test_export_evaluate_python_and_monitor_agree(database, tmp_path):
    config = config_of(load_alone("duke-4", 200), participant="a")
    with Writer(database, config) as writer:
        trial = run_headless(config, Expert(9000, 9000), writer)
    log = write_log(tmp_path / "1.1.txt", as_java_log(played()))
    api.import_logs(database.path, log, dataset="free play")
    out = tmp_path / "outlook.csv"
    figures = reschu_json("evaluate", "--db", database.path, "--outlook", out)["outlook"]
    assert figures["next_vehicle_bits"] < figures["uniform_bits"] and list(figures["by_fleet"]) == [
        "5"
    ]

    rows, tables = read_csv(out), api.read_tables(database.path)
    assert list(rows[0])[:7] == ["trial_id", "time_s", "vehicle", "next", "wait_s", "fix", "state"]
    assert len(rows) == (201 + 481) * 5
    scored = api.outlook(database.path)
    assert_frame_equal(pl.read_csv(out, infer_schema_length=None), scored, check_dtypes=False)
    exported = tables["outlook"].select(scored.columns)
    assert_frame_equal(exported, scored, check_dtypes=False, abs_tol=0.011)
    assert exported["next"].to_list() == pytest.approx(scored["next"].to_list(), abs=1e-6)
    assert tables["outlook"].drop_nulls("risk")["trial_id"].unique().to_list() == [1]
    for name in ("estimates", "slow_states"):
        assert tables[name]["trial_id"].unique().sort().to_list() == [1, 2]
    last = tables["slow_states"].filter(trial_id=1, time_s=200)
    assert last["probability"].to_list() == trial.estimate.slow_states
    assert tuple(last["state_name"]) == model().slow_state_names

    watched = reschu_json("monitor", "--db", database.path)["trial"]
    assert {
        row["vehicle"]: row["next"] for row in watched["outlook"]
    } == trial.estimate.outlook.next
    assert "named the next vehicle" in reschu("monitor", "--once", "--db", database.path).stdout
    reschu("report", "--db", database.path, "--out", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (
        f"took {figures['next_vehicle_bits']:.2f} bits" in page and "Calibration: The next" in page
    )


def test_other_models_give_a_next_that_stands_still_and_nothing_else(database):
    with Writer(
        database, config := replace(config_of(small(), participant="a"), model=model("context"))
    ) as writer:
        trial = run_headless(config, Expert(20_000), writer)
    table = api.outlook(database.path, "context").filter(vehicle=1)
    actions = sum(estimate.cause == "action" for estimate in trial.estimates)
    assert 1 < table["next"].n_unique() <= actions + 1
    assert table["wait_s"].is_null().all() and table["fix"].is_null().all()
    assert api.read_table(database.path, "outlook").is_empty()
    assert trial.operator_state().risk == {}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: file["networks"].pop("fix"), "networks: should be choice, wait"),
        (lambda file: file["multipliers"][1].pop(), "multipliers, row 2: has 4 numbers, not 5"),
        (lambda file: file["slow_state_names"].pop(), "needs 4 different names"),
        (lambda file: file["rates"].update(mood=[0] * 5), "rates.mood: is not a fact"),
        (
            lambda file: file["networks"]["wait"]["shared"]["always"].pop(),
            "wait.shared.always: has",
        ),
        (lambda file: file.update(redraw_s=0), "redraw_s"),
    ],
)
def test_a_spoilt_file_is_refused_with_the_place(spoil, message, tmp_path):
    spoil(file := json.loads(model().json))
    (tmp_path / "m.json").write_text(json.dumps(file))
    with pytest.raises(api.Refusal, match=f"m.json: .*{message}"):
        api.load_model(tmp_path / "m.json")


def test_wild_weights_give_sound_estimates(tmp_path):
    file, random = json.loads(model().json), np.random.default_rng(0)
    networks = file["networks"].values()
    for table in (
        file["rates"],
        file["habits"],
        *(own[k] for own in networks for k in ("vehicle", "shared")),
    ):
        table |= {
            name: random.choice([-1000, 1000], len(row)).tolist() for name, row in table.items()
        }
    (tmp_path / "m.json").write_text(json.dumps(file))
    for estimate in infer(api.load_model(tmp_path / "m.json"), played(), KNOWN).estimates:
        json.dumps([*estimate[3:6], *estimate[7:10], estimate.outlook.as_stored()], allow_nan=False)
        assert sum(estimate.outlook.next.values()) == pytest.approx(1, abs=1e-4)


def test_a_damaged_outlook_is_named(database):
    with Writer(database, config := config_of(small(duration_s=5), participant="a")) as writer:
        run_headless(config, Expert(), writer)
    with closing(sqlite3.connect(database.path)) as other, other:
        other.execute("UPDATE estimates SET outlook = substr(outlook, 1, 30) WHERE time_ms = 3000")
    with pytest.warns(match="the estimates of trial 1 cannot be read"):
        assert api.read_table(database.path, "outlook").is_empty()


@pytest.mark.slow
def test_on_real_people_it_sees_further_than_the_queue_alone(duke_db):
    split = by_participant(read_corpus(duke_db).acted, 4, 0)[0]
    packed = [trial.packed for trial in split.seen]
    own, simple = (
        figures_by_fleet(split.outlook_scores(replace(model(), parameters=fitted)))
        for fitted in (fit(packed, 4, Tuning()), fit_queue_alone(packed))
    )
    assert own["next_vehicle_bits"] < simple["next_vehicle_bits"] - 0.15
    assert own["wait_r2"] > simple["wait_r2"] + 0.03 and own["fix_auc"] > 0.75
    assert own["edits_as_monitoring"] == 0 and 0.85 < own["next_slope"] < 1.15
