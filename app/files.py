"""Reading the files that people write, and writing files without harming any."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args

from charset_normalizer import from_bytes
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from app.errors import Refusal

MAX_FILE_BYTES = 2**20  # a ten-minute Java log is about 20 KiB, and the largest model 40 KiB
_MAX_PROBLEMS = 20
_JSON_LINE = 100  # characters

Model = TypeVar("Model", bound=BaseModel)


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


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        raise Refusal(f"{path}: cannot be read: {getattr(error, 'strerror', error)}") from error
    if len(data) > limit:
        raise Refusal(f"{path}: is larger than the limit of {limit // 2**20} MiB")
    if (copies := _files_read.get()) is not None:
        copies[path.resolve()] = data
    return data


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return decode(read_bytes(path, limit), path)


def decode(data: bytes, path: object) -> str:
    """Decode what Notepad, Excel and other editors save."""
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise Refusal(f"{path}: is not a text file")
    return re.sub(r"\r\n?", "\n", str(text))


def parse_json(text: str, source: Path) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{source}: is not valid JSON: {error}") from error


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


def read_toml(path: Path) -> dict[str, Any]:
    """Keys are read without regard to letter case."""
    # Settings copied from a web page have no-break spaces around their equals signs.
    text = re.sub(
        r"(?m)^[\w.\s-]{0,200}?=[ \xa0]*", lambda key: key[0].replace("\xa0", " "), read_text(path)
    )
    try:
        return dict(_lower_keys(tomllib.loads(text), path))
    except tomllib.TOMLDecodeError as error:
        raise Refusal(f"{path}: is not valid TOML: {error}") from error
    except (RecursionError, ValueError) as error:
        raise Refusal(f"{path}: is nested too deeply, or holds too long a number") from error


def _lower_keys(value: Any, path: Path) -> Any:
    if isinstance(value, list):
        return [_lower_keys(item, path) for item in value]
    if not isinstance(value, dict):
        return value
    lowered = {}
    for key, item in value.items():
        if key.lower() in lowered:
            raise Refusal(f"{path}: {key}: is set twice, in different letter case")
        lowered[key.lower()] = _lower_keys(item, path)
    return lowered


def overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Tables are merged key by key; every other value is replaced."""
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = overlay(base[key], value) if both_tables else value
    return merged


def validate(model: type[Model], data: Any, source: object) -> Model:
    """Check data against a model, and report every problem with its source, field and cause."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        details = error.errors()
        # A list whose items failed is also reported as too short, which would only mislead.
        failed_inside = {detail["loc"][:-1] for detail in details}
        problems = [
            line
            for detail in details
            if not (detail["type"] == "too_short" and detail["loc"] in failed_inside)
            for line in _explain(model, detail).splitlines()
        ]
        if len(problems) > _MAX_PROBLEMS:
            problems[_MAX_PROBLEMS:] = [f"and {len(problems) - _MAX_PROBLEMS} more problems"]
        raise Refusal("\n".join(f"{source}: {problem}" for problem in problems)) from error


def find_file(
    name_or_file: str, folder: Path, bundled: Path, what: str, suffix: str = ".toml"
) -> Path:
    """A bundled file by its name, or else a path from `folder`."""
    names = sorted(path.stem for path in bundled.glob(f"*{suffix}"))
    if (name := name_or_file.strip().lower()) in names:
        return bundled / f"{name}{suffix}"
    path = folder / name_or_file.replace("\\", "/")
    if not path.suffix and not path.exists():
        hint = did_you_mean(name, names)
        raise Refusal(f"{name_or_file}: is neither a file nor a bundled {what}; {hint}")
    return path


def did_you_mean(word: str, known: list[str]) -> str:
    close = get_close_matches(word, known, n=1)
    return f'did you mean "{close[0]}"?' if close else f"expected one of: {', '.join(known)}"


def _explain(model: type[BaseModel], detail: ErrorDetails) -> str:
    place = "".join(
        f", item {part + 1}" if isinstance(part, int) else f".{part}" for part in detail["loc"]
    ).removeprefix(".")
    match detail["type"]:
        case "extra_forbidden":
            *parents, key = detail["loc"]
            cause = f"unknown key; {did_you_mean(str(key), _keys_at(model, parents))}"
        case "missing":
            cause = "is missing"
        case "value_error":
            cause = detail["msg"].removeprefix("Value error, ")
        case "model_type":
            cause = "should be a table of settings"
        case _:
            cause = detail["msg"].replace("Input should", "should").replace(" after validation", "")
            cause = cause.replace("Tuple should", "should").replace("valid tuple", "list")
            if isinstance(detail["input"], str | int | float):
                cause += f", not {detail['input']!r:.40}"
    return f"{place}: {cause}" if place else cause


def _keys_at(model: type[BaseModel], parents: list[str | int]) -> list[str]:
    models = [model]
    for part in map(str, parents):
        fields = [own.model_fields[part] for own in models if part in own.model_fields]
        models = [inner for field in fields for inner in _models_within(field.annotation)] or models
    return list(dict.fromkeys(key for own in models for key in own.model_fields))


def _models_within(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for inner in get_args(annotation) for model in _models_within(inner)]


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
