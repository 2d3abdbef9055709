"""Reads a study's pages, and checks their placeholders and pictures."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from app.common.errors import Refusal
from app.common.files.reading import path_from, read_bytes, read_text
from app.common.files.text import is_blank
from app.common.markup import Picture, Table, blocks_of
from app.study.orders import Condition
from app.study.placeholders import with_levels

# The pictures that the program draws, as in ![](reschu:screen).
SCREEN, SYMBOLS = DRAWN = "reschu:screen", "reschu:symbols"
_MAX_PICTURE_BYTES, _MAX_PICTURE_PX = 16 * 2**20, 8000
_MAX_PAGE_CHARACTERS, _MAX_CELLS = 100_000, 2000


def page_problem(text: str) -> str | None:
    if is_blank(text):
        return "is blank, so the page would have nothing to read"
    if re.match(r"\s*(<!doctype html|<html|<\?xml|\{\\rtf)", text, re.IGNORECASE):
        return 'is a web page or rich text, whose codes would show; save it as "Plain Text"'
    if len(text) > _MAX_PAGE_CHARACTERS:
        return f"is longer than the limit of {_MAX_PAGE_CHARACTERS:,} characters"
    return None


class Pages:
    def __init__(self, folder: Path, name_of: Callable[[Path], str]) -> None:
        """`name_of` gives a file's name in the stored study."""
        self._folder, self._name_of = folder, name_of
        self._check_picture = cache(_check_picture)

    def read(self, file: str) -> str:
        path = path_from(self._folder, file)
        text = read_text(path)
        if cause := page_problem(text):
            raise Refusal(f"{path}: {cause}")
        return text

    def from_file(self, file: str, condition: Condition, known: Sequence[str]) -> dict[str, Any]:
        """Give the fields of a planned page. Only a .md file is Markdown."""
        path = path_from(self._folder, file)
        text = resolved(self.read(file), condition, known, str(path))
        if path.suffix.lower() != ".md":
            return {"text": text}
        blocks = blocks_of(text, is_markdown=True)
        cells = [cell for b in blocks if isinstance(b, Table) for row in b.rows for cell in row]
        if len(cells) > _MAX_CELLS:
            raise Refusal(f"{path}: its tables have more than the limit of {_MAX_CELLS:,} cells")
        if any(span.text.startswith("![](") for cell in cells for span in cell):
            raise Refusal(f"{path}: a table cannot hold a picture; put it before or after")
        pictures = {
            block.source: self._picture(block, path)
            for block in blocks
            if isinstance(block, Picture) and block.source not in DRAWN
        }
        return {"text": text, "is_markdown": True, "pictures": pictures}

    def _picture(self, picture: Picture, page: Path) -> str:
        try:
            if re.match(r"\w{2,}:", picture.source) or not picture.source:
                drawn = " or ".join(DRAWN)
                raise Refusal(f'"{picture.source:.80}": a picture is a file on this PC, or {drawn}')
            path = path_from(page.parent, picture.source)
            self._check_picture(path)
        except Refusal as refusal:
            raise Refusal(f"{page}: line {picture.line}: {refusal}") from refusal
        return self._name_of(path.resolve())


def resolved(text: str, condition: Condition, known: Sequence[str], source: str) -> str:
    levels = {factor: level.text for factor, level in condition.items()}
    return with_levels(text, levels, known, source)


def _check_picture(path: Path) -> None:
    from app.common.files.pictures import checked_size  # most studies need no Pillow

    if (
        max(checked_size(read_bytes(path, _MAX_PICTURE_BYTES), path, _MAX_PICTURE_PX))
        > _MAX_PICTURE_PX
    ):
        raise Refusal(f"{path}: is larger than the limit of {_MAX_PICTURE_PX} pixels a side")
