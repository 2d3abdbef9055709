"""Finds out what can still be read in a database that may be damaged."""

from concurrent.futures import ThreadPoolExecutor
from sys import maxsize
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, Table

from app.common.errors import Refusal
from app.store import schema
from app.store.database import Damaged, Database

# Without these a trial's measures would be wrong. The other tables' rows can merely be missing.
ESSENTIAL = frozenset({"trials", "events", "notes"})
_OF_TRIALS = (schema.trials, *schema.PER_TRIAL)
_JSON_COLUMNS = {
    "events": ("data",),
    "commands": ("data",),
    "notes": ("data",),
    "estimates": ("probabilities", "forecast", "due_s", "slow_states", "outlook"),
    "trials": ("scenario_json", "model_json"),
}


class Readable(NamedTuple):
    rows: list[Any]
    lost_ids: list[int]


def readable_rows(connection: Connection, table: Table, query: Select[Any]) -> Readable:
    """The rows of a query on trials or sessions. Past a damaged page, they are read one by one."""
    try:
        return Readable(list(connection.execute(query.order_by(table.c.id))), [])
    except Damaged:
        found = Readable([], [])
    last_id = connection.exec_driver_sql(
        "SELECT seq FROM sqlite_sequence WHERE name = ?", (table.name,)
    ).scalar()
    for row_id in range(1, (last_id or 0) + 1):
        try:
            found.rows.extend(connection.execute(query.where(table.c.id == row_id)))
        except Damaged:
            found.lost_ids.append(row_id)
    return found


def damaged_tables(connection: Connection, trial_id: int) -> set[str]:
    """Find the tables in which some of a trial's rows cannot be read."""
    return {table.name for table in _OF_TRIALS if not _is_readable(connection, table, trial_id)}


def is_all_readable(database: Database) -> bool:
    """Check every trial at once, which is three times as quick as one by one."""

    def check(table: Table) -> bool:
        with database.reading() as connection:
            return _is_readable(connection, table)

    with ThreadPoolExecutor() as threads:  # SQLite works outside Python's lock
        return all(list(threads.map(check, _OF_TRIALS)))


def _is_readable(connection: Connection, table: Table, trial_id: int | None = None) -> bool:
    # A lost page that ended a long value raises no error, but leaves the value cut off.
    tests = [f"NOT json_valid(coalesce({c}, '0'))" for c in _JSON_COLUMNS.get(table.name, ())]
    owner = "id" if table is schema.trials else "trial_id"
    query = (
        f"SELECT total({' OR '.join(tests) or 0}) FROM {table.name} WHERE {owner} BETWEEN ? AND ?"
    )
    try:
        return not connection.exec_driver_sql(query, (trial_id or 0, trial_id or maxsize)).scalar()
    except Damaged:
        return False


def check_sound(connection: Connection, refusal: Refusal, *tables: Table) -> None:
    """Read every page of these tables, or of the whole file."""
    for scope in [f"({table.name})" for table in tables] or [""]:
        try:
            verdict = connection.exec_driver_sql(f"PRAGMA quick_check{scope}").scalars().all()
        except Damaged:
            raise refusal from None
        if verdict != ["ok"]:
            raise refusal
