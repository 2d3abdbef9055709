"""Writes files without harming any."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from app.errors import Refusal

_JSON_LINE = 100  # characters


def is_sqlite(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def check_free(path: Path, force: bool) -> None:
    """Call before long work, so that a refusal comes at once."""
    if path.is_dir():
        raise Refusal(f"{path}: is a folder")
    if is_sqlite(path) or is_sqlite(path.with_name(re.sub("-(wal|shm)$", "", path.name) or "-")):
        raise Refusal(f"{path}: is a database, which is never replaced; choose another name")
    if path.exists() and not force:
        raise Refusal(f"{path}: exists already; choose another name, or add --force to replace it")


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield a file to fill. It takes the place of `path` only once it is whole."""
    partial = path.with_name(f".{path.name}.partial")
    if file := next((parent for parent in path.parents if parent.is_file()), None):
        raise Refusal(f"{file}: is a file, not a folder")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise Refusal(f"{path}: cannot be written: {error.strerror}") from error


def lay_out_json(value: Any, indent: str = "") -> str:
    """Long tables are spread over lines, but a row of numbers keeps to one."""
    flat, inner = json.dumps(value, ensure_ascii=False), f"{indent}  "
    if isinstance(value, dict) and (len(flat) > _JSON_LINE or not indent):
        items = [f"{json.dumps(key)}: {lay_out_json(item, inner)}" for key, item in value.items()]
    elif len(flat) > _JSON_LINE and isinstance(value, list) and isinstance(value[0], list):
        items = [lay_out_json(item, inner) for item in value]
    else:
        return flat
    return (
        f"{flat[0]}\n{inner}"
        + f",\n{inner}".join(items)
        + f"\n{indent}{flat[-1]}"
        + "\n" * (not indent)
    )
