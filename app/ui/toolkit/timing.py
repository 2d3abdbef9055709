"""Real time: the mission's clock, and how well frames kept to it."""

from array import array
from math import ceil

import numpy as np

from app.common.stalls import STALL_MS


class MissionClock:
    """Mission time in whole milliseconds. It stands still until started, and while held."""

    def __init__(self, speed: float = 1) -> None:
        self.speed = speed
        self._banked_ns = 0
        self._since_ns: int | None = None

    @property
    def is_held(self) -> bool:
        return self._since_ns is None

    def run(self, clock_ns: int) -> None:
        if self._since_ns is None:
            self._since_ns = clock_ns

    def hold_at(self, time_ms: int) -> None:
        """Stop the clock. A freeze is noticed a moment late, so it may have to step back."""
        self._banked_ns, self._since_ns = ceil(time_ms * 10**6 / self.speed), None

    def skip(self, from_ns: int, until_ns: int) -> None:
        if self._since_ns is not None:
            self._since_ns += max(0, until_ns - max(from_ns, self._since_ns))

    def time_ms(self, clock_ns: int) -> int:
        return int(self.exact_ms(clock_ns))

    def exact_ms(self, clock_ns: int) -> float:
        return self._elapsed_ns(clock_ns) * self.speed / 1e6

    def _elapsed_ns(self, clock_ns: int) -> int:
        return self._banked_ns + (
            0 if self._since_ns is None else max(0, clock_ns - self._since_ns)
        )


class FrameStatistics:
    def __init__(self) -> None:
        self._work_ms, self._intervals_ms = array("f"), array("f")
        self._last_shown_ns: int | None = None

    def add(self, work_ns: int, shown_ns: int) -> float:
        """Count a frame, and return the time since the one before it."""
        interval_ms = 0.0
        if self._last_shown_ns is not None:
            interval_ms = (shown_ns - self._last_shown_ns) / 1e6
            self._intervals_ms.append(interval_ms)
            self._work_ms.append(work_ns / 1e6)
        self._last_shown_ns = shown_ns
        return interval_ms

    def summary(self) -> dict[str, float]:
        if not self._intervals_ms:
            return {"frames": 0}
        intervals = np.asarray(self._intervals_ms)
        figures: dict[str, float] = {
            "frames": len(intervals),
            "stalls": int((intervals > STALL_MS).sum()),
        }
        for name, values in (("interval", intervals), ("work", np.asarray(self._work_ms))):
            spread = zip(
                ("median", "p99", "max"), np.percentile(values, [50, 99, 100]), strict=True
            )
            figures |= {f"{name}_{which}_ms": round(float(value), 2) for which, value in spread}
        return figures
