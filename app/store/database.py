"""Opens the database: checks that it is ours, brings it up to date, and sets SQLite's options."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

from app.errors import Refusal
from app.store.schema import APPLICATION_ID, REVISION


class Database:
    def __init__(self, path: Path, create: bool = False) -> None:
        self.path = path
        if not path.is_file() and not create:
            raise Refusal(f"{path}: there is no database here; play or import a trial first")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Refusal(f"{path}: its folder cannot be made: {error.strerror}") from error
        self._engine = create_engine(URL.create("sqlite", database=str(path.absolute())))
        event.listen(self._engine, "connect", _configure)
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
        """Closing the last connection folds SQLite's side files into the database file."""
        self._engine.dispose()

    def check_writable(self) -> None:
        """Rewrite a header field, to learn now and not in mid-mission that writes fail."""
        with self.writing() as connection:
            connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent snapshot. It never holds up a trial that is being recorded."""
        with self._connection() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction: all of it is stored, or none."""
        with self._connection() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            raise Refusal(f"{self.path}: {error.orig}") from error

    def _bring_up_to_date(self, create: bool) -> None:
        with self.reading() as connection:
            ask = connection.exec_driver_sql
            is_blank = not ask("SELECT count(*) FROM sqlite_master").scalar()
            if is_blank and not create:
                raise Refusal(f"{self.path}: is empty; play or import a trial first")
            if not is_blank:
                if ask("PRAGMA application_id").scalar() != APPLICATION_ID:
                    raise Refusal(f"{self.path}: is a database of some other program")
                revision = ask("SELECT version_num FROM alembic_version").scalar()
                if revision != REVISION:
                    raise Refusal(f"{self.path}: was written by a newer reschu; upgrade to open it")
                return
        self._migrate()

    def _migrate(self) -> None:
        from alembic import command  # a third of a second, which most runs never need
        from alembic.config import Config

        with self._connection() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with self.writing() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "app.store:migrations")
            command.upgrade(config, "head")
            connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")


def _configure(connection: sqlite3.Connection, _pool_record: object) -> None:
    # Left to itself the driver begins transactions late, and never for DDL or reads.
    connection.isolation_level = None
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")  # NORMAL can lose commits in a power cut
    connection.execute("PRAGMA fullfsync = ON")  # the same for macOS; other systems ignore it
