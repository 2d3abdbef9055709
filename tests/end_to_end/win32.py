"""The mouse and keys on Windows, through its own calls."""

import ctypes
import time
from ctypes import wintypes

_BUTTON_FLAGS = {1: (0x2, 0x4), 3: (0x8, 0x10)}  # down and up
_WHEEL, _KEY_UP = 0x800, 0x2
_KEYS = {"Return": 0x0D, "Escape": 0x1B, "space": 0x20, "F2": 0x71}


class Win32:
    def __init__(self):
        self._user = ctypes.windll.user32
        self._user.FindWindowW.restype = wintypes.HWND

    def _focus(self):
        """The game's window, if it is there yet."""
        window = wintypes.HWND(self._user.FindWindowW(None, "RESCHU"))
        self._user.SetForegroundWindow(window)
        return window

    def drag(self, start, end, button):
        window = self._focus()
        for place, flag in zip((start, end), _BUTTON_FLAGS[button], strict=True):
            point = wintypes.POINT(*place)
            self._user.ClientToScreen(window, ctypes.byref(point))
            self._user.SetCursorPos(point.x, point.y)
            time.sleep(0.03)
            self._user.mouse_event(flag, 0, 0, 0, 0)
            time.sleep(0.03)

    def wheel_up(self):
        self._user.mouse_event(_WHEEL, 0, 0, 120, 0)

    def key(self, name):
        self._focus()
        for flags in (0, _KEY_UP):
            self._user.keybd_event(_KEYS[name], self._user.MapVirtualKeyW(_KEYS[name], 0), flags, 0)
