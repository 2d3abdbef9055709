"""How two versions of a study's files differ. Line endings and encodings make no difference."""

from collections.abc import Callable, Iterable, Mapping
from difflib import unified_diff
from hashlib import sha256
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
    lines = list(unified_diff(old.splitlines(), new.splitlines(), n=0))[2:]
    return [line for line in lines if line[0] != "@"]


def by_version(sessions: Iterable[tuple[str, StudyFiles]]) -> list[list[str]]:
    """Group participants by the version of the study that they had."""
    versions: list[tuple[StudyFiles, list[str]]] = []
    for participant, files in sessions:
        same = next((people for known, people in versions if not differences(known, files)), None)
        if same is None:
            versions.append((files, same := []))
        same.append(participant)
    return [people for _, people in versions]
