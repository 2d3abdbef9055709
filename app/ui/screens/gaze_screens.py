"""A study's screens that record gaze outside a mission: a rest, and the grid of a gaze check."""

from collections.abc import Callable
from itertools import product
from random import Random

import numpy as np
from pygame import FRect, Surface

from app.common.strings import Strings
from app.devices.rig import Rig
from app.trial.gaze_check import POINT_S, SETTLE_S
from app.trial.instruments import Instruments
from app.trial.records import GAZE_SAMPLE
from app.trial.viewing import Pair, Viewing
from app.ui.panels import symbols
from app.ui.screens.pages import SIZE, PageScreen
from app.ui.toolkit import theme
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.window import Window

_GRID = (0.1, 0.5, 0.9)  # as shares of the window
_IN_FLIGHT_S = 0.1


def viewing_of(window: Window, instruments: Instruments) -> Viewing:
    return Viewing.of(instruments, window.desktop_px, window.place_px)


class TimedScreen(PageScreen):
    """A grey screen that ends by itself, and starts afresh if it is interrupted."""

    def __init__(self, strings: Strings, duration_s: float) -> None:
        super().__init__(strings)
        self.duration_s, self.elapsed_s = duration_s, 0.0
        self._rig: Rig | None = None
        self._batches: list[np.ndarray] = []

    def connect(self, rig: Rig, window: Window) -> None:
        self._rig, self._window = rig, window

    @property
    def samples(self) -> np.ndarray:
        """Its gaze, timed from its first frame."""
        samples = np.concatenate([np.zeros(0, GAZE_SAMPLE), *self._batches])
        samples["clock_s"] -= (self.first_shown_ns or 0) / 1e9
        samples["time_s"] = samples["clock_s"]
        return samples[(samples["time_s"] >= 0) & (samples["time_s"] <= self.duration_s)]

    def follow(self, press: Input | None) -> None:
        super().follow(press)
        self.first_shown_ns, self.elapsed_s, self._batches = None, 0.0, []

    def mark(self, what: str) -> None:
        if self._rig:
            self._rig.mark(what)

    def shown(self, work_ns: int, shown_ns: int) -> None:
        super().shown(work_ns, shown_ns)
        self.elapsed_s = (shown_ns - (self.first_shown_ns or 0)) / 1e9
        if self._rig and self._rig.instruments.gaze:
            viewing = viewing_of(self._window, self._rig.instruments)
            self._batches.append(self._rig.gaze(viewing, self._window.pointer_px, shown_ns))

    def draw(self, surface: Surface, listen: Callable[[], None]) -> None:
        self.painter.surface = surface
        surface.fill(theme.RESTING)
        self.draw_body()


class RestScreen(TimedScreen):
    """A fixation cross, for a baseline."""

    def shown(self, work_ns: int, shown_ns: int) -> None:
        if self.first_shown_ns is None:
            self.mark("rest_started")
        super().shown(work_ns, shown_ns)
        if not self.done and self.elapsed_s >= self.duration_s:
            self.mark("rest_ended")
            self.done = True

    def draw_body(self) -> None:
        for size in ((44, 4), (4, 44)):
            self.painter.fill(
                FRect((0, 0), size).move_to(center=(SIZE[0] / 2, SIZE[1] / 2)), theme.BLACK
            )


class GazeCheckScreen(TimedScreen):
    """Nine points, one at a time: the middle, and then the others in a drawn order."""

    def __init__(self, strings: Strings, random: Random) -> None:
        others = [share for share in product(_GRID, _GRID) if share != (0.5, 0.5)]
        self._shares = [(0.5, 0.5), *random.sample(others, len(others))]
        super().__init__(strings, POINT_S * len(self._shares))
        self._drawn = self._marked = -1

    @property
    def points_px(self) -> list[Pair]:
        width, height = self.painter.window_px
        return [(x * width, y * height) for x, y in self._shares]

    def shown(self, work_ns: int, shown_ns: int) -> None:
        super().shown(work_ns, shown_ns)
        if self._drawn != self._marked:
            self._marked = self._drawn
            self.mark("gaze_point")
        self.done |= self.elapsed_s >= self.duration_s + _IN_FLIGHT_S

    def draw_body(self) -> None:
        self._drawn = min(int(self.elapsed_s / POINT_S), len(self._shares) - 1)
        # It shrinks, which draws the eye to its middle.
        left = max(0, 1 - (self.elapsed_s - self._drawn * POINT_S) / SETTLE_S)
        centre = self.painter.from_px(self.points_px[self._drawn])
        self.painter.sprite(centre, symbols.dot, theme.BLACK, round(9 + 14 * left))
        self.painter.sprite(centre, symbols.dot, theme.WHITE, 2)
