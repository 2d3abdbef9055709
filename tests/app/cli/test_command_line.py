import os
import sys
from math import log2
from statistics import mean

import pytest

from app.analysis.selection import choose
from app.common.errors import Refusal
from app.devices import pc_check
from app.importers.java_logs import import_logs
from app.store.disk_check import check_storage
from app.store.reader import snapshot
from app.store.writer import Writer
from app.trial.runner import run_headless
from hmm.alphabet import SYMBOLS
from sim.operators.expert import Expert
from tests.app.importers.java_logs import PLAY, log_text, write_log
from tests.helpers import config_of, read_csv, reschu, reschu_json, small


def record(database, **who):
    config = config_of(small(duration_s=70), **who)
    with Writer(database, config) as writer:
        run_headless(config, Expert(), writer)


def test_trials_spread_over_the_cores_are_those_played_in_turn():
    short = "simulate", "--scenario", "pickett", "--duration", 60, "--assistant", "expert"
    spread = reschu_json(*short, "--trials", 50, "--seed", 1)["trials"]
    assert spread[45:] == reschu_json(*short, "--trials", 5, "--seed", 46)["trials"]


@pytest.mark.slow
def test_simulated_trials_go_through_train_evaluate_and_play(tmp_path):
    db, model, forecasts = tmp_path / "a.db", tmp_path / "m.json", tmp_path / "f.csv"
    run = reschu_json("simulate", "--trials", 3, "--seed", 4, "--db", db)["trials"]
    listed = reschu_json("trials", "--db", db)["trials"]
    assert [(t["seed"], t["score"]) for t in run] == [(t["seed"], t["score"]) for t in listed]
    assert all(trial["commands"] > trial["score"] > 0 for trial in run)

    training = ("train", "--db", db, "--out", model, "--states", "2-3", "--restarts", 2)
    assert "--include simulated" in reschu(*training, fails=True).stderr
    trained = reschu_json(*training, "--include", "simulated")
    assert trained["bic"] == min(candidate["bic"] for candidate in trained["candidates"])
    assert "--force" in reschu(*training, "--include", "simulated", fails=True).stderr

    scoring = ("evaluate", "--db", db, "--model", model, "--include", "simulated")
    scored, rows = reschu_json(*scoring, "--forecasts", forecasts), read_csv(forecasts)
    assert list(rows[0]) == ["trial_id", "index", "symbol", *SYMBOLS]
    bits = mean(-log2(float(row[row["symbol"]])) for row in rows)
    assert (scored["bits_per_action"], scored["seen_in_training"]) == (pytest.approx(bits), 3)


def test_export_writes_every_trial_and_keeps_text_as_text(database, tmp_path):
    for participant in ("007", "=1+1", "李雷", None):
        record(database, participant=participant)
    import_logs([write_log(tmp_path / "logs" / "9.1.txt", log_text(PLAY))], database.path)
    reschu("export", "--db", database.path, "--out", tmp_path / "out")

    trials, actions = (read_csv(tmp_path / "out" / f"{name}.csv") for name in ("trials", "actions"))
    assert [trial["participant"] for trial in trials] == ["007", "'=1+1", "李雷", "", "9"]
    imported = {"dataset": "logs", "source": "imported", "source_file": "9.1.txt", "seed": ""}
    assert trials[-1].items() >= (imported | {"status": "interrupted", "score": "1"}).items()
    assert list(actions[1].values())[:4] == ["1", "1", "20.0", "hale.engage"]
    for name, columns in {
        "inputs": "trial_id time_s kind button x y",
        "events": "trial_id index time_s type actor vehicle",
    }.items():
        header = (tmp_path / "out" / f"{name}.csv").read_text("utf-8-sig").splitlines()[0]
        assert set(columns.split()) <= set(header.split(","))
    assert (
        "exists already"
        in reschu("export", "--db", database.path, "--out", tmp_path / "out", fails=True).stderr
    )


def test_analyses_use_real_missions_of_one_dataset_unless_asked(database, tmp_path):
    for who in ({"participant": "a"}, {}, {"operator": "expert"}):
        record(database, **who)
    write_log(tmp_path / "logs" / "1.2.txt", log_text(PLAY))
    import_logs([write_log(tmp_path / "logs" / "1.1.txt").parent], database.path)
    with snapshot(database) as reader:
        with pytest.raises(Refusal, match="several datasets"):
            choose(reader)
        assert choose(reader, pool=True).left_out == {
            "practice": 1,
            "simulated": 1,
            "unfinished": 1,
        }
        assert len(choose(reader, ["free play"], include=["practice"]).trials) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("trials --db {}/typo.db", "there is no database here"),
        ("trials --db {}", "is a folder"),
        ("train --out {}/m.json --states 9-2", "--states"),
        ("simulate --scenario {}/gone.toml", "cannot be read"),
        ("play --assistant export --db {}/a.db", 'did you mean "expert"'),
        ("play --window 10x10 --db {}/a.db", "--window"),
        ("play --monitor 9 --db {}/a.db", "no monitor 9"),
        ("--db {}/a.db trials", "options go after the command"),
    ],
)
def test_a_refusal_is_one_message_and_leaves_nothing_behind(tmp_path, arguments, message):
    done = reschu(*(part.format(tmp_path) for part in arguments.split()), fails=True)
    assert message in done.stderr and len(done.stderr.splitlines()) == 1
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_play_says_so(tmp_path):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "XDG_RUNTIME_DIR")
    env = {name: value for name, value in os.environ.items() if name not in hidden}
    assert (
        "no window can be opened"
        in reschu("play", "--db", tmp_path / "a.db", fails=True, env=env).stderr
    )


def test_the_doctor_tells_good_from_bad(tmp_path):
    frames = [{"interval_p99_ms": ms, "work_p99_ms": 5} for ms in (17, 25, 60)]
    assert [pc_check.judge_frames(f).verdict for f in frames] == ["ok", "warning", "problem"]
    assert pc_check.judge_display(1024, 768, 1).verdict == "problem"
    assert check_storage(tmp_path / "new" / "a.db")[0].verdict == "ok"
    assert list(tmp_path.iterdir()) == []
    assert "cloud-synced" in check_storage(tmp_path / "OneDrive" / "a.db")[0].says
    (tmp_path / "notes.db").write_text("not a database " * 50)
    assert [f.verdict for f in check_storage(tmp_path / "notes.db")] == ["problem"]


@pytest.mark.slow
def test_no_output_replaces_a_database_and_a_forced_export_leaves_nothing_stale(database, tmp_path):
    record(database, participant="a")
    db = ("--db", database.path, "--force")
    for command in (("report", "--out"), ("train", "--out"), ("evaluate", "--forecasts")):
        assert "never replaced" in reschu(*command, database.path, *db, fails=True).stderr
    for formats in ((), ("--format", "csv")):
        reschu("export", "--out", tmp_path / "out", *formats, *db)
    assert {path.suffix for path in (tmp_path / "out").iterdir()} == {".csv"}
