import gzip
import json
import os
import re
import shutil
import sys
from pathlib import Path

import polars as pl
import pygame
import pytest

from app import api
from app.analysis.deposit.safe_files import without_paths
from app.common.errors import Refusal
from app.store.database import Database
from app.study.items import Response
from app.study.presenter import Rehearsal
from app.trial.records import Note, RawInput
from sim.core import commands as cmd
from tests.app.study.studies import rehearse, write_study
from tests.app.ui.test_gaze import board, stored, threatened
from tests.end_to_end.namespaces import run_in_isolation
from tests.helpers import reschu

STUDY = """
# Written by Zcomment on her laptop.
name = "Zfolder"
seeds = "per_participant"
seed = 8675309
[[factors]]
name = "load"
varies = "within"
levels = [{{ name = "low" }}, {{ name = "high\t=1", settings.hazards.count = 3 }}]
[[steps]]
type = "instructions"
file = '{page}'
[[steps]]
type = "trial"
per_condition = true
scenario = "mit-1"
duration_s = 20
[[steps]]
type = "questionnaire"
questionnaire = "form.toml"
"""
FORM = """
shuffle = true
items = [
    { id = "said", type = "text", text = "Anything else?" },
    { id = "code", type = "number", text = "Your number?", min = 0, max = 99999999 },
    { id = "liked", type = "choice", text = "Liked it?", options = ["Yes", "No"] },
]
"""
PLANTED = (
    "Zid",
    "7654321",
    "Zcomment",
    "Zfolder",
    "Zhome",
    "Ztyped",
    "Zchat",
    "Znote",
    "Zpilot",
    "8675309",
)


class Telling(Rehearsal):
    """Types a name and their own number wherever they can."""

    def __init__(self, database, participant):
        super().__init__(database, participant)
        self.number = float(re.sub(r"\D", "", participant) or 0)

    def questionnaire(self, step, answers, store):
        typed = {"said": Response(text="Ztyped"), "code": Response(self.number)}
        super().questionnaire(
            step,
            answers,
            lambda page, *more: store({k: typed.get(k, v) for k, v in page.items()}, *more),
        )


@pytest.fixture
def planted(tmp_path):
    folder = tmp_path / "Zhome of mine" / "Zfolder"
    folder.mkdir(parents=True)
    (folder / "form.toml").write_text(FORM)
    (page := folder.parent / "page.txt").write_text(
        f"See {folder}/more.txt by 2027-01-04, Zid7654321."
    )
    study = write_study(folder, STUDY.format(page=page))
    with Database(tmp_path / "a.db", create=True) as database:
        for who in ("Zid7654321", "Zid7654322", "Zid7654323", "Zid-gone"):
            rehearse(study, database, who, Telling(database, who), "real")
        rehearse(study, database, "Zpilot", kind="pilot")
        with stored(database, threatened(participant="Zid-eyes")) as mission:
            mission.look(board, 3000)
            mission.screen.submit(cmd.SendMessage("I am Zchat"))
            mission.trial.record(Note(3000, "experimenter", {"choice": "resume", "text": "Znote"}))
            key = "key_down", None, "Zchat", 0, 0, None, None, None, None
            mission.trial.record(RawInput(3000, 0, "mission", *key))
            mission.click(mission.vehicle(1))
            mission.key(pygame.K_p, pygame.KMOD_CTRL | pygame.KMOD_SHIFT)
            mission.look(board, 1000)
            mission.press("resume")
            mission.look(None, 17_500)
    reschu("withdraw", "Zid-gone", "--yes", "--db", database.path)
    return database.path


def every_byte(folder):
    for path in folder.rglob("*"):
        content = path.read_bytes() if path.is_file() else b""
        content += gzip.decompress(content) if path.suffix == ".gz" else b""
        yield str(path.relative_to(folder)).encode() + b"\n" + content


def table(path):
    return pl.read_csv(path, separator="\t", null_values="n/a")


EVERYONE = {"pool": True, "include": ["simulated"]}


def test_nothing_planted_is_in_any_byte(planted, tmp_path):
    result = api.deposit(planted, out := tmp_path / "out", key=tmp_path / "key.csv", **EVERYONE)
    everything, source = b"\n".join(every_byte(out)).lower(), planted.read_bytes()
    stored_trials = api.read_table(planted, "trials")
    seeds = [str(seed) for seed in stored_trials["seed"] if seed > 1e6]
    for secret in (*PLANTED, *seeds, *stored_trials["uid"], tmp_path.name):
        assert secret in seeds or secret.encode() in source, secret
        assert secret.lower().encode() not in everything, secret
    assert not re.search(rb"20\d\d-\d\d-\d\d|\d\d:\d\d:\d\d|key_down\t|place\"\":", everything)
    assert (result["people"], result["trials"]) == (4, 7) and "2 pilot" in result["left_out"][-1]

    key = pl.read_csv(tmp_path / "key.csv").join(stored_trials, on="participant")
    trials = table(out / "derivatives/reschu/trials.tsv")
    assert trials["participant_id"].is_sorted() and "trial_id" not in trials.columns
    for column in ("actions", "idle_s"):
        assert sorted(trials["participant_id", column].rows()) == sorted(
            key["participant_id", column].rows()
        )
    answers = table(out / "derivatives/reschu/answers.tsv")
    assert answers["item"].to_list() == ["liked"] * 3 and set(answers["text"]) <= {"Yes", "No"}
    assert (out / "code/page.txt").read_text() == "See more.txt by [date], [ID]."
    (gaze,) = out.rglob("*.tsv.gz")
    times_s = pl.read_csv(gaze, separator="\t", has_header=False, null_values="n/a")[:, 0]
    assert abs(len(times_s) - 5000) < 5 and times_s.diff().min() > 0


def test_the_numbers_are_fresh_and_no_file_of_the_labs_is_replaced(planted, tmp_path):
    out, keys = tmp_path / "out", set()
    for _ in range(8):
        api.deposit(planted, out, key=tmp_path / "key.csv", force=True, **EVERYONE)
        keys.add((tmp_path / "key.csv").read_text("utf-8"))
    assert len(keys) > 1
    for folder, more, cause in (
        (out, {}, "add --force"),
        (out, {"key": out / "code" / "key.csv", "force": True}, "must not be inside"),
        (tmp_path, {"force": True}, "holds other files"),
        (out, {"key": planted / "key.csv", "force": True}, "is a file"),
    ):
        with pytest.raises(Refusal, match=cause):
            api.deposit(planted, folder, **more, **EVERYONE)
    assert (out / "README").exists() and not list(tmp_path.glob(".deposit*"))


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (r"open('C:\Users\A B\x.csv')", "open('x.csv')"),
        (r"in \\server\share\x.csv today", "in x.csv today"),
        ("/home/a b/mine.py:Mine level=off", "mine.py:Mine level=off"),
        ("![a](../../who/a.png)", "![a](a.png)"),
        ("and/or 3 / 4, https://example.org/a/b", "and/or 3 / 4, https://example.org/a/b"),
    ],
)
def test_a_path_keeps_only_its_last_part(text, kept):
    assert without_paths(text) == kept


@pytest.mark.slow
@pytest.mark.parametrize("choice", [("--pool",), ("--dataset", "Zfolder")], ids=["gaze", "no gaze"])
def test_the_bids_validator_passes(planted, tmp_path, choice):
    if not (validator := shutil.which("bids-validator-deno", path=Path(sys.executable).parent)):
        assert not os.environ.get("CI")
        pytest.skip("needs bids-validator-deno")
    out = tmp_path / "out"
    said = reschu(
        "deposit", "--db", planted, "--out", out, "--include", "simulated", *choice
    ).stdout
    assert "It leaves out" in said and bool(list(out.rglob("*.gz"))) == ("--pool" in choice)
    env = os.environ | {"DENO_NO_UPDATE_CHECK": "1"}
    done = run_in_isolation([validator, out, "--json"], env=env)
    issues = json.loads(done.stdout)["issues"]["issues"]
    assert [own for own in issues if own["severity"] == "error"] == [] and done.returncode == 0
