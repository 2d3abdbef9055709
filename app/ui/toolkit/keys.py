"""Which shortcut a key stands for, on any keyboard layout."""

from string import ascii_lowercase

import pygame

VEHICLE_KEYS = "1234567890-="  # as the top row is labelled on a US keyboard

_TOP_ROW = [*range(pygame.KSCAN_1, pygame.KSCAN_0 + 1), pygame.KSCAN_MINUS, pygame.KSCAN_EQUALS]
_PAD = [
    *range(pygame.KSCAN_KP_1, pygame.KSCAN_KP_0 + 1),
    pygame.KSCAN_KP_MINUS,
    pygame.KSCAN_KP_PLUS,
]
_BY_POSITION = dict(zip(_TOP_ROW + _PAD, VEHICLE_KEYS * 2, strict=True))
_LETTERS = dict(enumerate(ascii_lowercase, pygame.KSCAN_A))


def shortcut_for(name: str, scancode: int) -> str:
    """Name a key's shortcut: by position for vehicles, and by label for Latin letters."""
    if scancode in _BY_POSITION:
        return _BY_POSITION[scancode]
    if scancode and name in set(VEHICLE_KEYS):
        return ""
    is_latin = name.isascii() and not name.startswith("#")  # "#" marks a key that has no name
    return name if is_latin else _LETTERS.get(scancode, name)


def is_on_pad(scancode: int) -> bool:
    return scancode in _PAD
