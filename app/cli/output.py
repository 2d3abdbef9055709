"""Results go to stdout; progress and remarks go to stderr."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any


def remark(text: str) -> None:
    print(text, file=sys.stderr)


def note(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        remark(f"Note: {sentence}")


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, default=str, allow_nan=False))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print plain aligned text, which is quick for thousands of rows and never shortens a cell."""
    cells = [list(columns), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.1f}"
    return "" if value is None else str(value)


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
