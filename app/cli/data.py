"""Commands that list, import and export trials."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli.options import Db, Force, Json, database_path
from app.cli.output import counted, print_json, print_table, remark, tracked

_LISTED = (
    "dataset", "participant", "source", "purpose", "scenario", "status", "score", "damage",
    "started_utc", "source_file",
)  # fmt: skip


def trials(db: Db = None, as_json: Json = False) -> None:
    """List the stored trials."""
    from app.store.database import Database
    from app.store.reader import snapshot

    path, stored = database_path(db), []
    if db or path.exists():
        with Database(path) as database, snapshot(database) as reader:
            stored = reader.trials()
    if as_json:
        print_json({"database": path, "trials": [trial._asdict() for trial in stored]})
        return
    if stored:
        shown = [trial._replace(started_utc=_to_minute(trial.started_utc)) for trial in stored]
        columns = [name for name in _LISTED if any(getattr(t, name) is not None for t in shown)]
        rows = ([trial.trial_id, *(getattr(trial, name) for name in columns)] for trial in shown)
        print_table(["trial", *columns], rows)
    print(f"{counted(len(stored), 'trial')} in {path}")


def _to_minute(timestamp: str | None) -> str | None:
    return timestamp and timestamp[:16].replace("T", " ")


def import_(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Logs, or folders of them.")],
    db: Db = None,
    dataset: Annotated[
        str | None, Option(metavar="NAME", help="Put them all here, not in a dataset per folder.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Import logs of the Java RESCHU (Duke 2015 fork)."""
    from app.legacy.importer import import_logs

    path = database_path(db)
    report = import_logs(paths, path, dataset, tracked("Reading"))
    for skip in report.skipped:
        remark(f"Skipped {skip['file']}: {skip['reason']}")
    for note in report.notes:
        remark(f"Note: {note}")
    added = report.added.total()
    if as_json:
        counts = {"added": added, **{s: report.added[s] for s in ("complete", "interrupted")}}
        print_json({"database": path, **asdict(report), **counts})
        return
    statuses = ", ".join(f"{count} {status}" for status, count in report.added.items())
    into = f" ({statuses}) as {', '.join(map(repr, report.datasets))}" if added else ""
    print(f"Added {counted(added, 'trial')}{into} to {path}")
    if report.already_present or report.skipped:
        print(f"{report.already_present} already there, {len(report.skipped)} skipped")


class Format(StrEnum):
    csv = "csv"
    parquet = "parquet"


def export(
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write to.")],
    db: Db = None,
    only: Annotated[Format | None, Option("--format", help="Only this; by default both.")] = None,
    pointer: Annotated[bool, Option(help="Include pointer motion, the largest table.")] = True,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write every trial and session as tidy tables, with a codebook."""
    from app.analysis.export import export as write_tables
    from app.store.database import Database
    from app.store.reader import snapshot

    path, formats = database_path(db), [only] if only else list(Format)
    with Database(path) as database, snapshot(database) as reader:
        counts = write_tables(reader, out, formats, pointer, force, tracked("Exporting"))
    if as_json:
        print_json({"database": path, "out": out, "rows": counts})
        return
    print_table(["table", "rows"], counts.items())
    print(f"Wrote them and codebook.csv to {out}, from {path}")
