"""Follows gaze and other channels through a trial, for their signals."""

from collections import deque
from collections.abc import Mapping
from math import inf

import numpy as np

from app.trial.instruments import Instruments
from app.trial.records import GAZE, Fixation, Samples, unpacked
from sim.episodes import Episode

STALE_S = 1  # without a valid sample; a blink is shorter
_PUPIL_S, _LOSS_S = 1, 5  # the spans of those signals
_LONGEST_SAMPLE_S = 0.05  # for which one stands


def sees_threat(fixation: Fixation) -> bool:
    """Whether it could show a threat. An arrival also shows in the sidebar and the time line."""
    return fixation.panel == "map"


def seen_s(samples: np.ndarray, before_s: float) -> np.ndarray:
    """Give the mission time for which each sample of gaze is valid, from the one before it."""
    passed_s = np.diff(samples["time_s"], prepend=before_s)
    return np.asarray(passed_s.clip(0, _LONGEST_SAMPLE_S) * (samples["eyes"] > 0))


class _Window:
    """Sums over the last seconds of mission time."""

    def __init__(self, span_s: float) -> None:
        self._span_s = span_s
        self._batches: deque[tuple[np.ndarray, np.ndarray]] = deque()
        self._sum, self._count = 0.0, 0

    def add(self, times_s: np.ndarray, values: np.ndarray) -> None:
        if (is_known := np.isfinite(values)).any():
            self._batches.append((times_s[is_known], kept := values[is_known].astype(float)))
            self._sum, self._count = self._sum + kept.sum(), self._count + len(kept)

    def total(self, now_ms: int) -> tuple[float, int]:
        from_s, batches = now_ms / 1000 - self._span_s, self._batches
        while batches and batches[0][0][0] <= from_s:
            times_s, values = batches.popleft()
            old = max(1, int(times_s.searchsorted(from_s, "right")))
            self._sum, self._count = self._sum - values[:old].sum(), self._count - old
            if old < len(values):
                batches.appendleft((times_s[old:], values[old:]))
        return float(self._sum), int(self._count)

    def mean(self, now_ms: int) -> float | None:
        total, count = self.total(now_ms)
        return total / count if count else None


class Senses:
    def __init__(self, instruments: Instruments) -> None:
        self._windows = {own.signal: _Window(own.window_s) for own in instruments.channels}
        self._windows["pupil"], self._seen = _Window(_PUPIL_S), _Window(_LOSS_S)
        self._has_gaze, self._is_assumed = instruments.gaze is not None, False
        self._last_s, self._valid_s, self._back_ms = 0.0, -inf, 0
        self._on_map_ms: dict[int, float] = {}  # when each vehicle was last looked at
        self._anywhere_ms: dict[int, float] = {}

    def take(self, record: Samples) -> None:
        samples = unpacked(record.stream, record.data)
        times_s = samples["time_s"]
        if record.stream != GAZE:
            self._windows[record.stream].add(times_s, samples["value"])
            return
        self._windows["pupil"].add(times_s, samples["pupil"])
        self._seen.add(times_s, seen_s(samples, self._last_s))
        self._last_s = times_s[-1]
        if len(valid_s := times_s[samples["eyes"] > 0]):
            if valid_s[0] - self._valid_s > STALE_S:  # anything may have been seen meanwhile
                self._back_ms = round(1000 * valid_s[0])
            self._valid_s = valid_s[-1]

    def look(self, fixation: Fixation) -> None:
        """Hear of a fixation as it is announced, and again when it has ended."""
        until_ms = inf if fixation.duration_ms is None else fixation.time_ms + fixation.duration_ms
        self._anywhere_ms |= dict.fromkeys(fixation.vehicles, until_ms)
        self._on_map_ms |= dict.fromkeys(
            fixation.vehicles if sees_threat(fixation) else (), until_ms
        )

    def assume_eyes(self) -> None:
        """Take a synthetic operator to look at a vehicle just when it works on it."""
        self._is_assumed = True

    def work_on(self, vehicle: int, time_ms: int) -> None:
        if self._is_assumed:
            self._on_map_ms[vehicle] = self._anywhere_ms[vehicle] = time_ms

    def is_watching(self, now_ms: int) -> bool:
        return self._is_assumed or now_ms / 1000 - self._valid_s <= STALE_S

    def unseen_s(self, needs: Mapping[int, Episode], on_map: bool, now_ms: int) -> dict[int, float]:
        """Give the time since each need began or its vehicle was last looked at."""
        looked_ms = self._on_map_ms if on_map else self._anywhere_ms
        return {
            number: max(0, now_ms - max(need.from_ms, looked_ms.get(number, 0), self._back_ms))
            / 1000
            for number, need in (needs.items() if self.is_watching(now_ms) else ())
        }

    def value(self, name: str, now_ms: int) -> float | None:
        if name != "gaze_loss":
            return self._windows[name].mean(now_ms)
        if not (self._has_gaze and now_ms):
            return None
        return max(0, 1 - self._seen.total(now_ms)[0] / min(_LOSS_S, now_ms / 1000))
