"""How two versions of a study's files differ. Line endings and encodings make no difference."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import unified_diff

from app.errors import Refusal
from app.files.reading import decode

Files = Mapping[str, bytes]

_MAX_LINES = 40


def differences(before: Files, after: Files) -> str:
    lines: list[str] = []
    for name in sorted(before.keys() | after.keys()):
        if name not in before or name not in after:
            lines.append(f"{name}: {'newly used' if name in after else 'no longer used'}")
        elif before[name] != after[name]:
            changed = ["(a picture)"]
            with suppress(Refusal):
                old, new = (decode(files[name], name).splitlines() for files in (before, after))
                changed = [line for line in list(unified_diff(old, new, n=0))[2:] if line[0] != "@"]
            lines += [f"{name}:", *(line[:200] for line in changed)] if changed else []
    more = [f"and {len(lines) - _MAX_LINES} more lines"] * (len(lines) > _MAX_LINES)
    return "\n".join(lines[:_MAX_LINES] + more)


def by_version(sessions: Iterable[tuple[str, Files]]) -> list[list[str]]:
    """Group participants by the version of the study that they had."""
    versions: list[tuple[Files, list[str]]] = []
    for participant, files in sessions:
        same = next((people for known, people in versions if not differences(known, files)), None)
        if same is None:
            versions.append((files, same := []))
        same.append(participant)
    return [people for _, people in versions]
