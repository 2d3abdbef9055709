"""Makes a consistent copy of a database, even while it is in use, and checks the copy."""

import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

from app.common.errors import Refusal
from app.common.files.writing import writing
from app.common.progress import progress
from app.store import schema
from app.store.database import Database, how_to_salvage, unused_name

_PAGES_AT_ONCE = 2000


def back_up(database: Database, folder: Path, show: bool = False) -> Path:
    """Give the copy's path. None is replaced, and one that fails its check is not kept."""
    path = unused_name(database.path, f"backup-{datetime.now():%Y-%m-%d-%H%M}", folder)
    with database.reading() as connection, writing(path) as partial:
        source = connection.connection.driver_connection
        assert source is not None
        partial.unlink(missing_ok=True)
        try:
            rows = _row_counts(source)  # this also fixes the moment that is copied
            with (
                closing(sqlite3.connect(partial)) as copy,
                progress(show and "Copying", 1) as advance,
            ):
                source.backup(
                    copy,
                    pages=_PAGES_AT_ONCE,
                    progress=lambda status, left, pages: advance(_PAGES_AT_ONCE / pages),
                )
            with (
                closing(sqlite3.connect(partial)) as copy,
                progress(show and "Checking the copy", None),
            ):
                is_sound = copy.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
                is_sound = is_sound and _row_counts(copy) == rows
        except sqlite3.Error as error:
            raise Refusal(f"{database.path}: could not be copied to {folder}: {error}") from error
        if not is_sound:
            raise Refusal(
                f"{database.path}: its copy did not pass the check, so either that drive or this "
                f"file is damaged. {how_to_salvage(database.path)}"
            )
    return path


def _row_counts(connection: sqlite3.Connection) -> list[int]:
    counting = (f'SELECT count(*) FROM "{name}"' for name in schema.metadata.tables)
    return [connection.execute(query).fetchone()[0] for query in counting]
