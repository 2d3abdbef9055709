"""Whether what was written is all still there, as it was written."""

from collections.abc import Iterator
from functools import reduce

from sqlalchemy import func, select

from app.store import schema
from app.store.database import Damaged
from app.store.reader import Reader
from app.store.rows import checksum


def file_problems(reader: Reader) -> list[str]:
    ask = reader.connection.exec_driver_sql
    try:
        problems = [line for line in ask("PRAGMA integrity_check").scalars() if line != "ok"]
        orphans = {row[0] for row in ask("PRAGMA foreign_key_check")}
    except Damaged as damaged:
        return [str(damaged)]
    return problems + [
        f"{table}: has rows whose trial or session is gone" for table in sorted(orphans)
    ]


def row_problems(reader: Reader, trial_id: int) -> Iterator[str]:
    trials = schema.trials.c
    query = select(trials.row_counts, trials.checksum).where(trials.id == trial_id)
    written, expected_checksum = reader.connection.execute(query).one()
    for table in schema.PER_TRIAL:
        own = table.c.trial_id == trial_id
        count, last = reader.connection.execute(
            select(func.count(), func.max(table.c.seq)).where(own)
        ).one()
        if (count, count - 1 if last is None else last) != (
            wanted := written.get(table.name, 0),
            wanted - 1,
        ):
            present = set(reader.connection.scalars(select(table.c.seq).where(own)))
            odd = sorted(present ^ set(range(wanted)))[0]
            yield f"{table.name}: row {odd} is {'one too many' if odd in present else 'missing'}"
    rows = reader.rows("events", trial_id)
    if reduce(lambda so_far, row: checksum(row._mapping, so_far), rows, 0) != expected_checksum:
        yield "events: they are not as they were written"
