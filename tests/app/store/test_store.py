import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.common.errors import Refusal
from app.store import schema
from app.store.database import Database
from app.store.reader import snapshot
from app.store.writer import Writer
from app.trial.config import FREE_PLAY
from app.trial.runner import Trial, run_headless
from app.trial.unseen_pictures import avoiding
from sim.core import commands as cmd
from sim.operators.expert import Expert
from tests.helpers import config_of, small

ODD_NAME = "a b%#é.db" if os.name == "nt" else "a b%?#é.db"  # Windows allows no question mark


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def trials_in(database):
    with snapshot(database) as reader:
        return reader.trials()


@pytest.mark.parametrize("is_new", [False, True])
def test_the_migrations_and_a_new_file_both_have_the_schema(tmp_path, is_new):
    if not is_new:
        shutil.copy(Path(__file__).parents[2] / "formats" / "0001.db", tmp_path / "a.db")
    with Database(tmp_path / "a.db", create=True) as database, database.reading() as connection:
        assert len(database.uid) == 32
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION


def test_a_trial_is_on_disk_while_it_runs_and_unfinished_until_it_ends(database):
    config = config_of(small(), 5, participant="007'); DROP TABLE trials;--", assistant="expert")
    with Writer(database, config) as writer:
        trial = Trial(config, writer)
        trial.start()
        eventually(lambda: trials_in(database))
        assert trials_in(database)[0].status == "running"
        trial.submit(cmd.EndMission("aborted"))
    (row,) = trials_in(database)
    assert (row.participant, row.seed, row.status) == (config.participant, 5, "aborted")
    assert (row.source, row.purpose, row.assistant, row.model) == (
        "human",
        "mission",
        "expert",
        "outlook",
    )
    assert row.started_utc.endswith("+00:00") and row.code_version


def test_a_trial_that_never_starts_is_not_stored(database):
    with Writer(database, config_of(small())) as writer:
        Trial(config_of(small()), writer)
    assert trials_in(database) == []


def test_a_failed_write_is_kept_and_made_good(database):
    config = config_of(small())
    with Writer(database, config) as writer, closing(sqlite3.connect(database.path)) as other:
        other.execute(
            "CREATE TRIGGER jam BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'jammed'); END"
        )
        trial = run_headless(config, Expert(), writer)
        eventually(lambda: writer.trouble)
        assert "jammed" in writer.trouble and trials_in(database) == []
        other.execute("DROP TRIGGER jam")
    with snapshot(database) as reader:
        assert reader.events(writer.trial_id) == trial.events
        assert len(reader.rows("estimates", writer.trial_id)) == len(trial.estimates)


def test_after_closing_the_database_file_stands_alone(tmp_path):
    with (
        Database(tmp_path / ODD_NAME, create=True) as database,
        Writer(database, config_of(small())) as writer,
    ):
        run_headless(config_of(small()), Expert(), writer)
    assert [path.name for path in tmp_path.iterdir()] == [ODD_NAME]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "not a database"),
        ("CREATE TABLE trials (id)", "some other program"),
        (
            f"PRAGMA application_id = {schema.APPLICATION_ID};"
            "CREATE TABLE alembic_version AS SELECT '9999' AS version_num",
            "newer reschu",
        ),
    ],
)
def test_a_file_that_is_not_ours_is_refused_untouched(tmp_path, script, cause):
    path = tmp_path / "theirs.db"
    if script:
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)
    else:
        path.write_text("my thesis " * 100)
    before = path.read_bytes()
    with pytest.raises(Refusal, match=f"theirs.db: .*{cause}"):
        Database(path, create=True)
    assert path.read_bytes() == before and len(list(tmp_path.iterdir())) == 1


def test_a_participant_never_sees_a_scene_twice_but_others_get_the_same_ones(database):
    def play(participant):
        with snapshot(database) as reader:
            seen = reader.scenes_seen(FREE_PLAY, participant)
        config = avoiding(seen, config_of(small(), participant=participant))
        with Writer(database, config) as writer:
            run_headless(config, Expert(), writer)
        with snapshot(database) as reader:
            return reader.scenes_seen(FREE_PLAY, participant)[len(seen) :]

    first, second = play("a"), play("a")
    assert len(first) > 3 and not set(first) & set(second)
    assert play("b") == first
