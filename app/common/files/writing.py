"""Writes files without harming any."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from app.common.errors import Refusal

_JSON_LINE = 100  # characters
_IN_USE = (5, 32)  # Windows' ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION


def is_sqlite(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def check_free(path: Path, force: bool) -> None:
    """Refuse a path that may not be written. Call it before long work."""
    if path.is_dir():
        raise Refusal(f"{path}: is a folder")
    if is_sqlite(path) or is_sqlite(path.with_name(re.sub("-(wal|shm)$", "", path.name) or "-")):
        raise Refusal(f"{path}: is a database, which is never replaced; choose another name")
    if path.exists() and not force:
        raise Refusal(f"{path}: exists already; choose another name, or add --force to replace it")


# Within `together`: each path, and the file that will take its place or None if none will.
_changes: ContextVar[dict[Path, Path | None] | None] = ContextVar("changes", default=None)


@contextmanager
def together() -> Iterator[dict[Path, Path | None]]:
    """Make all the writes and removals within take effect at the end, or none."""
    if (changes := _changes.get()) is not None:
        yield changes
        return
    token = _changes.set(changes := {})
    try:
        yield changes
        _swap_in(changes)
    finally:
        _changes.reset(token)
        for partial in filter(None, changes.values()):
            with suppress(OSError):
                partial.unlink()


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield a file to fill. It takes the place of `path` only once it is whole."""
    if file := next((parent for parent in path.parents if parent.is_file()), None):
        raise Refusal(f"{file}: is a file, not a folder")
    with together() as changes:
        changes[path] = partial = path.with_name(f".{path.name}.partial")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            yield partial
        except OSError as error:
            raise Refusal(f"{path}: cannot be written: {error.strerror}") from error


def remove(path: Path) -> None:
    with together() as changes:
        changes[path] = None


def _swap_in(changes: dict[Path, Path | None]) -> None:
    """Replace the files. All old ones move aside first, since Windows cannot move an open one."""
    aside = {path: path.with_name(f".{path.name}.old") for path in changes if path.exists()}
    moves = [*aside.items(), *((partial, path) for path, partial in changes.items() if partial)]
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            source.replace(target)
            done.append((source, target))
    except BaseException as error:
        for moved_from, moved_to in reversed(done):
            moved_to.replace(moved_from)
        if not isinstance(error, OSError):
            raise
        cause = error.strerror
        if getattr(error, "winerror", None) in _IN_USE:
            cause = "it is open in another program, such as Excel. Close it there, and try again"
        path = source if source in changes else target
        raise Refusal(f"{path}: cannot be replaced: {cause}. No file was changed") from error
    for old in aside.values():
        old.unlink()


def lay_out_json(value: Any, indent: str = "") -> str:
    """Format JSON for people: long tables over several lines, but a row of numbers on one."""
    flat, inner = json.dumps(value, ensure_ascii=False), f"{indent}  "
    if isinstance(value, dict) and (len(flat) > _JSON_LINE or not indent):
        items = [f"{json.dumps(key)}: {lay_out_json(item, inner)}" for key, item in value.items()]
    elif len(flat) > _JSON_LINE and isinstance(value, list) and isinstance(value[0], list):
        items = [lay_out_json(item, inner) for item in value]
    else:
        return flat
    laid_out = f"{flat[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{flat[-1]}"
    return laid_out if indent else f"{laid_out}\n"
