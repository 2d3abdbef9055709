"""Databases that are damaged, mixed up, new by mistake, or from a newer release."""

import shutil
import sqlite3
import subprocess
import sys
import warnings
from collections import Counter
from contextlib import closing

import pytest

from app import api
from app.common.errors import Refusal
from app.store.database import Database
from app.study.presenter import Rehearsal
from tests.app.study.studies import SHORT, rehearse, write_study
from tests.helpers import read_csv, reschu, reschu_json

CRASH = """
import os, sys
from pathlib import Path
from app.store.database import Database
from app.store.rows import dataset_id
with Database(Path(sys.argv[1])).writing(checkpoint=False) as connection:
    dataset_id(connection, "last words")
os._exit(0)
"""


def zero_page(path, holding):
    """Wipe the page in the middle of those that hold these bytes."""
    data = bytearray(path.read_bytes())
    pages = [at for at in range(4096, len(data), 4096) if holding in data[at : at + 4096]]
    start = pages[len(pages) // 2]
    data[start : start + 4096] = bytes(4096)
    path.write_bytes(data)


@pytest.fixture
def hurt(tmp_path):
    """Five trials, of which the third has lost a page of events."""
    api.simulate("pickett", trials=5, db=(path := tmp_path / "hurt.db"))
    with closing(sqlite3.connect(path)) as connection:
        rows = connection.execute("SELECT trial_id, data FROM events ORDER BY seq").fetchall()
    times_seen = Counter(data for _, data in rows)
    its_own = [data for trial, data in rows if trial == 3 and times_seen[data] == 1]
    zero_page(path, its_own[len(its_own) // 2].encode())
    return path


@pytest.mark.slow
def test_a_new_session_and_every_readable_trial_come_out_of_a_damaged_file(hurt, tmp_path):
    with Database(hurt) as database:
        rehearse(write_study(tmp_path, SHORT), database, "new")
    said = reschu("export", "--db", hurt, "--out", tmp_path / "out").stderr
    assert "is damaged, and trial 3 cannot be read" in said
    statuses = [row["status"] for row in read_csv(tmp_path / "out" / "trials.csv")]
    assert statuses == ["complete"] * 2 + ["damaged"] + ["complete"] * 3
    assert len(read_csv(tmp_path / "out" / "answers.csv")) == 21
    page = tmp_path / "r.html"
    reschu("report", "--db", hurt, "--pool", "--include", "simulated", "--out", page)
    assert "trial 3 cannot be read" in page.read_text("utf-8")

    said = reschu("withdraw", "new", "--yes", "--db", hurt, fails=True).stderr
    assert "nothing was erased" in said
    assert reschu_json("import", hurt, "--db", tmp_path / "new.db")["added"] == 5
    assert reschu_json("verify", "--db", tmp_path / "new.db")["ok"]
    assert reschu_json("withdraw", "new", "--yes", "--db", tmp_path / "new.db")["erased"]["trials"]


@pytest.mark.slow
def test_whichever_page_is_lost_a_session_is_refused_or_can_be_got_out(tmp_path):
    study = write_study(tmp_path, SHORT)
    with Database(tmp_path / "sound.db", create=True) as database:
        for participant in "ab":
            rehearse(study, database, participant)
    sound, outcomes = (tmp_path / "sound.db").read_bytes(), set()
    for start in range(4096, len(sound), 4096):
        path = tmp_path / f"{start}.db"
        path.write_bytes(sound[:start] + bytes(4096) + sound[start + 4096 :])
        try:
            with Database(path) as database:
                rehearse(study, database, "new")
        except Refusal as refusal:
            assert "damaged" in str(refusal)
            outcomes.add("refused")
            continue
        with warnings.catch_warnings(action="ignore"):
            tables = api.read_tables(path, "trials", "answers")
        assert tables["trials"].filter(participant="new")["status"].to_list() == ["complete"]
        assert tables["answers"].filter(participant="new").height == 21
        outcomes.add("got out")
    assert outcomes == {"refused", "got out"}


def test_a_database_put_over_a_crashed_one_is_refused_untouched(tmp_path):
    crashed, other = tmp_path / "crashed.db", tmp_path / "other.db"
    api.simulate("pickett", db=crashed)
    api.simulate("mit-1", trials=2, db=other)
    subprocess.run([sys.executable, "-c", CRASH, crashed], check=True)
    own = crashed.read_bytes()
    shutil.copy(other, crashed)
    assert "Neither was touched" in reschu("trials", "--db", crashed, fails=True).stderr
    assert crashed.read_bytes() == other.read_bytes()
    crashed.write_bytes(own)
    assert len(reschu_json("trials", "--db", crashed)["trials"]) == 1
    assert b"last words" in crashed.read_bytes()


def test_a_new_database_is_announced(tmp_path):
    write_study(tmp_path, SHORT)
    run = "run", tmp_path, "--simulate", "--db", tmp_path / "a.db", "--participant"
    assert f"Starting a new database: {tmp_path / 'a.db'}" in reschu(*run, "1").stderr
    assert "new database" not in reschu(*run, "2").stderr


def test_one_id_in_two_windows_gets_a_plain_message(tmp_path, database):
    study = write_study(tmp_path, SHORT)

    class Slow(Rehearsal):
        def page(self, step):
            return step.type != "consent" or rehearse(study, database, "a")

    with pytest.raises(Refusal, match='"a" has meanwhile begun in another window'):
        rehearse(study, database, "a", Slow(database, "a"))


@pytest.mark.parametrize("table", ["events", "commands"])
def test_records_of_a_newer_version_are_refused(tmp_path, table):
    api.simulate("pickett", db=(path := tmp_path / "a.db"))
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"UPDATE {table} SET version = 99")
    assert "newer reschu" in reschu("verify", "--db", path, fails=True).stdout
    with pytest.raises(Refusal, match="newer reschu"):
        api.read_table(path, "trials")
