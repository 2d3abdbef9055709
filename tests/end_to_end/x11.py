"""Just enough Xlib to inject clicks and to watch a pixel, without starting a process each time."""

import ctypes
import sys
import time
from ctypes import c_int, c_uint, c_ulong, c_void_p
from ctypes.util import find_library
from random import Random


class Display:
    def __init__(self, name=None):
        self._x, self._test = (ctypes.CDLL(find_library(lib)) for lib in ("X11", "Xtst"))
        self._x.XOpenDisplay.restype = self._x.XGetImage.restype = c_void_p
        self._x.XDefaultRootWindow.restype = self._x.XGetPixel.restype = c_ulong
        self._display = c_void_p(self._x.XOpenDisplay(name and name.encode()))

    def close(self):
        self._x.XCloseDisplay(self._display)

    def move(self, x, y):
        self._test.XTestFakeMotionEvent(self._display, -1, x, y, c_ulong(0))
        self._x.XFlush(self._display)

    def button(self, down):
        """Return the instant of injection, on the clock that all processes share."""
        self._test.XTestFakeButtonEvent(self._display, c_uint(1), c_int(down), c_ulong(0))
        injected_ns = time.perf_counter_ns()
        self._x.XFlush(self._display)
        return injected_ns

    def pixel(self, x, y):
        root, all_planes, z_pixmap = (
            c_ulong(self._x.XDefaultRootWindow(self._display)),
            c_ulong(-1),
            2,
        )
        image = c_void_p(self._x.XGetImage(self._display, root, x, y, 1, 1, all_planes, z_pixmap))
        colour = self._x.XGetPixel(image, 0, 0) & 0xFFFFFF
        self._x.XDestroyImage(image)
        return colour


if __name__ == "__main__":
    # Clicks in the camera at random moments, so that it pans all the time.
    display, random = Display(), Random(0)
    for _ in range(int(sys.argv[1])):
        display.move(random.randint(100, 480), random.randint(50, 380))
        time.sleep(random.uniform(0.02, 0.06))
        print(display.button(True))
        time.sleep(0.02)
        display.button(False)
