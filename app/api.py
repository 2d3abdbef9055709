"""The Python interface: the tables of `reschu export`, as Polars data frames."""

from pathlib import Path

import polars as pl

from app.analysis import codebook
from app.analysis.tables import Tables
from app.errors import Refusal
from app.files import did_you_mean
from app.paths import default_database
from app.store.database import Database
from app.store.reader import snapshot

__all__ = ["Refusal", "read_table", "read_tables"]


def read_tables(db: str | Path | None = None, *names: str) -> dict[str, pl.DataFrame]:
    """The named tables, or all but `pointer`, from one snapshot of the database."""
    known = codebook.table_names()
    for name in names:
        if name not in known:
            raise Refusal(f'there is no table called "{name}"; {did_you_mean(name, known)}')
    with Database(Path(db or default_database())) as database, snapshot(database) as reader:
        return Tables(reader).whole(
            dict.fromkeys(names) or [name for name in known if name != "pointer"]
        )


def read_table(db: str | Path | None, name: str) -> pl.DataFrame:
    return read_tables(db, name)[name]
