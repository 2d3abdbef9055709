"""Finds the characters of a study that no font has, and where they were written."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from unicodedata import name

from app.common.errors import Refusal
from app.common.files.text import decode
from app.common.fonts import Fonts
from app.study.plan import PlannedStep


def shown_text(step: PlannedStep) -> str:
    """Gather all that a step's author has given participants to read."""
    parts: list[str | None] = [step.title, step.text]
    if form := step.questionnaire:
        parts += form.title, form.instructions
        for item in form.items:
            parts += item.text, item.label, item.low, item.high, item.why, *item.options
    if step.scenario:
        parts += (photo.prompt for photo in step.scenario.search.photos)
        for entry in step.scenario.script:
            parts += entry.text, *entry.choices, *entry.labels
    return "\n".join(filter(None, parts))


def lacking(text: str, fonts: Fonts, files: Mapping[Path, bytes], study: Path) -> Iterator[str]:
    """Yield a sentence for each line that first holds such a character."""
    missing = list(fonts.missing(text))
    places: dict[str, str] = {}
    lines = list(_lines(files)) if missing else []
    for character in missing:
        code = re.compile(rf"{re.escape(character)}|\\u0*{ord(character):x}", re.IGNORECASE)
        places.setdefault(
            next((at for at, line in lines if code.search(line)), str(study)), character
        )
    for place, character in places.items():
        what = f"U+{ord(character):04X} {name(character, '').lower()}".strip()
        advice = 'put one that does beside the study, and name it as font = "FILE.ttf"'
        yield f'{place}: no font has "{character}" ({what}); {advice}'


def _lines(files: Mapping[Path, bytes]) -> Iterator[tuple[str, str]]:
    for path, content in files.items():
        with suppress(Refusal):  # a picture or a font
            for number, line in enumerate(decode(content, path).split("\n"), 1):
                if not (path.suffix == ".toml" and line.lstrip().startswith("#")):
                    yield f"{path}: line {number}", line
