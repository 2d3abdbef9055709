"""Commands that list, import and export trials."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, confirm

from app.cli.options import (
    Db,
    Force,
    Json,
    Scoring,
    TrialFilter,
    choosing_trials,
    database_to_fill,
)
from app.cli.output import counted, note, print_json, print_table, remark
from app.common.errors import Refusal
from app.common.progress import tracked

_LISTED = (
    "dataset", "participant", "source", "purpose", "scenario", "conditions", "status", "score",
    "damage", "started_utc", "source_file",
)  # fmt: skip


@choosing_trials
def trials(which: TrialFilter, as_json: Json = False) -> None:
    """List the stored trials: all, unless an option chooses."""
    from app.store.database import Database
    from app.store.listing import list_trials

    path, stored = which.path, list[Any]()
    if any(which.filters.values()):
        from app.analysis.selection import for_tables
        from app.store.reader import open_reader

        with open_reader(path) as reader:
            stored = for_tables(reader, **which.filters) or []
        note(reader.omissions)
    elif which.db or path.exists():
        with Database(path) as database, database.reading() as connection:
            stored, lost_ids = list_trials(connection)
        note(f"{path}: is damaged, and trial {lost} cannot be read" for lost in lost_ids)
    if as_json:
        print_json({"database": path, "trials": [trial._asdict() for trial in stored]})
        return
    if stored:
        shown = [_readable(trial) for trial in stored]
        columns = [name for name in _LISTED if any(getattr(t, name) is not None for t in shown)]
        rows = ([trial.trial_id, *(getattr(trial, name) for name in columns)] for trial in shown)
        print_table(["trial", *columns], rows)
    print(f"{counted(len(stored), 'trial')} in {path}")


def _readable(trial: Any) -> Any:
    return trial._replace(
        started_utc=trial.started_utc and trial.started_utc[:16].replace("T", " "),
        purpose=f"pilot {trial.purpose}" if trial.pilot else trial.purpose,
        conditions=" / ".join((trial.conditions or {}).values()) or None,
    )


def import_(
    paths: Annotated[
        list[Path], Argument(metavar="PATH...", help="Logs, folders of them, or databases.")
    ],
    db: Db = None,
    dataset: Annotated[
        str | None, Option(metavar="NAME", help="Put them all here, not in a dataset per folder.")
    ] = None,
    table: Annotated[
        Path | None,
        Option(metavar="FILE", help="A CSV of each log's file, participant and conditions."),
    ] = None,
    suffix: Annotated[
        str | None, Option(metavar="TEXT", help="Add this to incoming IDs that are already here.")
    ] = None,
    same_people: Annotated[
        bool, Option("--same-people", help="An ID in both databases is one person.")
    ] = False,
    yes: Annotated[
        bool, Option("--yes", help="Erase those who withdrew at the other station, without asking.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Import logs of the Java RESCHU (Duke 2015 fork), or other stations' databases."""
    from app.importers.sources import import_paths

    def may_erase(person: object) -> bool:
        question = f"{person} has withdrawn at the other station. Erase them here too?"
        return yes or (sys.stdin.isatty() and confirm(question, err=True))

    path, track = database_to_fill(db), tracked("Importing", brief=True)
    result = import_paths(paths, path, dataset, suffix, same_people, track, may_erase, table)
    for skip in result.get("skipped", ()):
        remark(f"Skipped {skip['file']}: {skip['reason']}")
    note(result["notes"])
    if as_json:
        print_json({"database": path, **result})
        return
    kinds = [f"{result[kind]} {kind}" for kind in ("complete", "interrupted") if result.get(kind)]
    into = f" ({', '.join(kinds)}) as {', '.join(map(repr, result['datasets']))}" if kinds else ""
    print(f"Added {counted(result['added'], 'trial')}{into} to {path}")
    others = {
        key: result.get(key)
        for key in (
            "updated",
            "relabelled",
            "already_present",
            "trials_left_out",
            "sessions_added",
            "sessions_updated",
        )
    }
    if parts := [f"{key.replace('_', ' ')}: {count}" for key, count in others.items() if count]:
        print("; ".join(parts).capitalize())


class Format(StrEnum):
    csv = "csv"
    parquet = "parquet"


@choosing_trials
def export(
    which: TrialFilter,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write to.")],
    only: Annotated[Format | None, Option("--format", help="Only this; by default both.")] = None,
    pointer: Annotated[bool, Option(help="Include pointer motion, the largest table.")] = True,
    decimal_comma: Annotated[
        bool, Option("--decimal-comma", help="For an Excel that writes 0,5: CSV with semicolons.")
    ] = False,
    scoring: Scoring = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write tidy tables with a codebook: of everything, unless an option chooses trials."""
    from app.analysis.export import export as write_tables
    from app.analysis.selection import for_tables
    from app.store.reader import open_reader

    if decimal_comma and only == Format.parquet:
        raise Refusal("--decimal-comma is for CSV; Parquet holds numbers as numbers")
    path, formats = which.path, [only] if only else list(Format)
    with open_reader(path, scoring) as reader:
        chosen = for_tables(reader, **which.filters)
        counts = write_tables(
            reader,
            out,
            formats,
            pointer,
            force,
            tracked("Exporting"),
            chosen,
            decimal_comma,
        )
    note(reader.omissions)
    if as_json:
        print_json({"database": path, "out": out, "rows": counts, "notes": list(reader.omissions)})
        return
    print_table(["table", "rows"], counts.items())
    print(f"Wrote them and codebook.csv to {out}, from {path}")
