"""Judges gaze at a grid of known points: accuracy, precision, loss, and a wrong mapping."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.trial.senses import seen_s
from app.trial.viewing import Pair, Viewing

POINT_S, SETTLE_S = 1.7, 0.7  # each point shows so long; the eye gets there in the first part
_LEAST_POINTS = 5
_SCALE_ERROR = 0.2


class GazeCheck(NamedTuple):
    accuracy_deg: float | None  # the mean, over points, of the median gaze's distance from it
    precision_deg: float | None  # the median, over points, of the RMS step between samples
    loss: float
    problem: str | None

    def in_words(self) -> str:
        accuracy, precision = ("unknown" if v is None else f"{v:.2f}°" for v in self[:2])
        figures = f"Accuracy {accuracy}, precision {precision}, loss {self.loss:.0%}."
        return f"{figures}\n{self.problem}" if self.problem else figures


def judge(
    samples: np.ndarray,
    points_px: Sequence[Pair],
    viewing: Viewing,
    worst_deg: float,
    worst_loss: float,
) -> GazeCheck:
    """Judge samples whose `time_s` runs from the first point's onset."""
    shown, looked, steps_deg, valid_s = [], [], [], 0.0
    for number, point in enumerate(points_px):
        from_s, until_s = number * POINT_S + SETTLE_S, (number + 1) * POINT_S
        own = samples[(samples["time_s"] >= from_s) & (samples["time_s"] < until_s)]
        valid_s += seen_s(own, from_s).sum()
        places = viewing.in_degrees(np.column_stack((own["x"], own["y"])))
        steps = np.linalg.norm(np.diff(places, axis=0), axis=1)
        if np.isfinite(steps).any():
            shown.append(viewing.in_degrees(point))
            looked.append(np.nanmedian(places, axis=0))
            steps_deg.append(np.sqrt(np.nanmean(steps**2)))
    loss = round(max(0, 1 - float(valid_s) / (len(points_px) * (POINT_S - SETTLE_S))), 4)
    if len(shown) < _LEAST_POINTS:
        return GazeCheck(
            None, None, loss, f"The eyes were seen at only {len(shown)} of the points."
        )
    accuracy_deg = round(float(np.linalg.norm(np.subtract(looked, shown), axis=1).mean()), 3)
    problem = _mapping_problem(np.array(shown), np.array(looked))
    if not problem and accuracy_deg > worst_deg:
        problem = f"That is worse than {worst_deg:g}°. Calibrate again in the tracker's software."
    elif not problem and loss > worst_loss:
        problem = f"More than {worst_loss:.0%} was lost. Check the seat, the light and any glasses."
    return GazeCheck(accuracy_deg, round(float(np.median(steps_deg)), 3), loss, problem)


def _mapping_problem(shown: np.ndarray, looked: np.ndarray) -> str | None:
    """Find what gaze follows, by a line through each axis."""
    design = np.column_stack((shown, np.ones(len(shown))))
    slopes = np.linalg.lstsq(design, looked, rcond=None)[0][:2]
    if np.abs(slopes).max() < 0.1:
        return "Gaze did not follow the points. If the person did, check the channels and the unit."
    if abs(slopes[0, 1]) > abs(slopes[0, 0]) and abs(slopes[1, 0]) > abs(slopes[1, 1]):
        return "Gaze has x and y swapped. Check the channels."
    for slope, way in zip(slopes.diagonal(), ("left to right", "top to bottom"), strict=True):
        if slope < -0.1:
            return f"Gaze is flipped {way}. Check the origin."
        if abs(slope - 1) > _SCALE_ERROR:
            return (
                f"From {way}, gaze moves {slope:.2g} times as far as the points. "
                "Check the unit, and the monitor that the tracker is set up for."
            )
    return None
