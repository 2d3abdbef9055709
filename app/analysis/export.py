"""Writes tables as CSV and Parquet files."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from app.analysis.tables import Tables
from app.common import codebook
from app.common.errors import Refusal
from app.common.files.writing import check_free, remove, together, writing
from app.common.progress import Track
from app.store.listing import StoredTrial
from app.store.reader import Reader

_FORMATS = ("csv", "parquet")
_PIECE_ROWS = 100_000


def as_plain_text(table: pl.LazyFrame) -> pl.LazyFrame:
    """Put a ' before text that a spreadsheet would take for a formula."""
    return table.with_columns(pl.col(pl.String).str.replace(r"^([=+\-@\t\r])", "'$1"))


def write_csv(table: pl.LazyFrame, path: Path, decimal_comma: bool = False) -> None:
    """Write CSV for Excel, which needs a byte-order mark, and semicolons beside decimal commas."""
    as_plain_text(table).sink_csv(
        _for_polars(path),
        include_bom=True,
        separator=";" if decimal_comma else ",",
        decimal_comma=decimal_comma,
    )


def export(
    reader: Reader,
    folder: Path,
    formats: Collection[str] = _FORMATS,
    with_pointer: bool = True,
    force: bool = False,
    track: Track = iter,
    chosen: list[StoredTrial] | None = None,
    decimal_comma: bool = False,
) -> dict[str, int]:
    """Write the trials, by default all, and return each table's number of rows."""
    names = [name for name in codebook.table_names() if with_pointer or name != "pointer"]
    paths = [folder / f"{name}.{suffix}" for name in names for suffix in formats]
    # Tables of an earlier export that this one does not rewrite must go: they could pass for
    # current, and could hold someone who has since withdrawn.
    every_name = (folder / f"{n}.{suffix}" for n in codebook.table_names() for suffix in _FORMATS)
    stale = [path for path in every_name if path not in paths]
    for path in (*paths, *stale, folder / "codebook.csv"):
        check_free(path, force)
    tables, counts = Tables(reader, chosen), Counter[str]()
    with together(), ExitStack() as stack:
        book = codebook_table({name: codebook.columns(name, tables.factors) for name in names})
        write_csv(book, stack.enter_context(writing(folder / "codebook.csv")), decimal_comma)
        scratch = Path(stack.enter_context(TemporaryDirectory(dir=folder, prefix=".pieces-")))
        pieces: dict[str, list[Path]] = {name: [] for name in names}
        for number, (name, frame) in enumerate(_joined(tables.batches(names, track))):
            if frame.height or not pieces[name]:
                pieces[name].append(scratch / f"{number}.arrow")
                frame.write_ipc(_for_polars(pieces[name][-1]), compression="lz4")
                counts[name] += frame.height
        for path in paths:
            table = pl.scan_ipc(list(map(_for_polars, pieces[path.stem])), glob=False)
            partial = stack.enter_context(writing(path))
            if path.suffix == ".csv":
                write_csv(table, partial, decimal_comma)
            else:
                table.sink_parquet(_for_polars(partial))
        for path in stale:
            remove(path)
    return {name: counts[name] for name in names}


def _joined(batches: Iterable[tuple[str, pl.DataFrame]]) -> Iterator[tuple[str, pl.DataFrame]]:
    """Join each table's small batches, since every file costs time."""
    waiting: defaultdict[str, list[pl.DataFrame]] = defaultdict(list)
    rows = Counter[str]()
    for name, frame in batches:
        waiting[name].append(frame)
        rows[name] += frame.height
        if rows[name] >= _PIECE_ROWS:
            del rows[name]
            yield name, pl.concat(waiting.pop(name), rechunk=True)
    yield from ((name, pl.concat(frames, rechunk=True)) for name, frames in waiting.items())


def _for_polars(path: Path) -> str:
    """Give a path as Polars takes it: UTF-8 text, whatever the locale's encoding is."""
    try:
        return os.fsencode(path).decode()
    except UnicodeDecodeError as error:
        raise Refusal(f"{path.parent}: its name is not UTF-8; choose another folder") from error


def codebook_table(tables: Mapping[str, Mapping[str, codebook.Column]]) -> pl.LazyFrame:
    rows: list[tuple[str | None, ...]] = []
    for name, columns in tables.items():
        rows.append((name, None, None, None, codebook.about(name)))
        for column, (kind, unit, meaning) in columns.items():
            rows.append((name, column, kind, unit or None, meaning))
    schema = dict.fromkeys(("table", "column", "type", "unit", "meaning"), pl.String)
    return pl.LazyFrame(rows, schema, orient="row")
