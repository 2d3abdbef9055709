"""Logs gaze in a mission: its fixations, and what each was on at the time."""

from collections.abc import Callable, Sequence

import numpy as np

from app.trial.fixations import FixationDetector, Look
from app.trial.records import Fixation
from app.trial.runner import Trial
from app.trial.viewing import Viewing
from app.ui.panels.base import Panel, UiContext
from app.ui.panels.sights import Sight, Sighting, sighting

ASSUMED_ACCURACY_DEG = 0.5  # without a gaze check
_LEAST_BLUR_DEG = 0.25  # people do not look at exactly what they attend to
_MEAN_OFFSET = 1.253  # of a round Gaussian, in its standard deviations
_BACKGROUND = 1  # the weight of a panel's empty parts


class GazeLog:
    def __init__(
        self,
        ui: UiContext,
        trial: Trial,
        panels: Callable[[], Sequence[Panel]],
        cover: Callable[[], str | None],
    ) -> None:
        """`cover` names whatever hides the panels just now."""
        self._ui, self._trial, self._panels, self._cover = ui, trial, panels, cover
        self._detector, self._last_s = FixationDetector(), 0.0
        self._current: Fixation | None = None
        self.accuracy_deg = trial.config.baseline.accuracy_deg or ASSUMED_ACCURACY_DEG

    def read(self, samples: np.ndarray, viewing: Viewing) -> None:
        """Take samples. Those from while the mission's clock stood still make no fixation."""
        is_running = np.diff(samples["time_s"], prepend=self._last_s) != 0
        self._last_s, own = samples["time_s"][-1], samples[is_running]
        x_deg, y_deg = viewing.in_degrees(np.column_stack((own["x"], own["y"]))).T
        self._log(self._detector.feed(own["time_s"], x_deg, y_deg), viewing)

    def finish(self, viewing: Viewing) -> None:
        self._log(self._detector.finish(), viewing)

    def _log(self, looks: list[Look], viewing: Viewing) -> None:
        for look in looks:
            if look.duration_s is None:
                self._current = self._judged(look, viewing)
            elif self._current:
                self._current = self._current._replace(duration_ms=round(1000 * look.duration_s))
            if self._current:
                self._trial.sense(self._current)

    def _judged(self, look: Look, viewing: Viewing) -> Fixation:
        painter, view = self._ui.painter, self._trial.view
        x, y = viewing.in_pixels((look.x_deg, look.y_deg)).round(1).tolist()
        point, seen = painter.from_px((x - 0.5, y - 0.5)), Sighting(None, None, [])
        if not (place := self._cover()):
            panels = self._panels()
            place = next((own.name for own in panels if own.rect.collidepoint(point)), None)
            blur_deg = max(_LEAST_BLUR_DEG, self.accuracy_deg / _MEAN_OFFSET)
            blur = blur_deg * viewing.px_per_deg / painter.scale
            sights = {
                own.name: [Sight(None, own.rect, weight=_BACKGROUND), *own.sights(view)]
                for own in panels
                if own.rect.inflate(8 * blur, 8 * blur).collidepoint(point)
            }
            seen = sighting(point, blur, place, sights)
        return Fixation(round(1000 * look.time_s), None, view.now_ms, x, y, place, *seen)
