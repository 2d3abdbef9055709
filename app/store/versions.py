"""How two versions of a study's files differ. Line endings and encodings make no difference."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from hashlib import sha256
from itertools import takewhile
from typing import NamedTuple

from app.common.errors import Refusal
from app.common.files.text import decode

STUDY_FILE = "study.toml"  # whatever it was called on disk
_MAX_LINES = 40
_SOMETIMES_STORED = "(bundled) text/en.toml"  # by 0.1.0, depending on how it was started


class StudyFiles(NamedTuple):
    """A study and all that it refers to. Photographs have a checksum, but no stored content."""

    checksums: Mapping[str, str]  # by name
    content: Callable[[str], bytes | None]  # by checksum

    @classmethod
    def of(cls, contents: Mapping[str, bytes], photos: Mapping[str, str]) -> "StudyFiles":
        checksums = {name: sha256(content).hexdigest() for name, content in contents.items()}
        by_checksum = {checksums[name]: content for name, content in contents.items()}
        return cls(checksums | dict(photos), by_checksum.get)

    def read(self, name: str) -> bytes | None:
        return self.content(self.checksums[name])

    def text(self, name: str) -> str | None:
        """Read a file as text, or give None for a picture."""
        if (content := self.read(name)) is None:
            return None
        try:
            return decode(content, name)
        except Refusal:  # 0.1.0 also took files in Windows code pages
            return None if b"\0" in content else content.decode("cp1252", "replace")


def differences(before: StudyFiles, after: StudyFiles) -> str:
    lines: list[str] = []
    for name in sorted({*before.checksums, *after.checksums} - {_SOMETIMES_STORED}):
        if name not in before.checksums or name not in after.checksums:
            if name.startswith("(bundled) models/"):
                continue  # a study keeps its first default, and naming another shows in its file
            lines.append(f"{name}: {'newly used' if name in after.checksums else 'no longer used'}")
        elif before.checksums[name] != after.checksums[name]:
            changed = _changed_lines(before.text(name), after.text(name))
            lines += [f"{name}:", *(line[:200] for line in changed)] if changed else []
    if len(lines) > _MAX_LINES:
        lines[_MAX_LINES:] = [f"and {len(lines) - _MAX_LINES} more lines"]
    return "\n".join(lines)


def _changed_lines(old: str | None, new: str | None) -> list[str]:
    if old is None or new is None:
        return ["(a picture)"]
    before, after, changed = old.splitlines(), new.splitlines(), []
    for kind, first, last, start, end in SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal":
            changed += _place(before[:first])
            changed += [f"-{line}" for line in before[first:last]]
            changed += [f"+{line}" for line in after[start:end]]
    return changed


def _place(above: list[str]) -> list[str]:
    """Give the line that names the item, level or step in which a change lies."""
    in_its_table = takewhile(lambda line: not line.startswith("["), reversed(above))
    named = [line for line in in_its_table if re.match(r"(id|name|type) *=", line)]
    return [f" {line}" for line in named[-1:]]


def version_numbers(in_turn: Iterable[StudyFiles]) -> Iterator[int]:
    """Number each one's version, from 1."""
    versions: list[StudyFiles] = []
    for files in in_turn:
        if all(differences(known, files) for known in versions):
            versions.append(files)
        yield next(n for n, known in enumerate(versions, 1) if not differences(known, files))
