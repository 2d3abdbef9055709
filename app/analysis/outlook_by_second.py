"""A stored trial's outlook as it stood at each whole second."""

from itertools import chain
from typing import Any

import numpy as np

from app.analysis.trial_data import TrialData
from hmm.learn.outlook_scores import BySecond
from hmm.model import Array
from hmm.moments import last_of_each_second

# What follows the vehicle in each row of a stored outlook.
_PARTS = {
    "next": ("next",),
    "waits": ("wait_low_s", "wait_s", "wait_high_s"),
    "threats": ("fix", "hazard_s", "risk"),
}


def standing(data: TrialData, field: str) -> list[Any]:
    """Give a field of the estimate at each whole second; none for a model without an outlook."""
    if not (data.model.has_outlook and (times_ms := data.estimate_column("time_ms"))):
        return []
    # A user's model may have given its first answer a moment late.
    rows = last_of_each_second(np.array(times_ms), times_ms[-1]).clip(0)
    return list(map(data.estimate_column(field).__getitem__, rows.tolist()))


def outlook_columns(data: TrialData) -> dict[str, Array]:
    """Give each forecast by second and vehicle, with NaN where it does not apply."""
    seconds, fleet = standing(data, "outlook"), np.array(sorted(data.measured.vehicles), dtype=int)
    columns = {}
    for part, names in _PARTS.items():
        rows = [own[part] for own in seconds]
        cells = np.array([*chain.from_iterable(chain.from_iterable(rows))], dtype=float)
        vehicles, *values = cells.reshape(-1, 1 + len(names)).T
        places = np.arange(len(rows)).repeat([*map(len, rows)]), fleet.searchsorted(vehicles)
        for name, own in zip(names, values, strict=True):
            columns[name] = np.full((len(seconds), len(fleet)), np.nan)
            columns[name][places] = own
    return columns


def by_second(data: TrialData) -> BySecond | None:
    """Give the outlook as it is scored, if the trial has one up to its last event."""
    states = standing(data, "state")
    if not states or len(states) <= data.events[-1].time_ms // 1000:
        return None
    columns = outlook_columns(data)
    waits = np.stack([columns[name] for name in _PARTS["waits"]], axis=-1)
    return BySecond(
        columns["next"], waits, columns["fix"], np.array(states), data.model.state_names
    )
