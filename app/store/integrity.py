"""Whether what was written is all still there, as it was written."""

from collections.abc import Iterator

from sqlalchemy import select

from app.store import schema
from app.store.database import Damaged, Database
from app.store.reader import Reader
from app.store.rows import CHECKSUMMED, checksum


def file_problems(database: Database) -> list[str]:
    try:
        with database.reading() as connection:
            ask = connection.exec_driver_sql
            problems = [line for line in ask("PRAGMA integrity_check").scalars() if line != "ok"]
            orphans = {row[0] for row in ask("PRAGMA foreign_key_check")}
    except Damaged as damaged:
        return [str(damaged)]
    return problems + [
        f"{table}: has rows whose trial or session is gone" for table in sorted(orphans)
    ]


def row_problems(reader: Reader, trial_id: int) -> Iterator[str]:
    trials = schema.trials.c
    totals = select(trials.row_counts, trials.checksum).where(trials.id == trial_id)
    written, expected_checksum = reader.connection.execute(totals).one()
    for table in schema.PER_TRIAL:
        query = f"SELECT count(*), max(seq) FROM {table.name} WHERE trial_id = ?"
        [(count, last)] = reader.database.fetch(reader.connection, query, trial_id)
        wanted = written.get(table.name, 0)
        if count != wanted or last not in (None, wanted - 1):
            present = {seq for (seq,) in reader.tuples(table.name, trial_id, ["seq"])}
            odd = min(present ^ set(range(wanted)))
            yield f"{table.name}: row {odd} is {'one too many' if odd in present else 'missing'}"
    so_far = 0
    for *fields, assisted, data in reader.tuples("events", trial_id, CHECKSUMMED):
        so_far = checksum((*fields, bool(assisted), data), so_far)
    if so_far != expected_checksum:
        yield "events: they are not as they were written"
