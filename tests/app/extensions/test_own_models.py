import time
from dataclasses import replace
from math import log2

import numpy as np
import polars as pl
import pytest

from app import api
from app.analysis.recording import Recording
from app.analysis.verify import verify
from app.common.errors import Refusal
from app.extensions import host
from app.models.inferring import infer
from app.store.database import Database
from app.store.live import current_activity
from app.store.reader import open_reader
from app.store.writer import Writer
from app.trial.policy import Policy, Rule
from app.trial.runner import run_headless
from app.ui.screens.replay import ReplayScreen
from app.ui.toolkit.window import Window
from hmm.alphabet import SYMBOLS
from sim.core import events as ev
from sim.operators.expert import Expert
from tests.app.study.studies import rehearse, write_study
from tests.app.ui.driver import Driver, Mission
from tests.helpers import config_of, of_type, reschu, reschu_json
from tests.manual import files_of

SIMULATED = {"include": ["simulated"]}


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    path = tmp_path_factory.mktemp("bench") / "a.db"
    api.simulate("pickett", trials=6, duration_s=100, db=path)
    return path


def giving(*parts, pause_s=0, fails_at_s=999):
    """A model that has no file, as in a notebook."""

    class Even:
        def estimate(self, now):
            time.sleep(pause_s * (now.time_s > 4))
            assert now.time_s < fails_at_s, "it broke"
            count, waits = len(now.vehicles), float(now.values("some_wait")[0])
            said = {
                "states": {"free": 1 - waits, "behind": waits},
                "action": np.full(19, 1 / 19),
                "next": dict.fromkeys(now.vehicles, 1 / count),
                "wait_s": [7] * count,
                "fix": [0.25] * count,
            }
            return {part: said[part] for part in parts}

    return Even


EVERYTHING = "states", "action", "next", "wait_s", "fix"


def test_even_chances_cost_what_they_should_and_the_rest_is_left_out(db):
    figures = api.evaluate(db, giving("action", "next"), **SIMULATED)
    assert figures["bits_per_action"] == pytest.approx(log2(19))
    assert figures["outlook"]["next_vehicle_bits"] == pytest.approx(log2(5))
    assert figures["outlook"]["fix_auc"] is None and figures["timing_gain_bits"] is None
    assert [row["trial_id"] for row in figures["by_trial"]] == [1, 2, 3, 4, 5, 6]
    alone = api.evaluate(db, giving("fix")(), **SIMULATED)
    assert alone["bits_per_action"] is alone["outlook"]["next_vehicle_bits"] is None
    assert alone["outlook"]["threats"] > 0 == figures["outlook"]["threats"]


def test_it_finds_no_later_event_and_none_of_its_training_anywhere_in_its_process(db):
    class Cheat:
        def learn(self, trials):
            import builtins

            builtins.kept, self.seen = trials, {trial.trial_id for trial in trials}

        def estimate(self, now):
            import builtins
            import gc

            assert not hasattr(builtins, "kept") and len(self.seen) == 3
            if now.time_s in (0, 20):
                found = (own for own in gc.get_objects() if type(own).__name__ == "TimedEvent")
                # Its trying out, before, lasted 4 s.
                assert max((own.time_ms for own in found), default=0) <= max(
                    4000, 1000 * now.time_s
                )
            return {"action": {"male.engage": 1}}

    assert api.evaluate(db, Cheat, folds=2, **SIMULATED)["folds"] == 2


def test_it_sees_each_event_once_and_the_features_of_the_table(db, tmp_path):
    log = tmp_path / "seen.npz"

    class Witness:
        def __init__(self):
            self.events, self.values = 0, {}

        def see(self, timed):
            self.events += 1

        def estimate(self, now):
            if now.time_s == int(now.time_s):
                self.values[now.time_s] = now.values()
            if now.time_s == 100:
                np.savez(log, events=self.events, values=list(self.values.values()))
            return {"states": {"one": 1}}

    api.estimates(db, 1, Witness)
    table, seen = api.features(db, "second", trials=1, **SIMULATED), np.load(log)
    columns = api.feature_columns().filter(role="feature")["column"].to_list()
    assert (table.select(columns).to_numpy() == seen["values"].reshape(table.height, -1)).all()
    assert seen["events"] == (api.read_table(db, "events", trials=1)["time_s"] < 100).sum()


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        (None, "should return a dict"),
        ({"nxt": [1, 0]}, "'nxt' is no part of an estimate; did you mean"),
        ({"next": [0.5, 0.6]}, "next: its chances should sum to 1, not 1.1"),
        ({"next": [1]}, "a list of 2 values"),
        ({"next": {0: 1}}, "there is no 0; it takes 1, 2"),
        ({"next": [float("nan"), 1]}, "should be numbers from 0 to 1"),
        ({"action": {"engage": 1}}, "there is no 'engage'"),
        ({"states": [1]}, "chances, by name"),
        ({"wait_s": {}}, "wait_s: lacks vehicle 1, which waits"),
        ({"wait_s": {1: (3, 2, 1)}}, "the 10, 50 and 90 % points"),
        ({"fix": {2: 7}}, "fix: should be numbers from 0 to 1"),
    ],
)
def test_a_wrong_output_is_refused_with_its_cause(said, cause):
    class Wrong:
        def estimate(self, now):
            return said

    with pytest.raises(Refusal, match=f"(?s)model Wrong: at .* s: .*{cause}"):
        api.load_model(Wrong)


def test_it_may_not_change_what_it_gives(db):
    class Fickle:
        def estimate(self, now):
            return {"states": {"a": 1} if now.time_s < 9 else {"b": 1}}

    with pytest.raises(Refusal, match="at 9 s: states: should always be a"):
        api.evaluate(db, Fickle, **SIMULATED)


def played(database, model, seconds=30, **more):
    config = replace(config_of("pickett", participant="p"), model=api.load_model(model))
    config = replace(
        config, scenario=config.scenario.model_copy(update={"duration_s": seconds}), **more
    )
    with Writer(database, config) as writer, Mission(config) as mission:
        for earlier in mission.tape:
            writer.add(earlier)
        mission.trial.listeners.append(writer.add)
        mission.trial.attach_operator(Expert())
        while mission.trial.running:
            mission.frame(250, draw=mission.trial.now_ms % 5000 == 0)
            time.sleep(0.004)
    return mission.trial


@pytest.mark.parametrize(
    "parts", [EVERYTHING, ("states",), ("action",), ("next",), ("wait_s", "fix")]
)
def test_whatever_it_gives_is_shown_stored_exported_and_replayed_without_its_code(
    database, tmp_path, parts
):
    trial = played(database, giving(*parts))
    assert not trial.faults and len(trial.estimates) > 20
    known = {
        (e.time_ms, e.actions_seen): e for e in infer(trial.config.model, trial.events).estimates
    }
    last = trial.estimates[-1]
    assert last.probabilities == known[last.time_ms, last.actions_seen].probabilities
    tables = api.read_tables(database.path)
    assert (
        tables["estimates"].is_empty()
        == tables["state_shares"].is_empty()
        == ("states" not in parts)
    )
    for column in ("next", "fix"):
        assert tables["outlook"][column].drop_nulls().is_empty() == (column not in parts)
    assert b"sources" not in database.path.read_bytes() and current_activity(database)
    reschu("report", "--db", database.path, "--out", tmp_path / "r.html")
    with open_reader(database.path) as reader:
        assert verify(reader, reader.trial(1)).problems == []
        screen = ReplayScreen(Recording(reader, 1))
    with Window((1620, 1056)) as window:
        driver = Driver(window, screen)
        screen.seek(20_000)
        driver.frame()
        screen.ui.images.close()
    assert screen.recording.estimates_are_as_shown


def test_a_slow_model_skips_estimates_and_a_failing_one_costs_nothing_else(database, monkeypatch):
    slow = played(database, giving("states", pause_s=0.2))
    assert not slow.faults and 1 < len(slow.estimates) < 30
    broken = played(database, giving("states", fails_at_s=10))
    assert "it broke" in broken.faults["filter"] and broken.events == slow.events
    monkeypatch.setattr(host, "TIME_LIMIT_S", 0.1)
    assert "took longer" in played(database, giving("states", pause_s=99), 60).faults["filter"]
    assert api.read_table(database.path, "trials")["status"].to_list() == ["complete"] * 3


def test_a_policy_acts_on_its_states_and_is_refused_what_it_lacks(database):
    rules = Policy(label="a", rules=[Rule(signal="state:behind", on_at=0.5, vehicles=2)])
    config = replace(config_of("pickett"), model=api.load_model(giving("states")), policy=rules)
    assert of_type(run_headless(config, Expert(9000)).events, ev.RuleSwitched)
    with pytest.raises(Refusal, match="risk"):
        api.simulate(model=giving("next"), policy="risk-cues")


@pytest.mark.slow
def test_a_trained_file_needs_no_other_and_runs_in_a_study(db, tmp_path):
    (code := tmp_path / "mine.py").write_text(files_of("your-own.md")["mine.py"])
    on, name = ("--db", db, "--include", "simulated"), f"{code}:Turns"
    assert "reschu train --model" in reschu("simulate", "--model", name, fails=True).stderr
    reschu("train", "--model", name, "--out", file := tmp_path / "study" / "m.json", *on)
    result = reschu_json(
        "compare", "--model", name, "--model", file, "--folds", 2, "--out", tmp_path / "c.html", *on
    )
    own, flattered = (
        result["models"][key]["next_vehicle_bits"][0] for key in list(result["models"])[:2]
    )
    assert flattered < own < log2(5) and list(result["seen_in_training"].values()) == [6]
    gap, low, high = result["differences"][0]["next_vehicle_bits"]
    assert low < gap == pytest.approx(own - flattered) and gap < high
    assert result["differences"][1]["bits_per_action"] is None

    code.unlink()
    steps = '[[steps]]\ntype = "trial"\nscenario = "pickett"\nduration_s = 9\nmodel = "m.json"'
    with Database(tmp_path / "s.db", create=True) as database:
        rehearse(write_study(file.parent, steps), database, "p")
    assert set(api.read_table(database.path, "estimates")["state_name"]) == {"keeping up", "behind"}


def test_estimates_come_for_many_trials_with_all_that_the_panel_shows(db):
    table = api.estimates(db, [2, 3])
    assert table["trial_id"].unique().sort().to_list() == [2, 3]
    for prefix, count in (("action:", len(SYMBOLS)), ("slow_state:", 4), ("next:", 5)):
        own = table.select(pl.col(f"^{prefix}.*$"))
        assert own.width == count and own.sum_horizontal().to_numpy() == pytest.approx(1, abs=1e-4)
    assert table.filter(trial_id=2)["risk:1"].equals(
        api.estimates(db, 2)["risk:1"], check_dtypes=False
    )
