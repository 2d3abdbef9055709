"""Finds fixations in gaze as it comes, from past samples alone."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from math import dist, hypot, inf, isnan, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

DELAY_S = 0.15  # from a fixation's start until it is announced, with its mean place so far

_BIN_US = 4000  # samples of a faster tracker are averaged
_SPAN_S = 0.008  # over which speed is taken
_LEAST_S = 0.04
_BRIDGED_S = 0.02  # a dropout this short, with the eye where it was, ends nothing
_LONGEST_GAP_S = 0.1  # between two samples
_DRIFT_S, _DRIFT_DEG = 0.08, 0.7  # noise can hide a small saccade, but not the new place
_NOISE_RATE_PER_S = 5
_SOON_S = 0.075
_LANDED_S = 0.008


class Thresholds(NamedTuple):
    """A step is the eye's move from one sample to the next, or over 8 ms if that is longer."""

    saccade_deg: float = 0.34  # the least step of a saccade
    noises: float = 3  # the same in median steps, which raises it for a noisy tracker
    # Shares of that limit:
    landing: float = 0.5  # to which the wobble after a saccade must fall
    leaving: float = 0.35  # over which the step just before a saccade is its start
    same_place_deg: float = 0.35  # a fixation goes on if the eye is soon back this near
    after_loss_s: float = 0.12  # the lid distorts gaze after a blink


FITTED = Thresholds()


class Look(NamedTuple):
    """A fixation as it is announced. The same comes again with its duration when it has ended."""

    time_s: float
    x_deg: float
    y_deg: float
    duration_s: float | None = None


@dataclass
class _Run:
    from_s: float
    until_s: float = -inf
    count: int = 0
    sum_x: float = 0
    sum_y: float = 0
    announced: Look | None = None
    left_s: float | None = None  # since when the eye has been moving

    @property
    def has_landed(self) -> bool:
        return self.until_s - self.from_s >= _LANDED_S


class FixationDetector:
    """A speed threshold that rises with the noise. How calls cut the samples up changes nothing."""

    def __init__(self, thresholds: Thresholds = FITTED) -> None:
        self._limits = thresholds
        self._open_bin = np.empty((0, 3))
        self._trail: deque[tuple[float, float, float]] = deque()
        self._recent: deque[tuple[float, float, float]] = deque()  # the run's last samples
        self._recent_x = self._recent_y = 0.0
        self._run: _Run | None = None
        self._calm_from_s = self._last_s = self._seen_s = -inf
        self._noise_deg, self._steps = 0.0, 0
        self._last_step = 0.0, 0.0

    def feed(self, time_s: ArrayLike, x_deg: ArrayLike, y_deg: ArrayLike) -> list[Look]:
        """Take samples in order of time. NaN is a lost one."""
        samples = np.vstack((self._open_bin, np.column_stack((time_s, x_deg, y_deg))))
        if not len(samples):
            return []
        samples[:, 0] = np.maximum.accumulate(samples[:, 0])  # a clock's correction can step back
        bins = np.rint(samples[:, 0] * 1e6) // _BIN_US
        closed = int(bins.searchsorted(bins[-1]))
        self._open_bin = samples[closed:]
        return [look for row in _means(samples[:closed], bins[:closed]) for look in self._see(*row)]

    def finish(self) -> list[Look]:
        """End any fixation, because no more samples are coming for now."""
        last, self._open_bin = self._open_bin, np.empty((0, 3))
        looks = [look for row in _means(last, np.zeros(len(last))) for look in self._see(*row)]
        return [*looks, *self._end(self._seen_s)]

    def _see(self, now_s: float, x: float, y: float) -> Iterator[Look]:
        before_s, self._last_s, trail = self._last_s, now_s, self._trail
        is_lost = isnan(x)
        if now_s - before_s > _LONGEST_GAP_S or (is_lost and now_s - self._seen_s > _BRIDGED_S):
            yield from self._end(self._seen_s)
            trail.clear()
            self._calm_from_s = now_s + self._limits.after_loss_s if is_lost else -inf
        if is_lost:
            return
        self._seen_s = now_s
        while len(trail) > 1 and now_s - trail[1][0] >= _SPAN_S - 1e-6:
            trail.popleft()
        is_moving = bool(trail) and self._is_moving(now_s, x, y, now_s - before_s)
        trail.append((now_s, x, y))
        is_calm = not is_moving and now_s > self._calm_from_s
        if (run := self._run) and run.left_s is not None:
            place = self._recent_x / len(self._recent), self._recent_y / len(self._recent)
            near_deg = max(self._limits.same_place_deg, 2 * self._noise_deg)
            if is_calm and run.has_landed and dist(place, (x, y)) < near_deg:
                run.left_s = None
            elif is_calm or now_s - run.left_s > _SOON_S:
                yield from self._end(run.left_s)
        if is_calm:
            self._run = self._run or _Run(now_s)
            yield from self._extend(self._run, now_s, x, y)

    def _is_moving(self, now_s: float, x: float, y: float, passed_s: float) -> bool:
        """Judge the latest step, and note when it leaves a fixation."""
        limits, run, (then_s, then_x, then_y) = self._limits, self._run, self._trail[0]
        (last_x, last_y), self._last_step = self._last_step, (x - then_x, y - then_y)
        step_deg = hypot(*self._last_step)
        self._follow_noise(step_deg, passed_s)
        limit_deg = max(limits.saccade_deg, limits.noises * self._noise_deg)
        if not (run and run.has_landed):
            limit_deg = max(limits.landing * limit_deg, 2.2 * self._noise_deg)
        if run and run.left_s is None and step_deg > limit_deg:
            onward_deg = (last_x * (x - then_x) + last_y * (y - then_y)) / step_deg
            was_leaving = onward_deg > limits.leaving * limit_deg
            run.left_s = (then_s + now_s) / 2 - (passed_s if was_leaving else 0)
        return step_deg > limit_deg

    def _follow_noise(self, step_deg: float, passed_s: float) -> None:
        """Track the median step, quickly at first."""
        self._steps += 1
        factor = 1 + max(_NOISE_RATE_PER_S * passed_s, 1 / self._steps)
        if self._steps < 4:
            self._noise_deg += (step_deg - self._noise_deg) / self._steps
        else:
            self._noise_deg *= factor if step_deg > self._noise_deg else 1 / factor
        self._noise_deg = max(self._noise_deg, 0.005)

    def _extend(self, run: _Run, now_s: float, x: float, y: float) -> Iterator[Look]:
        recent, run.until_s, run.count = self._recent, now_s, run.count + 1
        run.sum_x, run.sum_y = run.sum_x + x, run.sum_y + y
        recent.append((now_s, x, y))
        self._recent_x, self._recent_y = self._recent_x + x, self._recent_y + y
        while now_s - recent[0][0] > _DRIFT_S:
            _, old_x, old_y = recent.popleft()
            self._recent_x, self._recent_y = self._recent_x - old_x, self._recent_y - old_y
        late, early = len(recent), run.count - len(recent)
        if early >= late:
            early_x, early_y = run.sum_x - self._recent_x, run.sum_y - self._recent_y
            drift_deg = hypot(
                self._recent_x / late - early_x / early, self._recent_y / late - early_y / early
            )
            if drift_deg > max(_DRIFT_DEG, 2.2 * self._noise_deg * sqrt(1 / late + 1 / early)):
                run.count, run.sum_x, run.sum_y = early, early_x, early_y
                yield from self._end(now_s - _DRIFT_S / 4)
                return
        if not run.announced and now_s - run.from_s >= DELAY_S:
            yield self._announce(run)

    def _announce(self, run: _Run) -> Look:
        run.announced = Look(run.from_s, run.sum_x / run.count, run.sum_y / run.count)
        return run.announced

    def _end(self, until_s: float) -> Iterator[Look]:
        run, self._run = self._run, None
        self._recent.clear()
        self._recent_x = self._recent_y = 0.0
        if not run:
            return
        duration_s = min(until_s, inf if run.left_s is None else run.left_s) - run.from_s
        if not run.announced and duration_s >= _LEAST_S:
            yield self._announce(run)
        if run.announced:
            yield run.announced._replace(duration_s=duration_s)


def _means(samples: np.ndarray, bins: np.ndarray) -> list[list[float]]:
    """Average each bin's samples that are not lost. Its time is that of its first."""
    if not len(samples):
        return []
    starts = np.flatnonzero(np.diff(bins, prepend=-inf))
    is_valid = np.isfinite(samples[:, 1:]).all(axis=1, keepdims=True)
    counts = np.add.reduceat(is_valid, starts, dtype=float)
    sums = np.add.reduceat(np.where(is_valid, samples[:, 1:], 0), starts)
    means = sums / np.where(counts, counts, np.nan)
    return list(np.column_stack((samples[starts, 0], means)).tolist())


def fixations_in(
    time_s: ArrayLike, x_deg: ArrayLike, y_deg: ArrayLike, thresholds: Thresholds = FITTED
) -> list[Look]:
    detector = FixationDetector(thresholds)
    looks = [*detector.feed(time_s, x_deg, y_deg), *detector.finish()]
    return [look for look in looks if look.duration_s is not None]
