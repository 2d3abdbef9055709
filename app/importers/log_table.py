"""Reads a lab's table of each Java log's file, participant and conditions."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from unicodedata import normalize

from app.common.errors import Refusal, did_you_mean
from app.common.files.tables import read_table
from app.trial.config import check_participant

_MOST_FACTORS, _LONGEST_NAME = 8, 200
_NO_FACTORS = "file", "participant", "note", "notes", "remark", "remarks", "comment", "comments"


class LogLabel(NamedTuple):
    participant: str
    conditions: dict[str, str] | None


def read_log_table(path: Path, files: Sequence[Path]) -> dict[Path, LogLabel]:
    """Find each row's file among `files`. Every further column but one of notes is a factor."""
    rows = read_table(path, ("file", "participant"), with_others=True)
    if not rows:
        raise Refusal(f"{path}: has no rows below its headings")
    factors = [n for n in rows[0][1] if n not in _NO_FACTORS and any(r[n] for _, r in rows)]
    if len(factors) > _MOST_FACTORS:
        raise Refusal(f"{path}: has over {_MOST_FACTORS} columns of conditions")
    by_name, labels, lines = _by_every_name(files), {}, dict[Path, int]()
    spellings: dict[tuple[str, str], str] = {}
    for line, row in rows:
        place = f"{path}: line {line}"
        for name in ("file", "participant", *factors):
            if not row[name] or (name != "file" and len(row[name]) > _LONGEST_NAME):
                raise Refusal(f"{place}: {name}: is {'too long' if row[name] else 'empty'}")
        file = _the_file(row["file"], by_name, place)
        if lines.setdefault(file, line) != line:
            raise Refusal(f'{place}: "{row["file"]}" is on line {lines[file]} too')
        try:
            check_participant(row["participant"])
        except Refusal as refusal:
            raise Refusal(f"{place}: {refusal}") from refusal
        # "High" and "high" are one level, and "P1" and "p1" one person.
        own = {
            n: spellings.setdefault((n, _key(row[n])), row[n]) for n in ("participant", *factors)
        }
        labels[file] = LogLabel(own.pop("participant"), own or None)
    return labels


def _key(text: str) -> str:
    return " ".join(normalize("NFC", text).casefold().split())


def _by_every_name(files: Sequence[Path]) -> dict[str, set[Path]]:
    """A file can be named with or without its folders, and its suffix."""
    found: defaultdict[str, set[Path]] = defaultdict(set)
    for file in files:
        for parts in (file.absolute().parts, file.absolute().with_suffix("").parts):
            for start in range(len(parts)):
                found[_key(str(PurePosixPath(*parts[start:])))].add(file)
    return dict(found)


def _the_file(typed: str, by_name: dict[str, set[Path]], place: str) -> Path:
    found = by_name.get(_key(str(PurePosixPath(typed.replace("\\", "/")))), set())
    if not found:
        names = sorted({file.name for files in by_name.values() for file in files})
        raise Refusal(f'{place}: there is no file "{typed}"; {did_you_mean(typed, names)}')
    if len(found) > 1:
        raise Refusal(
            f'{place}: {len(found)} files are called "{typed}"; add its folder and suffix'
        )
    return next(iter(found))
