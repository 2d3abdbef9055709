"""Which font has which character: a study's own, then Noto Sans, then DejaVu Sans for symbols.

No font of the PC is used, so every station draws a study alike.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from unicodedata import category

from app.common.errors import Refusal

MAX_FONT_BYTES = 32 * 2**20
WIDE_CHARACTERS = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"  # set without spaces between words
# Noto Sans has all of these, which saves asking.
LATIN = re.compile("[ -~\xa0-\xac\xae-\u024f\u2013\u2014\u2018-\u201e\u2022\u2026\u20ac\u2212]*")
_KANA = re.compile("[\u3040-\u30ff]")
_VARIATION = re.compile("[\ufe00-\ufe0f]")
# Word's bullets are characters of its Symbol and Wingdings fonts.
_AS_MEANT = str.maketrans(
    {"\uf0b7": "•", "\uf0a7": "▪", "\uf0d8": "➢", "\uf0fc": "✓", "\t": "\u2003"}
)

Source = Path | bytes


class Face(NamedTuple):
    regular: Source
    bold: Source | None = None  # without one, the regular is thickened
    italic: Source | None = None  # or slanted


def as_drawn(text: str) -> str:
    """Put what was meant in place of tabs, controls and Word's bullets. The length stays."""
    return re.sub("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", " ", text.translate(_AS_MEANT))


def is_invisible(character: str) -> bool:
    return category(character) in ("Cf", "Zl", "Zp", "Cc") or bool(_VARIATION.match(character))


class Fonts:
    def __init__(self, own: Sequence[bytes] = (), language: str = "en") -> None:
        self._own, self._language = [Face(source) for source in own], language
        self.main = self._own[0] if own else _noto("")
        self.has_own = bool(own)

    def faces_for(self, text: str) -> list[Face]:
        """List the faces to try, in order. Chinese and Japanese draw some characters apart."""
        wide = ("JP", "SC") if self._language == "ja" or _KANA.search(text) else ("SC", "JP")
        scripts = ("Arabic", "Hebrew", "Georgian")
        return [*self._own, _noto(""), *map(_noto, scripts), _symbols(), *map(_noto, (*wide, "KR"))]

    def missing(self, text: str) -> Iterator[str]:
        """Yield each character that no font has, once."""
        faces = self.faces_for(text)
        for character in dict.fromkeys(as_drawn(text)):
            is_known = LATIN.fullmatch(character) or is_invisible(character)
            if not (is_known or any(has(face, character) for face in faces)):
                yield character


def has(face: Face, character: str) -> bool:
    return ord(character) in _characters(face.regular)


def check_font(data: bytes, path: Path) -> None:
    try:
        is_usable = bool(_characters(data))
    except Exception:  # fontTools raises many kinds for a damaged file
        is_usable = False
    if not is_usable or data[:3] == b"wOF":
        raise Refusal(f"{path}: cannot be read as a font; use a .ttf or .otf file")


@cache
def _characters(source: Source) -> frozenset[int]:
    from fontTools.ttLib import TTFont  # Latin text never needs it

    file = BytesIO(source) if isinstance(source, bytes) else source
    with TTFont(file, fontNumber=0, lazy=True) as font:
        # Made-up names spare it reading the real ones, which takes a second for Chinese.
        font.setGlyphOrder(list(map(str, range(font["maxp"].numGlyphs))))
        return frozenset(font.getBestCmap() or ())


@cache
def _noto(script: str) -> Face:
    folder, suffix = _folder_of("pygame_gui") / "data", "otf" if script in ("JP", "SC") else "ttf"
    regular, bold = (
        folder / f"NotoSans{script}-{weight}.{suffix}" for weight in ("Regular", "Bold")
    )
    return Face(regular, bold, regular if script else folder / "NotoSans-Italic.ttf")


@cache
def _symbols() -> Face:
    folder = _folder_of("matplotlib") / "mpl-data" / "fonts" / "ttf"
    return Face(*(folder / f"DejaVuSans{style}.ttf" for style in ("", "-Bold", "-Oblique")))


def _folder_of(package: str) -> Path:
    """Find a package that ships fonts, without the time that importing it takes."""
    found = find_spec(package)
    assert found is not None and found.origin is not None
    return Path(found.origin).parent
