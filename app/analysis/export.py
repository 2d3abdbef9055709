"""Writes the database as tidy CSV tables."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from app.files import check_free, writing
from app.records import RawInput
from app.store.reader import Reader, StoredTrial
from hmm.grammar import actions
from sim.core.messages import to_json

Row = Sequence[object]

_COLUMNS = {
    "trials": [name.replace("length_ms", "length_s") for name in StoredTrial._fields],
    "inputs": ["trial_id", "index", "time_s", "clock_s", *RawInput._fields[2:]],
    "events": ["trial_id", "index", "time_s", "type", "actor", "vehicle", "assisted", "data"],
    "actions": ["trial_id", "index", "time_s", "symbol", "vehicle", "assisted"],
}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def csv_table(path: Path, columns: Sequence[str]) -> Iterator[Callable[[Iterable[Row]], None]]:
    """Yield a function that adds rows. The byte-order mark is what makes Excel read UTF-8."""
    with writing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.writer(file)
        table.writerow(columns)
        yield lambda rows: table.writerows(map(_as_text, row) for row in rows)


def _as_text(cell: object) -> object:
    """Keep a spreadsheet from running someone's text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def export(
    reader: Reader,
    folder: Path,
    force: bool = False,
    track: Callable[[list[StoredTrial]], Iterable[StoredTrial]] = iter,
) -> dict[str, int]:
    """Write every trial, and return the number of rows in each file."""
    paths = {name: folder / f"{name}.csv" for name in _COLUMNS}
    for path in paths.values():
        check_free(path, force)
    counts = dict.fromkeys(_COLUMNS, 0)
    with ExitStack() as files:
        add = {name: files.enter_context(csv_table(paths[name], _COLUMNS[name])) for name in paths}
        for trial in track(reader.trials()):
            for name, rows in _tables(reader, trial).items():
                add[name](rows)
                counts[name] += len(rows)
    return {paths[name].name: count for name, count in counts.items()}


def _tables(reader: Reader, trial: StoredTrial) -> dict[str, list[Row]]:
    number, events = trial.trial_id, reader.events(trial.trial_id)
    length_s = None if trial.length_ms is None else trial.length_ms / 1000
    return {
        "trials": [list((trial._asdict() | {"length_ms": length_s}).values())],
        "inputs": [
            (number, row.seq, row.time_ms / 1e3, row.clock_us / 1e6, *row[4:])
            for row in reader.rows("inputs", number)
        ],
        "events": [
            (
                *(number, index, time_ms / 1e3, event.NAME, actor),
                *(getattr(event, "vehicle", None), int(assisted), to_json(event)),
            )
            for index, (time_ms, actor, event, assisted) in enumerate(events)
        ],
        "actions": [
            (number, index, time_ms / 1e3, symbol, vehicle, int(assisted))
            for index, (time_ms, symbol, vehicle, assisted) in enumerate(actions(events))
        ],
    }
