"""Brings in Java logs, or other stations' databases."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from app.common.errors import Refusal
from app.common.files.writing import is_sqlite
from app.common.progress import Track
from app.importers.java_logs import import_logs
from app.store.database import Database
from app.store.merge import merge
from app.store.people import Person, still_here
from app.store.withdrawal import erase


def import_paths(
    paths: Sequence[Path],
    db: Path,
    dataset: str | None = None,
    suffix: str | None = None,
    same_people: bool = False,
    track: Track = iter,
    may_erase: Callable[[Person], bool] = lambda person: False,
    table: Path | None = None,
) -> dict[str, Any]:
    """Import them. `may_erase` is asked about each person here who has withdrawn elsewhere."""
    databases = [given for given in paths if is_sqlite(given)]
    if not databases:
        if suffix or same_people:
            raise Refusal("--suffix and --same-people are for databases; for logs, use --dataset")
        logs = import_logs(paths, db, dataset, track, table)
        counts = {status: logs.added[status] for status in ("complete", "interrupted")}
        return vars(logs) | counts | {"added": logs.added.total()}
    if len(databases) < len(paths) or dataset or table:
        raise Refusal(
            "databases keep their own datasets and conditions; "
            "import them apart from logs, with no --dataset or --table"
        )
    with ExitStack() as stack:
        sources = [stack.enter_context(Database(source)) for source in databases]
        target = stack.enter_context(Database(db, create=True))
        report = merge(target, sources, suffix, same_people, track)
        for person in filter(may_erase, report.to_erase):
            erase(target, person)
            report.notes[report.notes.index(still_here(person))] = f"{person} was erased"
    return {"added": 0, "already_present": 0, **report.counts, "notes": report.notes}
