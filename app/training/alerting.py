"""Sets alert thresholds on people whom the model has not seen, and measures how they do."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from statistics import median
from typing import Any

import numpy as np

from app.models.inferring import Surroundings, estimator_for
from app.models.model_files import AlertSettings
from app.models.operator_model import OperatorModel
from app.training.anomalies import DEPARTURES, STYLES, Events, plant
from hmm.inference.alerts import SIGNS, Alert, thresholds_for
from hmm.model import Array


def peaks(model: OperatorModel, events: Events, known: Surroundings) -> Array:
    """(styles, signs): the highest level that each sign reaches in an ordinary trial."""
    rows = []
    for restyle in STYLES.values():
        estimator = estimator_for(replace(model, alerts=None), known, beats=False)
        estimator.read(restyle(events))
        rows.append([estimator.detector.peaks[sign] for sign in SIGNS])
    return np.array(rows)


def settings_for(all_peaks: Array, false_alarms: float) -> AlertSettings:
    """Set the thresholds from peaks of shape (trials, styles, signs)."""
    thresholds = thresholds_for(list(all_peaks.swapaxes(0, 1)), false_alarms)
    return AlertSettings(false_alarms=false_alarms, thresholds=thresholds)


def delays_s(
    model: OperatorModel, events: Events, known: Surroundings, seed: str
) -> dict[str, float | None]:
    """For each departure that could be planted: the time to the first alert, if one came."""
    delays = {}
    for departure in DEPARTURES:
        if planted := plant(events, departure, Random(f"{seed}/{departure}")):
            start_ms, trial = planted
            found = estimator_for(model, known, beats=False).read(trial)
            times_ms = [f.time_ms for f in found if isinstance(f, Alert) and f.time_ms > start_ms]
            delays[departure] = (times_ms[0] - start_ms) / 1000 if times_ms else None
    return delays


def summarise(
    all_peaks: Array, settings: Sequence[AlertSettings], delays: Sequence[dict[str, float | None]]
) -> dict[str, Any]:
    """Sum up false alarms and detections. Each trial's `settings` were set without its people."""
    limits = np.array([[own.thresholds[sign] for sign in SIGNS] for own in settings])
    rates = (all_peaks > limits[:, None]).any(axis=2).mean(axis=0)
    planted = {}
    for departure in DEPARTURES:
        if tried := [own[departure] for own in delays if departure in own]:
            caught = [delay for delay in tried if delay is not None]
            planted[departure] = {
                "trials": len(tried),
                "detected": len(caught) / len(tried),
                "median_delay_s": median(caught) if caught else None,
            }
    return {"false_alarms": dict(zip(STYLES, rates.tolist(), strict=True)), "planted": planted}
