"""Noto Sans, as pygame_gui ships it, in whichever script a text needs."""

import re
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import pygame

_HANGUL = re.compile("[\u1100-\u11ff\u3130-\u318f\uac00-\ud7af]")
_KANA = re.compile("[\u3040-\u30ff]")
WIDE_CHARACTERS = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"  # set without spaces between words
_WIDE = re.compile(f"[{WIDE_CHARACTERS}]")


def font_for(text: str, size_px: int, bold: bool, italic: bool, language: str) -> pygame.Font:
    weight = "Bold" if bold else "Regular"
    if _HANGUL.search(text):
        return _font(f"NotoSansKR-{weight}.ttf", size_px)
    if _WIDE.search(text):
        script = "JP" if language == "ja" or _KANA.search(text) else "SC"
        return _font(f"NotoSans{script}-{weight}.otf", size_px)
    return _font(f"NotoSans-{'Italic' if italic else weight}.ttf", size_px)


@lru_cache(maxsize=96)
def _font(file_name: str, size_px: int) -> pygame.Font:
    # Themes name these as resources of `pygame_gui.data`. Importing that takes 0.1 s.
    package = find_spec("pygame_gui")
    assert package is not None and package.origin is not None
    return pygame.Font(Path(package.origin).parent / "data" / file_name, size_px)
