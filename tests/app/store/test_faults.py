import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from app.api import read_table, read_tables
from app.common.errors import Refusal
from app.common.paths import ASSETS
from app.models.outlook_estimator import OutlookEstimator
from app.store import database as database_module
from app.store.database import Database
from app.store.reader import snapshot
from app.store.writer import Writer
from app.trial.runner import Trial, run_headless
from sim.operators.expert import Expert, ExpertAssistant
from tests.app.cli.test_command_line import record
from tests.app.store.test_store import eventually
from tests.helpers import config_of, reschu_json, small

FORMATS = sorted((Path(__file__).parents[2] / "formats").glob("*.db"))
REBUILD = """
import sqlalchemy as sa
from alembic import op
revision, down_revision = "next", "{}"
def upgrade():
    with op.batch_alter_table("trials", recreate="always") as table:
        table.add_column(sa.Column("extra", sa.Text))
    {}
"""


@pytest.mark.parametrize(
    ("kind", "method", "part"),
    [(OutlookEstimator, "read", "filter"), (ExpertAssistant, "advise", "assistant")],
)
def test_a_failing_part_costs_no_data_and_is_stored(database, monkeypatch, kind, method, part):
    expected = run_headless(config_of(small(duration_s=70)), Expert()).events
    monkeypatch.setattr(kind, method, lambda *arguments: 1 / 0)
    record(database, assistant="expert" if part == "assistant" else None)
    with snapshot(database) as reader:
        (note,) = reader.rows("notes", 1)
        assert [t for t in reader.events(1) if t.actor != "policy"] == expected
    assert note.data["part"] == part and "ZeroDivisionError" in note.data["traceback"]


@pytest.mark.slow
def test_a_locked_database_is_refused_at_the_start_and_waited_for_in_mid_trial(database):
    config = config_of(small())
    with closing(sqlite3.connect(database.path)) as other, Writer(database, config) as writer:
        trial = Trial(config, writer)
        trial.start()
        other.execute("BEGIN IMMEDIATE")
        trial.advance(600_000)
        with pytest.raises(Refusal, match="another program is writing"):
            Writer(database, config)
        assert "locked" in writer.trouble
        other.rollback()
        eventually(lambda: not writer.trouble)
    with snapshot(database) as reader:
        assert reader.events(1) == trial.events


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: data[:8192] + bytes(len(data) - 8192)],
)
def test_a_damaged_file_is_refused_untouched(tmp_path, damage):
    path = tmp_path / "hurt.db"
    path.write_bytes(before := damage(FORMATS[-1].read_bytes()))
    with pytest.raises(Refusal, match="damaged"), Database(path, create=True) as database:
        Writer(database, config_of(small()))
    assert path.read_bytes() == before


def test_there_is_a_fixture_of_every_format():
    versions = (ASSETS.parent / "app" / "store" / "migrations" / "versions").glob("v*.py")
    assert [path.stem for path in FORMATS] == sorted(path.stem[1:5] for path in versions)


@pytest.mark.parametrize("fixture", FORMATS, ids=lambda path: path.stem)
def test_a_database_of_each_format_opens_whole(fixture, tmp_path):
    path = shutil.copy(fixture, tmp_path)
    tables = read_tables(path)
    assert tables["trials"].select("participant", "status", "score").rows() == [
        ("007", "complete", 1)
    ]
    assert [tables[name].height for name in ("answers", "probes", "visual_tasks")] == [1, 1, 1]
    assert tables["inputs"].height and tables["suggestions"].height
    assert reschu_json("verify", "--db", path)["ok"]


@pytest.mark.parametrize("fails", [False, True])
def test_a_migration_backs_up_first_and_is_all_or_nothing(tmp_path, monkeypatch, fails):
    path = Path(shutil.copy(FORMATS[-1], tmp_path / "old.db"))
    events = read_table(path, "events")
    scripts = shutil.copytree(ASSETS.parent / "app" / "store" / "migrations", tmp_path / "scripts")
    last_step = 'op.execute("nonsense")' if fails else ""
    (scripts / "versions" / "next.py").write_text(REBUILD.format(FORMATS[-1].stem, last_step))
    with monkeypatch.context() as newer:
        newer.setattr(database_module, "MIGRATIONS", str(scripts))
        newer.setattr(database_module, "REVISION", "next")
        if fails:
            with pytest.raises(Refusal, match="nonsense"):
                Database(path)
        else:
            assert read_table(path, "events").equals(events)
    assert read_table(tmp_path / f"old.format-{FORMATS[-1].stem}.backup.db", "events").equals(
        events
    )
    with closing(sqlite3.connect(path)) as connection:
        columns = [row[1] for row in connection.execute("PRAGMA table_info(trials)")]
    assert ("extra" in columns) != fails
