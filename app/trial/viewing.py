"""Where the window lies on its monitor and how it is seen, which turns pixels into degrees."""

from math import degrees, hypot
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.trial.instruments import Instruments

# Assumed outside a study, and recorded as such.
_DIAGONAL_CM, _DISTANCE_CM = 61, 60  # 24 inches

Pair = tuple[float, float]


class Viewing(NamedTuple):
    """The eye is taken to face the middle of the monitor."""

    monitor_px: Pair
    window_at_px: Pair  # its top left corner, from the monitor's
    screen_cm: Pair
    distance_cm: float

    @classmethod
    def of(cls, instruments: Instruments, monitor_px: Pair, window_at_px: Pair) -> "Viewing":
        width, height = (round(side * _DIAGONAL_CM / hypot(*monitor_px), 1) for side in monitor_px)
        screen_cm = instruments.screen_cm or (width, height)
        return cls(monitor_px, window_at_px, screen_cm, instruments.distance_cm or _DISTANCE_CM)

    @property
    def px_per_deg(self) -> float:
        """At the middle of the monitor."""
        return 1 / degrees(1 / float(self._distance_px[0]))

    def in_degrees(self, window_px: ArrayLike) -> NDArray[np.float64]:
        """Convert places, shape (..., 2), to degrees from the monitor's middle."""
        tangents = (np.asarray(window_px) - self._middle_px) / self._distance_px
        return np.asarray(np.degrees(np.arctan(tangents)))

    def in_pixels(self, places_deg: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(np.tan(np.radians(places_deg)) * self._distance_px + self._middle_px)

    @property
    def _middle_px(self) -> NDArray[np.float64]:
        return np.asarray(np.divide(self.monitor_px, 2) - np.array(self.window_at_px))

    @property
    def _distance_px(self) -> NDArray[np.float64]:
        return np.asarray(self.distance_cm * np.divide(self.monitor_px, self.screen_cm))
