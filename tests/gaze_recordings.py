"""Scores fixations against people's labels of real gaze, which RESCHU_REFERENCE_GAZE names."""

import os
from itertools import product
from pathlib import Path

import numpy as np

from app.trial.fixations import FITTED, Thresholds, fixations_in

_GRID = {
    "saccade_deg": (0.26, 0.34, 0.42), "landing": (0.5, 0.75),
    "leaving": (0.2, 0.35), "after_loss_s": (0.06, 0.12),
}  # fmt: skip
CANDIDATES = [Thresholds(**dict(zip(_GRID, own, strict=True))) for own in product(*_GRID.values())]
STRIDES = 1, 8


def recordings():
    folder = os.environ.get("RESCHU_REFERENCE_GAZE")
    files = sorted(Path(folder).glob("*.csv")) if folder else []
    return [np.genfromtxt(file, delimiter=",", names=True) for file in files]


def confusion(recording, stride, thresholds=FITTED):
    own = recording[::stride]
    time_s, found = own["time_s"], np.zeros(len(own), dtype=int)
    for look in fixations_in(time_s, own["x_deg"], own["y_deg"], thresholds):
        found[(time_s >= look.time_s) & (time_s < look.time_s + look.duration_s)] = 1
    return np.bincount(2 * (own["coder_ra"] == 1) + found, minlength=4).reshape(2, 2)


def kappa(counts):
    shares = counts / counts.sum()
    by_chance = shares.sum(axis=0) @ shares.sum(axis=1)
    return (shares.trace() - by_chance) / (1 - by_chance)


def held_out(all_recordings):
    """Give kappa at each stride, with each recording's thresholds chosen on the others."""
    counts = np.array(
        [[[confusion(r, s, c) for s in STRIDES] for r in all_recordings] for c in CANDIDATES]
    )

    def best(totals):
        return np.argmax([sum(map(kappa, own)) for own in totals])

    totals = counts.sum(axis=1)
    scored = [counts[best(totals - counts[:, n]), n] for n in range(len(all_recordings))]
    return [kappa(own) for own in np.sum(scored, axis=0)], CANDIDATES[best(totals)]
