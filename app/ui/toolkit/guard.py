"""Keeps a press that was meant for one screen from acting on the next."""

from math import dist, inf
from typing import NamedTuple

from app.ui.toolkit.inputs import Input


class GuardTiming(NamedTuple):
    settle_s: float  # from the first frame, in which nothing counts
    pause_s: float = 1  # that ends a run of presses
    longest_s: float = 3  # after which even a run counts, so that haste locks nobody out
    spot_px: float = 80  # how near the last one a click must be to belong to its run


FOR_PAGES = GuardTiming(0.3)
FOR_CONSENT = GuardTiming(0.8, 2, inf, inf)  # anywhere, so that both buttons turn on together


class PressGuard:
    """Ignores input for a moment, and a run of presses from the last screen until it pauses."""

    def __init__(self, timing: GuardTiming) -> None:
        self.timing = timing
        self._shown_ns: int | None = None
        self._carried: Input | None = None

    def follow(self, press: Input | None) -> None:
        """Start guarding a new screen or page, to which this press led."""
        self._shown_ns, self._carried = None, press

    def shown(self, shown_ns: int) -> None:
        self._shown_ns = shown_ns if self._shown_ns is None else self._shown_ns

    def would_stop(self, given: Input) -> bool:
        if self._shown_ns is None:
            return True
        shown_s = (given.clock_ns - self._shown_ns) / 1e9
        is_carried_over = self._carries_on(given) and shown_s < self.timing.longest_s
        return is_carried_over or shown_s < self.timing.settle_s

    def admits(self, given: Input) -> bool:
        is_stopped = self.would_stop(given)
        if given.is_press and (not is_stopped or self._carries_on(given)):
            self._carried = given if is_stopped else None
        return not is_stopped

    def _carries_on(self, given: Input) -> bool:
        last = self._carried
        if not last or (last.kind, last.key) != (given.kind, given.key):
            return False
        # The pause runs from when there was something to see, however long that took to appear.
        pause_s = (given.clock_ns - max(last.clock_ns, self._shown_ns or 0)) / 1e9
        is_same = bool(given.key) or dist(last.pixel, given.pixel) < self.timing.spot_px
        return is_same and pause_s < self.timing.pause_s
