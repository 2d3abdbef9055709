"""Sets one line of text in any mix of scripts, and breaks text into lines.

SDL shapes a run in one font, script and direction. Cutting a line into such runs is done here.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from io import BytesIO
from itertools import groupby
from typing import NamedTuple
from unicodedata import bidirectional, category

import pygame
from pygame import Surface

from app.common.fonts import LATIN, WIDE_CHARACTERS, Face, Fonts, as_drawn, has, is_invisible
from app.common.markup import Span
from app.ui.toolkit.sketch import Colour

SOFT_HYPHEN = "\xad"
_JOINERS = "\u200c\u200d"  # invisible, but they decide how letters join
_CLOSERS = "\u3001\u3002\u300d\uff01\uff09\uff0c\uff1f"  # wide punctuation never starts a line
_SPACE = "[^\\S\xa0\u202f]"
_WORDS = re.compile(
    f"[{WIDE_CHARACTERS}][{_CLOSERS}]*"
    f"|(?:(?!{_SPACE})[^{WIDE_CHARACTERS}\xad\u200b])+[\xad\u200b]?|(?s:.)"
)
_SHARED_SCRIPTS = ("Zyyy", "Zinh", "Zzzz")  # spaces, digits, punctuation and accents
_BIDI_KINDS = {"L", "R", "AL", "EN", "ES", "ET", "AN", "CS", "NSM", "WS", "ON"}


class Run(NamedTuple):
    font: pygame.Font
    text: str


def is_right_to_left(text: str) -> bool:
    """Whether its first letter is of a script that runs from the right."""
    if text.isascii():
        return False
    ways = (way for way in map(bidirectional, text) if way in ("L", "R", "AL"))
    return next(ways, "L") != "L"


def is_mark(character: str) -> bool:
    """Whether it belongs to the character before it."""
    return category(character).startswith("M") or character in _JOINERS


def line_ranges(
    text: str,
    fits: Callable[[int, int], bool],
    on_split: Callable[[str], object] = lambda word: None,
) -> list[tuple[int, int]]:
    """Give each line's start and end. Only a word that no line could hold is split."""
    lines, start = [], 0
    for word in _WORDS.finditer(text):
        if word[0] == "\n":
            lines.append((start, word.start()))
            start = word.end()
        elif not (word[0].isspace() or fits(start, word.end())):
            if start < word.start():
                lines.append((start, start := word.start()))
            if not fits(start, word.end()):
                on_split(word[0])
                for end in range(start + 1, word.end()):
                    if not (is_mark(text[end]) or fits(start, end + 1)):
                        lines.append((start, start := end))
    return [*lines, (start, len(text))]


def as_a_line(text: str) -> str:
    """Trim the end of a line, where a soft hyphen shows."""
    return re.sub(f"{SOFT_HYPHEN}$", "-", text.rstrip())


class Typesetter:
    def __init__(self, fonts: Fonts) -> None:
        self._fonts = fonts
        self._runs = lru_cache(maxsize=2048)(self._cut)

    def width(self, spans: tuple[Span, ...], size_px: int) -> int:
        return sum(font.size(text)[0] for font, text in self._runs(spans, size_px, None))

    def render(
        self, spans: tuple[Span, ...], size_px: int, colour: Colour, from_right: bool | None = None
    ) -> Surface:
        """Draw a line, centred as the main font's. `from_right` is its paragraph's way."""
        main = _font(self._fonts.main, size_px, False, False)
        # SDL refuses text of zero width, such as a lone joiner.
        runs = [run for run in self._runs(spans, size_px, from_right) if run.font.size(run.text)[0]]
        pieces = [(font.render(text, True, colour), font.get_ascent()) for font, text in runs]
        if len(pieces) == 1 and pieces[0][1] == main.get_ascent():
            return pieces[0][0]
        margin = size_px // 2  # for scripts that are taller
        size = sum(piece.width for piece, _ in pieces), main.get_height() + 2 * margin
        line, left = Surface(size, pygame.SRCALPHA), 0
        for piece, ascent in pieces:
            line.blit(piece, (left, margin + main.get_ascent() - ascent))
            left += piece.width
        return line

    def _cut(self, spans: tuple[Span, ...], size_px: int, from_right: bool | None) -> list[Run]:
        """Cut a line into runs, in their order from the left."""
        text = as_drawn("".join(span.text for span in spans)).replace("\n", " ")
        if not (from_right or self._fonts.has_own) and all(LATIN.fullmatch(s.text) for s in spans):
            main = self._fonts.main
            return [Run(_font(main, size_px, bold, italic), own) for own, bold, italic in spans]
        styles = [span[1:] for span in spans for _ in span.text]
        levels = _levels(text, is_right_to_left(text) if from_right is None else from_right)
        characters = zip(text, levels, self._faces_and_scripts(text), styles, strict=True)
        shown = (own for own in characters if own[0] in _JOINERS or not is_invisible(own[0]))
        runs = [
            (
                level,
                Run(_font(face, size_px, *style, script, level % 2), "".join(c[0] for c in own)),
            )
            for (level, (face, script), style), own in groupby(shown, lambda own: own[1:])
        ]
        # Rule L2 of the Unicode bidirectional algorithm.
        for least in range(max(levels, default=0), 0, -1):
            stretches = groupby(runs, lambda run, least=least: run[0] >= least)  # type: ignore[misc]
            runs = [run for turns, own in stretches for run in list(own)[:: -1 if turns else 1]]
        return [run for _, run in runs]

    def _faces_and_scripts(self, text: str) -> Iterator[tuple[Face, str]]:
        """A space, digit or accent stays in the font and script of the letter before it."""
        from fontTools.unicodedata import script as script_of

        faces, last = self._fonts.faces_for(text), None
        for character in text:
            script = script_of(character)
            if not (
                last
                and script in _SHARED_SCRIPTS
                and (is_invisible(character) or has(last[0], character))
            ):
                face = next((face for face in faces if has(face, character)), faces[0])
                last = face, "Latn" if script in _SHARED_SCRIPTS else script
            yield last


def _levels(text: str, from_right: bool) -> Sequence[int]:
    """Give each character's embedding level, which is odd where the text runs from the right."""
    if not (from_right or any(bidirectional(character) in ("R", "AL", "AN") for character in text)):
        return [0] * len(text)
    from bidi import algorithm as bidi

    # Its algorithm knows only these kinds of character, and would drop the invisible ones.
    known = "".join(
        "\u0300" if c in _JOINERS else c if bidirectional(c) in _BIDI_KINDS else " " for c in text
    )
    state = bidi.get_empty_storage() | {"base_level": int(from_right), "base_dir": "LR"[from_right]}
    bidi.get_embedding_levels(known, state)
    bidi.explicit_embed_and_overrides(state)
    bidi.resolve_weak_types(state)
    bidi.resolve_neutral_types(state, debug=False)
    bidi.resolve_implicit_levels(state, debug=False)
    return [character["level"] for character in state["chars"]]


@lru_cache(maxsize=256)
def _font(
    face: Face, size_px: int, bold: bool, italic: bool, script: str = "", from_right: int = 0
) -> pygame.Font:
    source = (bold and face.bold) or (italic and face.italic) or face.regular
    font = pygame.Font(BytesIO(source) if isinstance(source, bytes) else source, size_px)
    font.bold = bold and not face.bold
    font.italic = italic and (not face.italic or (bold and face.italic != face.regular))
    if script:
        font.set_script(script)
        font.set_direction(pygame.DIRECTION_RTL if from_right else pygame.DIRECTION_LTR)
    return font
