"""Real time: the mission's clock, and how well frames kept to it."""

from array import array
from math import ceil

import numpy as np

from app.common.stalls import STALL_MS

_FAR_S = 1e5


class MissionClock:
    """Mission time in whole milliseconds. It stands still until started, and while held."""

    def __init__(self, speed: float = 1) -> None:
        self.speed = speed
        self._banked_ns = 0
        self._since_ns: int | None = None
        self._turns: list[
            tuple[float, float]
        ] = []  # real and mission seconds at each start and stop

    @property
    def is_held(self) -> bool:
        return self._since_ns is None

    def run(self, clock_ns: int) -> None:
        if self._since_ns is None:
            self._since_ns = clock_ns
            self._note_turn(clock_ns)

    def hold_at(self, time_ms: int) -> None:
        """Stop the clock. A freeze is noticed a moment late, so it may have to step back."""
        banked_ns = ceil(time_ms * 10**6 / self.speed)
        if self._since_ns is not None:
            self._note_turn(self._since_ns + max(0, banked_ns - self._banked_ns))
        self._banked_ns, self._since_ns = banked_ns, None

    def skip(self, from_ns: int, until_ns: int) -> None:
        if self._since_ns is not None:
            self._note_turn(from_ns := max(from_ns, self._since_ns))
            self._since_ns += max(0, until_ns - from_ns)
            self._note_turn(max(from_ns, until_ns))

    def _note_turn(self, clock_ns: int) -> None:
        self._turns.append((clock_ns / 1e9, self.exact_ms(clock_ns) / 1000))

    def times_s(self, clock_s: np.ndarray) -> np.ndarray:
        """Give the mission time at earlier instants too, or NaN for those before its start."""
        last_s, last_time_s = self._turns[-1]
        onward = last_s + _FAR_S, last_time_s + (0 if self.is_held else _FAR_S * self.speed)
        real_s, mission_s = zip(*self._turns, onward, strict=True)
        return np.asarray(np.interp(clock_s, real_s, mission_s, left=np.nan))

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
