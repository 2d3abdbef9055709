"""Sends only parts of a window to the display, which pygame's `Window` cannot do itself."""

import ctypes
import sys
from collections.abc import Sequence
from functools import cache

import pygame
from pygame import Rect


@cache
def _sdl() -> ctypes.CDLL:
    """Find the SDL that pygame has loaded. Outside Windows, a module's handle reaches it."""
    sdl = ctypes.CDLL("SDL2" if sys.platform == "win32" else pygame.display.__file__)
    sdl.SDL_GetWindowFromID.restype = ctypes.c_void_p
    return sdl


def send_areas(window: pygame.Window, areas: Sequence[Rect]) -> None:
    """Send areas that lie within the window's surface."""
    sides = (ctypes.c_int * (4 * len(areas)))(*(side for area in areas for side in area))
    handle = ctypes.c_void_p(_sdl().SDL_GetWindowFromID(window.id))
    # This fails only if the window has just been resized, and the next frame then sends all.
    _sdl().SDL_UpdateWindowSurfaceRects(handle, sides, len(areas))
