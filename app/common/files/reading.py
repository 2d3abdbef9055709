"""Finds and reads the files that people write."""

import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from app.common.errors import Refusal, did_you_mean
from app.common.files.text import decode

MAX_FILE_BYTES = 2**20  # a ten-minute Java log is about 20 KiB, and the largest model 40 KiB
_BACKSLASH = (
    "Within double quotes a backslash starts a code, such as \\n for a new line; "
    "write paths with /, or put them in 'single quotes'"
)
_DEEP_KEY = re.compile(
    r"""(?<![\w-])(?:(?:[\w-]++|"[^"\n]{0,99}+"|'[^'\n]{0,99}+')[ \t]*+\.[ \t]*+){32}"""
)


_files_read: ContextVar[dict[Path, bytes] | None] = ContextVar("files_read", default=None)


@contextmanager
def keeping_copies() -> Iterator[dict[Path, bytes]]:
    """Collect every file that is read within, exactly as it was read."""
    copies: dict[Path, bytes] = {}
    token = _files_read.set(copies)
    try:
        yield copies
    finally:
        _files_read.reset(token)


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES, keep_copy: bool = True) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        if os.path.isfile(f"{path}.txt"):  # noqa: PTH113 (it takes any name)
            cause = (
                f"there is only {path.name}.txt, as Notepad saves it; take the .txt off its name"
            )
        raise Refusal(f"{path}: cannot be read: {cause}") from error
    if len(data) > limit:
        raise Refusal(f"{path}: is larger than the limit of {limit // 2**20} MiB")
    if keep_copy and (copies := _files_read.get()) is not None:
        copies[path.resolve()] = data
    return data


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return decode(read_bytes(path, limit), path)


def parse_json(text: str, source: Path) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        hint = _typing_slip(text, getattr(error, "lineno", 0))
        raise Refusal(f"{source}: is not valid JSON: {error}{hint}") from error


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path), path)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    """Parse TOML, with its keys in lower case."""
    # Settings copied from a web page have no-break spaces around their equals signs.
    text = re.sub(
        r"(?m)^[\w. \t\xa0-]{0,200}?=[ \xa0]*", lambda key: key[0].replace("\xa0", " "), text
    )
    if found := _DEEP_KEY.search(text):  # tomllib's time grows with the square of a key's depth
        line = text.count("\n", 0, found.start()) + 1
        raise Refusal(f"{path}: line {line}: a key is nested more than 32 deep")
    try:
        return dict(lower_keys(tomllib.loads(text), path))
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"line (\d+)", str(error))
        hint = _typing_slip(text, int(found[1]) if found else text.count("\n") + 1)
        raise Refusal(f"{path}: is not valid TOML: {error}{hint}") from error
    except (RecursionError, ValueError) as error:
        raise Refusal(f"{path}: is nested too deeply, or holds too long a number") from error


def _typing_slip(text: str, line_number: int) -> str:
    """The likely cause of a syntax error, where it is one that word processors or Windows make."""
    line = "".join(text.split("\n")[line_number - 1 : line_number])
    unquoted = re.sub(r""""[^"]*"|'[^']*'|#.*""", "", line)
    if re.search("[\u2018-\u201f«»]", unquoted):
        return '. That line has curly quotes, as a word processor types them; use straight ones (")'
    if line.startswith("```"):
        return ". That line is the ``` that surrounds an example; delete it"
    if re.search(r"=\s*-?\d+,\d+\s*$", unquoted):
        return ". That line has a decimal comma; use a point, as in 0.15"
    return f". {_BACKSLASH}" if "\\" in line else ""


def lower_keys(value: Any, path: Path) -> Any:
    if isinstance(value, list):
        return [lower_keys(item, path) for item in value]
    if not isinstance(value, dict):
        return value
    lowered = {}
    for key, item in value.items():
        if key.lower() in lowered:
            raise Refusal(f"{path}: {key}: is set twice, in different letter case")
        lowered[key.lower()] = lower_keys(item, path)
    return lowered


def deep_merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Lay changes over a table. Tables are merged key by key; any other value is replaced."""
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = deep_merge(base[key], value) if both_tables else value
    return merged


def leaves(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value of nested tables, with its dotted key."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def path_from(folder: Path, typed: str) -> Path:
    """The path that a user wrote. Both / and \\ separate folders, on every system."""
    if re.search(r"[\0-\x1f]", typed):
        raise Refusal(f"{json.dumps(typed, ensure_ascii=False):.200}: is not a path. {_BACKSLASH}")
    path = Path(typed.strip().strip('"').replace("\\", "/"))  # "Copy as path" adds the quotes
    return path.expanduser() if path.parts[:1] == ("~",) else folder / path


def find_file(
    name_or_file: str, folder: Path, bundled: Path, what: str, suffix: str = ".toml"
) -> Path:
    """A bundled file by its name, or else a path from `folder`."""
    names = sorted(path.stem for path in bundled.glob(f"*{suffix}"))
    if (name := name_or_file.strip().lower()) in names:
        return bundled / f"{name}{suffix}"
    path = path_from(folder, name_or_file)
    if not path.suffix and not path.exists():
        hint = did_you_mean(name, names)
        raise Refusal(f"{name_or_file}: is neither a file nor a bundled {what}; {hint}")
    return path
