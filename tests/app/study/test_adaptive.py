"""The adaptive protocol, and yoked participants through withdrawal and merging."""

import polars as pl
import pytest

from app import api
from app.common.errors import Refusal
from app.store.writer import Writer
from app.study.presenter import Rehearsal
from app.trial.records import Note
from app.trial.runner import run_headless
from sim.operators.expert import Expert
from tests.app.study.studies import rehearse, write_study
from tests.helpers import reschu

YOKED = """
name = "yoked"
[[factors]]
name = "timing"
varies = "between"
levels = [{ name = "own", policy = "own.toml" }, { name = "yoked", policy = "twin.toml" }]
[[steps]]
type = "consent"
text = "Will you?"
[[steps]]
type = "trial"
scenario = "pickett"
assistant = "expert level=off"
duration_s = 150
"""


def yoked_study(folder, text=YOKED, to="own"):
    (folder / "own.toml").write_text(
        'rules = [{ signal = "waiting", on_at = 1, automation = "consent" }]'
    )
    (folder / "twin.toml").write_text(f'rules = [{{ yoked_to = "{to}", automation = "consent" }}]')
    return write_study(folder, text)


def switch_times(db):
    tables = api.read_tables(db, "trials", "switches")
    joined = tables["switches"].join(tables["trials"], "trial_id")
    return {who: own["time_s"].to_list() for (who,), own in joined.group_by("participant")}


def test_each_yoked_person_gets_another_earlier_ones_times_and_keeps_them(tmp_path, database):
    study = yoked_study(tmp_path)
    for who in "abcd":
        rehearse(study, database, who)
    times = switch_times(database.path)
    assert times["a"] == times["b"] != times["c"] == times["d"]
    trials = api.read_table(database.path, "trials")
    assert trials["yoked_to"].to_list() == [None, trials["uid"][0], None, trials["uid"][2]]

    reschu("withdraw", "a", "--db", database.path, "--yes")
    reschu("import", database.path, "--db", tmp_path / "all.db")
    reschu("verify", "--db", tmp_path / "all.db")
    assert switch_times(tmp_path / "all.db") == {who: times[who] for who in "bcd"}
    assert api.read_table(tmp_path / "all.db", "trials")["yoked_to"][0] == trials["uid"][0]


@pytest.mark.slow
def test_the_methods_and_a_deposit_say_who_was_yoked_and_no_one_persons_times(tmp_path, database):
    study, on = yoked_study(tmp_path), ("--db", database.path, "--include", "simulated")
    for who in "abcd":
        rehearse(study, database, who)
    reschu("report", *on, "--out", tmp_path / "r.html", "--figures", tmp_path / "f")
    methods = (tmp_path / "f" / "methods.md").read_text("utf-8")
    assert (
        "With timing = yoked: By the policy, the assistant acted by consent while the rule"
        in methods
    )
    assert "It was silent until the policy switched it on" in methods
    reschu("deposit", *on, "--out", tmp_path / "d")
    trials = pl.read_csv(tmp_path / "d/derivatives/reschu/trials.tsv", separator="\t")
    shares = {f"{r['participant_id']}_run-01": r["automated_share"] for r in trials.to_dicts()}
    twins = trials.filter(factor_timing="yoked").select("yoked_to", "automated_share").rows()
    assert len(twins) == 2 and all(shares[donor] == share for donor, share in twins)


def test_nobody_is_yoked_to_a_trial_whose_policy_had_no_gaze(tmp_path, database):
    class Untracked(Rehearsal):
        def mission(self, step, config):
            with Writer(database, config) as writer:
                run_headless(config, Expert(), writer)
                writer.add(Note(0, "signals", {"gaze_loss": 0.9}))

    text = f'gaze = "Eye"\nscreen_cm = [53, 30]\ndistance_cm = 60{YOKED}'
    yoked_study(tmp_path, text)
    policy = tmp_path / "own.toml"
    policy.write_text(policy.read_text().replace("waiting", "unseen_wait_s"))
    rehearse(study := write_study(tmp_path, text), database, "a", Untracked(database, "a"))
    rehearse(study, database, "b")
    assert api.read_table(database.path, "trials")["yoked_to"].to_list() == [None, "stand-in"]


def test_a_resumed_session_has_its_times_although_the_donor_has_withdrawn(tmp_path, database):
    class Crashing(Rehearsal):
        def mission(self, step, config):
            raise KeyboardInterrupt

    study = yoked_study(tmp_path)
    rehearse(study, database, "a")
    with pytest.raises(KeyboardInterrupt):
        rehearse(study, database, "b", Crashing(database, "b"))
    times = switch_times(database.path)["a"]
    reschu("withdraw", "a", "--db", database.path, "--yes")
    rehearse(study, database, "b")
    assert switch_times(database.path) == {"b": times}


def test_a_real_participant_is_never_yoked_to_a_synthetic_one(tmp_path, database):
    class Unseen(Rehearsal):
        def page(self, step):
            raise AssertionError("it should stop before consent")

    study = yoked_study(tmp_path, YOKED.replace("between", "within") + "per_condition = true")
    rehearse(study, database, "first")  # a stand-in serves a rehearsal
    with pytest.raises(Refusal, match="Run a pilot first"):
        rehearse(study, database, "001", Unseen(database, "001"), kind="real")


def test_check_refuses_a_yoke_to_nowhere_and_an_unknown_signal(tmp_path):
    with pytest.raises(Refusal, match='did you mean "own"'):
        yoked_study(tmp_path, to="owm")
    with pytest.raises(Refusal, match="needs a policy that is not yoked"):
        yoked_study(tmp_path, YOKED.replace(', policy = "own.toml"', ""))
    (tmp_path / "own.toml").write_text('rules = [{ signal = "panic", on_at = 1, cue = true }]')
    with pytest.raises(Refusal, match=r'own\.toml: rules, item 1\.signal: there is no "panic"'):
        write_study(tmp_path, YOKED)


def test_a_session_runs_the_policy_class_that_it_stored(tmp_path, database):
    class Editing(Rehearsal):
        def page(self, step):
            (tmp_path / "mine.py").write_text("raise SystemExit")
            return True

    (tmp_path / "mine.py").write_text(
        "class Mine:\n    def decide(self, view, signals, state):\n        return {'vehicles': 2}"
    )
    study = yoked_study(tmp_path, YOKED.replace("own.toml", "mine.py:Mine"))
    for who in "ab":
        rehearse(study, database, who, Editing(database, who))
    assert switch_times(database.path)["a"] == switch_times(database.path)["b"][:1] == [0]


def test_the_report_flags_a_policy_and_an_assistant_that_never_acted(tmp_path, database):
    (tmp_path / "p.toml").write_text(
        'rules = [{ signal = "waiting", on_at = 9, automation = "consent" }]'
    )
    with pytest.warns(UserWarning, match="never acted"):
        api.simulate(
            "pickett", assistant="expert level=off", db=database.path, policy=tmp_path / "p.toml"
        )
    reschu("report", "--db", database.path, "--include", "simulated", "--out", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert all(f"The {aid} never acted in 1 of 1" in page for aid in ("policy", "assistant"))


@pytest.mark.slow
def test_the_adaptive_protocol_rehearses_and_its_load_rises_and_falls(tmp_path):
    reschu("new", tmp_path, "--protocol", "adaptive")
    db = tmp_path / "a.db"
    for who in "ab":
        reschu("run", tmp_path / "study.toml", "--participant", who, "--simulate", "--db", db)
    reschu("verify", "--db", db)
    tables = api.read_tables(db, "trials", "phases")
    trials = tables["trials"].filter(purpose="mission")
    share = dict(trials.group_by("factor_automation").agg(pl.col("automated_share").mean()).rows())
    assert share["none"] == 0 < share["adaptive"] < share["static"] == 1
    static = trials.filter(factor_automation="static")["advice_right_share"].to_list()
    assert static == pytest.approx([0.95, 0.7], abs=0.04)
    assert trials["rating"].min() >= 1 and trials["detection_hit_share"].min() > 0.6
    rates = dict(tables["phases"].group_by("phase").agg(pl.col("arrivals_per_min").mean()).rows())
    assert rates["high"] >= 1.5 * max(rates["low"], rates["low again"])
    reschu("report", "--db", db, "--include", "simulated", "--out", tmp_path / "r.html")
    assert "Minute by minute" in (tmp_path / "r.html").read_text("utf-8")
