import sqlite3
from contextlib import closing

import pytest

from app.api import read_tables
from app.common.errors import Refusal
from app.store.backup import back_up
from tests.app.study.studies import SHORT, rehearse, write_study


def test_a_copy_of_an_open_database_is_whole_and_replaces_no_other(database, tmp_path):
    study = write_study(tmp_path, SHORT)
    rehearse(study, database, "a")
    first = back_up(database, tmp_path / "stick")
    rehearse(study, database, "b")
    second = back_up(database, tmp_path / "stick")
    assert sorted((tmp_path / "stick").iterdir()) == sorted({first, second}) and first != second
    assert read_tables(first)["trials"]["participant"].to_list() == ["a"]
    copied = read_tables(second)
    assert all(table.equals(copied[name]) for name, table in read_tables(database.path).items())


def test_a_copy_that_fails_its_check_is_not_kept(database, tmp_path):
    rehearse(write_study(tmp_path, SHORT), database, "a")
    with closing(sqlite3.connect(database.path)) as connection:
        connection.executescript(
            """CREATE TABLE extra (x); INSERT INTO extra VALUES (NULL); PRAGMA writable_schema = 1;
            UPDATE sqlite_master SET sql = 'CREATE TABLE extra (x NOT NULL)' WHERE name = 'extra'"""
        )
    with pytest.raises(Refusal, match="did not pass the check"):
        back_up(database, tmp_path / "stick")
    assert not list(tmp_path.glob("stick/*"))
