"""Imports Java logs, and folders of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from os.path import commonpath
from pathlib import Path

from app.common.errors import Refusal
from app.common.progress import Track
from app.importers.java_events import JavaLog, read_log
from app.importers.log_table import read_log_table
from app.store.database import Database
from app.store.imported import importing


@dataclass
class ImportReport:
    added: Counter[str] = field(default_factory=Counter)  # by status
    already_present: int = 0
    relabelled: int = 0  # of those, by a table
    datasets: list[str] = field(default_factory=list)
    skipped: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def import_logs(
    paths: Sequence[Path],
    database_path: Path,
    dataset: str | None = None,
    track: Track = iter,
    table: Path | None = None,
) -> ImportReport:
    """Take every file that is a log, and name the others. `track` can show progress."""
    report = ImportReport()
    logs: list[tuple[Path, JavaLog]] = []
    files = [file for given in paths for file in _files(given)]
    labels = read_log_table(table, files) if table else {}
    for path in track([file for file in files if not table or file.resolve() != table.resolve()]):
        try:
            log = read_log(path)
            if table and path not in labels:
                raise Refusal(f"is not in {table}")
            logs.append((path, log._replace(**labels[path]._asdict()) if table else log))
        except Refusal as refusal:
            reason = str(refusal).removeprefix(f"{path}: ")
            report.skipped.append({"file": str(path), "reason": reason})
    if not logs:
        reasons = [f"{skip['file']}: {skip['reason']}" for skip in report.skipped]
        raise Refusal("\n".join([*reasons, f"no log to import in {', '.join(map(str, paths))}"]))

    with Database(database_path, create=True) as database, importing(database) as store:
        if table:  # its IDs hold across its folders
            _check_labelled_once(logs, table)
            held = [log for _, log in logs if store.holds(log.uid)]
            report.relabelled = sum(
                store.relabel(own.uid, own.participant, own.conditions) for own in held
            )
            top = Path(commonpath([path.resolve().parent for path, _ in logs]))
            dataset = dataset or (store.dataset_of(held[0].uid) if held else store.dataset_for(top))
        new = [
            (path, log, dataset or store.dataset_for(path.parent))
            for path, log in logs
            if not store.holds(log.uid)
        ]
        # One withdrawn log speaks for all that come with it under the same ID.
        withdrawn = {
            (name, log.participant or log.uid)
            for _, log, name in new
            if store.is_withdrawn(log.uid, name, log.participant)
        }
        report.already_present = len(logs) - len(new)
        for path, log, name in track(new):
            if store.holds(log.uid):  # it was given twice
                report.already_present += 1
                continue
            if (name, log.participant or log.uid) in withdrawn:
                report.skipped.append(
                    {"file": str(path), "reason": "its participant has withdrawn"}
                )
                continue
            status = store.add(
                log.uid, name, path.name, log.participant, log.scenario, log.events, log.conditions
            )
            report.added[status] += 1
            if name not in report.datasets:
                report.datasets.append(name)
            if unknown := ", ".join(map(str, log.vehicles_of_unknown_kind)):
                report.notes.append(
                    f"{path}: stops early and does not show what kind vehicles {unknown} are, "
                    "so their events are kept but give no actions"
                )
    return report


def _check_labelled_once(logs: Sequence[tuple[Path, JavaLog]], table: Path) -> None:
    first: dict[str, tuple[Path, JavaLog]] = {}
    for path, log in logs:
        other_path, other = first.setdefault(log.uid, (path, log))
        if (other.participant, other.conditions) != (log.participant, log.conditions):
            raise Refusal(f"{table}: {path} is a copy of {other_path}, and their rows differ")


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir()):
        if child.is_file() or (
            child.is_dir() and not child.is_symlink() and not child.name.startswith(".")
        ):
            yield from _files(child)
