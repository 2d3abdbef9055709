import os
import signal
import subprocess

import numpy as np
import polars as pl
import psutil
import pytest
from distributed import LocalCluster

from app.models.user_models import file_names, save_user_model
from app.simulation.batches import figures, simulate
from app.users.hypotheses import interval, nearest_half, summarise
from app.users.sweep import design, sweep
from sim.operators.users.follower import Trust
from tests.app.store.test_store import eventually
from tests.app.users.test_models import PAPER_USER, user
from tests.helpers import command_line, config_of, read_csv, reschu, reschu_json
from tests.manual import carry_out

SHORT = {"acceptances": [0, 0.5, 1], "trials": 2, "duration_s": 120}


def test_rows_are_the_trials_that_simulate_plays_and_only_unchanged_ones_resume(tmp_path):
    journal = tmp_path / "journal"
    rows, resumed = sweep(design([user(), PAPER_USER], ["expert"], [0, 1], 2), journal)
    assert (rows.height, resumed) == (8, 0)
    for row in rows.iter_rows(named=True):
        player = {"rich": user(), "paper": PAPER_USER}[row["kind"]]
        config = config_of("pickett", row["seed"], "expert" if row["p"] else None)
        alone = figures(simulate(config, player, Trust(1)))
        assert (row["score"], row["damage"]) == (alone["score"], alone["damage"])

    journal.write_bytes(journal.read_bytes()[:-40])  # as a kill would leave it
    again, resumed = sweep(design([user(), PAPER_USER], ["expert"], [0, 1], 2), journal)
    assert again.equals(rows) and resumed == 6
    assert (
        sweep(design([user(choices={"lapse": 0.1}), PAPER_USER], ["expert"], [0, 1], 2), journal)[1]
        == 4
    )


@pytest.mark.slow
@pytest.mark.skipif("WINEPREFIX" in os.environ, reason="Dask's cluster never starts under Wine")
def test_a_dask_cluster_gives_the_same_rows():
    plan = design([user(), PAPER_USER], ["expert false_advice=0.2", "state-aware"], **SHORT)
    with LocalCluster(2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        on_dask, _ = sweep(plan, cluster=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 0
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        listening = {
            c.laddr.ip for p in processes for c in p.net_connections() if c.status == "LISTEN"
        }
    assert listening == {"127.0.0.1"}
    assert on_dask.equals(sweep(plan)[0]) and on_dask.equals(sweep(plan, cluster="local")[0])


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="one process cannot send Ctrl-C to another alone")
def test_ctrl_c_leaves_no_table_and_the_same_command_resumes(tmp_path):
    save_user_model(user("=<b>"), tmp_path / "u.json")
    out = tmp_path / "out"
    command = "users", "sweep", tmp_path / "u.json", "--out", out, "--trials", 8
    with subprocess.Popen(command_line(*command), stderr=subprocess.PIPE, text=True) as running:
        journal = out / "unfinished.jsonl"
        eventually(lambda: journal.exists() and journal.stat().st_size)
        running.send_signal(signal.SIGINT)
        assert "Traceback" not in running.stderr.read()
    assert [path.name for path in out.iterdir()] == [journal.name]
    assert 0 < reschu_json(*command)["resumed"] < 88
    assert {row["participant"] for row in read_csv(out / "sweep.csv")} == {"'=<b>"}
    assert "exists already" in reschu(*command, fails=True).stderr


def planted(gain_of_model):
    random = np.random.default_rng(0)
    nothing = dict.fromkeys(("damage", "commands", "suggestions", "followed", "refused"), 0)
    nothing |= dict.fromkeys(("automated_share", "cues", "time_in_hazards_s"), 0)
    return pl.DataFrame(
        {"participant": str(model), "kind": "rich", "assistant": "a", "p": p, "seed": seed}
        | {"score": 10 + model + p * gain_of_model(model) + random.normal(0, 0.3), "fault": None}
        | nothing
        for model in range(8)
        for p in (0.0, 0.5, 1.0)
        for seed in range(10)
    )


def verdicts(gain_of_model):
    (summary,) = summarise(planted(gain_of_model))
    return [row["verdict"] for row in summary["hypotheses"]]


def test_a_second_kind_of_model_of_the_same_people_narrows_no_interval():
    rich = planted(lambda model: 10 - model)
    (once,), (twice,) = map(summarise, (rich, rich.vstack(rich.with_columns(kind=pl.lit("paper")))))
    assert twice["by_p"][1]["score"] == pytest.approx(once["by_p"][1]["score"])
    assert twice["hypotheses"] == once["hypotheses"] and len(twice["by_model"]) == 16


def test_the_gap_between_assistants_is_paired():
    one = planted(lambda model: 10 - model)
    loss = pl.col("p") * (1 + (pl.col("seed") % 2 - 0.5) / 100)
    worse = one.with_columns(pl.col("score") - loss, assistant=pl.lit("b"))
    first, second = summarise(worse.vstack(one))
    assert (first["assistant"], first["behind"]) == ("a", None)
    assert second["behind"] == pytest.approx([0.5, 0.5, 0.5], abs=0.01)


@pytest.mark.parametrize(("levels", "ranked_at"), [([0, 0.25, 0.75], 0.75), ([0, 1], 1), ([0], 0)])
def test_assistants_are_ranked_at_the_acceptance_nearest_a_half(levels, ranked_at):
    assert nearest_half({"by_p": [{"p": p} for p in levels]})["p"] == ranked_at


def test_verdicts_follow_planted_effects():
    assert verdicts(lambda model: 10 - model) == ["holds", "holds"]
    assert verdicts(lambda model: model - 10) == ["does not hold", "does not hold"]
    assert verdicts(lambda model: 0) == ["undecided", "undecided"]
    assert interval(np.array([1, 2, 3])) == pytest.approx([2, 2 - 2.4841, 2 + 2.4841], abs=1e-4)


def test_any_participant_gets_a_safe_file_of_its_own(tmp_path):
    paths = file_names(["007", "../up", "a", "A", "é", "è"], "rich", tmp_path)
    assert {path.parent for path in paths} == {tmp_path} and paths[0].name == "rich-007.json"
    assert len({path.name.casefold() for path in paths}) == 6


@pytest.mark.slow
def test_the_manuals_page_works_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = "\n".join(carry_out("testing-assistants.md"))
    assert "3 rich models" in printed and "nudge.py:Nudge" in printed
    rows = read_csv(tmp_path / "sweep" / "sweep.csv")
    assert len(rows) == 3 * 2 * 3 * 3 and not any(row["fault"] for row in rows)
    assert any(int(row["followed"]) for row in rows if row["assistant"] == "nudge.py:Nudge")
    report = (tmp_path / "sweep" / "sweep.html").read_text("utf-8")
    assert "names users better than chance" in report and "name their database" not in report
