"""Reads a CSV table as people save it: any usual separator, with titles and empty rows."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from app.common.errors import Refusal
from app.common.files.reading import read_text

_INVISIBLE = re.compile(r"\0|\x1b\[[\d;]*m")  # padding, and a terminal's colour codes
_HEADER_WITHIN_ROWS = 30
_MAX_TABLE_BYTES = 16 * 2**20  # labels for about 400,000 actions


def read_table(
    path: Path, columns: Sequence[str], with_others: bool = False
) -> list[tuple[int, dict[str, str]]]:
    """Give each row's line number and its cells under `columns`, or under every heading."""
    text, closest = _INVISIBLE.sub("", read_text(path, _MAX_TABLE_BYTES)), set[str]()
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise Refusal(f"{path}: line {reader.line_num}: {error}") from error
        for at, (line, cells) in enumerate(rows[:_HEADER_WITHIN_ROWS]):
            names = ["_".join(cell.lower().split()) for cell in cells]
            closest = max(closest, set(names) & set(columns), key=len)
            if set(columns) <= set(names):
                columns = list(filter(None, names)) if with_others else columns
                if twice := [name for name in columns if names.count(name) > 1]:
                    raise Refusal(f"{path}: line {line}: has two columns called {twice[0]}")
                body = [(n, row) for n, row in rows[at + 1 :] if any(row) and row != cells]
                return [(n, _cells(path, n, row, names, columns)) for n, row in body]
    missing = ", ".join(name for name in columns if name not in closest)
    raise Refusal(f"{path}: has no heading for these columns: {missing}")


def _cells(
    path: Path, line: int, row: list[str], names: list[str], columns: Sequence[str]
) -> dict[str, str]:
    if any(row[len(names) :]):
        cause = "has more cells than there are headings; put text with a comma in quotes"
        raise Refusal(f"{path}: line {line}: {cause}")
    cells = dict(zip(names, row, strict=False))
    return {name: cells.get(name, "") for name in columns}
