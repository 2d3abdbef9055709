"""Opens the database: checks that it is ours, brings it up to date, and sets SQLite's options."""

import json
import os
import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from sqlalchemy import URL, Connection, create_engine, event, func, select
from sqlalchemy.engine import ExceptionContext

from app.common.errors import Refusal
from app.store import wal_file
from app.store.schema import APPLICATION_ID, REVISION, metadata, station, trials

MIGRATIONS = "app.store:migrations"
NEWER = "was written by a newer reschu; upgrade to open it"
_LAST_ROWS = 500  # over the three pages that SQLite rearranges when one is full
_LEAST_SPACE = 20 * 2**20  # about an hour of trials
_HINTS = {
    sqlite3.SQLITE_BUSY: "; another program is writing to it",
    sqlite3.SQLITE_CANTOPEN: "; is its folder read-only? Copy the file to one that is not",
}


class Damaged(Refusal):
    """Part of the file cannot be read. Other parts may be."""


def how_to_salvage(path: Path) -> str:
    return f'`reschu import "{path}" --db NEW.db` copies all that can be read into a new file'


class Database:
    def __init__(self, path: Path, create: bool = False) -> None:
        self.path = path
        if path.is_dir():
            raise Refusal(f"{path}: is a folder; name a database file, such as {path / 'data.db'}")
        if not path.is_file() and not create:
            raise Refusal(f"{path}: there is no database here; play or import a trial first")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Refusal(f"{path}: its folder cannot be made: {error.strerror}") from error
        wal_file.check_belongs(path)
        address = URL.create("sqlite", database=str(path.absolute()))
        self._engine = create_engine(address, json_deserializer=self._parse_json)
        event.listen(self._engine, "connect", _configure)
        event.listen(self._engine, "handle_error", self._refuse)
        try:
            self._bring_up_to_date(create)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close every connection, which folds SQLite's side files into the database file."""
        self._engine.dispose()

    @property
    def uid(self) -> str:
        with self.reading() as connection:
            return str(connection.scalar(select(station.c.uid)))

    def check_writable(self) -> None:
        """Refuse a file that is damaged or takes no writes: now, and not in mid-mission."""
        if (free := shutil.disk_usage(self.path.parent).free) < _LEAST_SPACE:
            raise Refusal(f"{self.path}: its disk is full, with {free // 2**20} MiB free")
        with self.reading() as connection:
            # New rows go into each table's last pages, and anywhere in the index of trials.
            # Reading only those is quick even in a large file, and `verify` reads the rest.
            for table in metadata.tables.values():
                newest_first = (column.desc() for column in table.primary_key)
                last_rows = select(*table.primary_key).order_by(*newest_first).limit(_LAST_ROWS)
                connection.scalar(select(func.count()).select_from(last_rows.subquery()))
            connection.scalar(select(func.count()).where(trials.c.uid > ""))
        with self.writing() as connection:
            connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Open one consistent snapshot. It never holds up a trial that is being recorded."""
        with self._engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(
        self, checkpoint: bool = True, attached: Mapping[str, Path] | None = None
    ) -> Iterator[Connection]:
        """Open one transaction: all of it is stored, or none. It can read the `attached` files.

        A checkpoint then copies it from the side file into the database, which people copy alone.
        """
        with self._engine.connect() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            if attached:
                connection.detach()  # from the pool, so that those files are closed with it
            for name, path in (attached or {}).items():  # after BEGIN, which would lock them too
                attach = f"ATTACH CAST(? AS TEXT) AS {name}"
                connection.exec_driver_sql(attach, (os.fsencode(path.absolute()),))
            _stamp(connection)
            yield connection
            connection.commit()
            if checkpoint:
                with suppress(Refusal):  # the commit stands, and the next checkpoint catches up
                    connection.exec_driver_sql("PRAGMA main.wal_checkpoint(PASSIVE)")

    def fetch(self, connection: Connection, query: str, *parameters: object) -> list[Any]:
        """Read plain tuples straight from the driver, which is several times quicker."""
        driver = connection.connection.driver_connection
        assert driver is not None
        try:
            return list(driver.execute(query, parameters).fetchall())
        except sqlite3.Error as error:
            raise self._refusal(error) from error

    def scrub(self) -> None:
        """Rebuild the file and empty its side file, so that nothing deleted can be read back."""
        with self._engine.connect() as connection:
            connection.exec_driver_sql("VACUUM")
            if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                raise Refusal(f"{self.path}: is open in another program; close that and try again")

    def _parse_json(self, text: str) -> Any:
        try:
            return json.loads(text)
        except ValueError as error:  # SQLite does not notice a lost page that ended a long value
            raise Damaged(f"{self.path}: is damaged. {how_to_salvage(self.path)}") from error

    def _refuse(self, context: ExceptionContext) -> None:
        if isinstance(error := context.original_exception, sqlite3.Error):
            raise self._refusal(error) from error

    def _refusal(self, error: sqlite3.Error) -> Refusal:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_CORRUPT:
            return Damaged(f"{self.path}: is damaged. {how_to_salvage(self.path)}")
        return Refusal(f"{self.path}: {error}{_HINTS.get(code, '')}")

    def _bring_up_to_date(self, create: bool) -> None:
        revision = None
        with self.reading() as connection:
            ask = connection.exec_driver_sql
            if ask("SELECT count(*) FROM sqlite_master").scalar():
                if ask("PRAGMA application_id").scalar() != APPLICATION_ID:
                    raise Refusal(f"{self.path}: is a database of some other program")
                revision = ask("SELECT version_num FROM alembic_version").scalar()
            elif not create:
                raise Refusal(f"{self.path}: is empty; play or import a trial first")
        if revision is None:
            self._create()
        elif revision != REVISION:
            self._migrate(revision)

    def _create(self) -> None:
        """Make the tables at once. Going through the migrations would take half a second."""
        with self._engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with self.writing(checkpoint=False) as connection:
            ask = connection.exec_driver_sql
            if not ask("SELECT count(*) FROM sqlite_master").scalar():  # unless another has, since
                metadata.create_all(connection, checkfirst=False)
                connection.execute(station.insert().values(uid=uuid4().hex))
                ask("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
                ask("INSERT INTO alembic_version VALUES (?)", (REVISION,))
                ask(f"PRAGMA application_id = {APPLICATION_ID}")
        with self._engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def _migrate(self, revision: str) -> None:
        from alembic import command  # a third of a second, which most runs never need
        from alembic.config import Config
        from alembic.script import ScriptDirectory

        config = Config()
        config.set_main_option("script_location", MIGRATIONS)
        known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
        if revision not in known:
            raise Refusal(f"{self.path}: {NEWER}")
        with self._engine.connect() as connection:
            self._back_up(connection, unused_name(self.path, f"format-{revision}.backup"))
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            # Rebuilding a table with this on would delete the rows that refer to it.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
            connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")
            _stamp(connection)
            connection.commit()
            connection.exec_driver_sql("PRAGMA foreign_keys = ON")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def _back_up(self, connection: Connection, backup: Path) -> None:
        """Copy the file page by page, which a damaged page does not stop."""
        source = connection.connection.driver_connection
        assert source is not None
        try:
            with closing(sqlite3.connect(backup)) as copy:
                source.backup(copy)
        except sqlite3.Error as error:
            with suppress(OSError):
                backup.unlink()
            cause = f"it must be backed up before it is upgraded, and that failed: {error}"
            raise Refusal(f"{self.path}: {cause}; is its folder read-only or full?") from error


def _stamp(connection: Connection) -> None:
    last = connection.exec_driver_sql("PRAGMA user_version").scalar_one()
    connection.exec_driver_sql(f"PRAGMA user_version = {wal_file.next_stamp(last)}")


def unused_name(database: Path, label: str, folder: Path | None = None) -> Path:
    """A name for a copy of a database. `withdraw` finds copies by the stem that they share."""
    labels = chain([label], (f"{label}-{number}" for number in count(2)))
    names = (f"{database.stem}.{own}.db" for own in labels)
    return next(path for name in names if not (path := (folder or database.parent) / name).exists())


def _configure(connection: sqlite3.Connection, _pool_record: object) -> None:
    # Left to itself the driver begins transactions late, and never for DDL or reads.
    connection.isolation_level = None
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")  # NORMAL can lose commits in a power cut
    connection.execute("PRAGMA fullfsync = ON")  # the same for macOS; other systems ignore it
