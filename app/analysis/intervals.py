"""Means by condition, with intervals that treat the participant as the unit."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping
from math import sqrt
from statistics import fmean, stdev
from typing import NamedTuple

from scipy.special import stdtrit

# Each participant's mean in each of their conditions.
Cells = Mapping[Hashable, Mapping[str, float]]


class Summary(NamedTuple):
    condition: str
    people: int
    mean: float
    sd: float | None  # of the participants' means
    half_width: float | None  # of the 95 % interval
    is_within: bool
    people_in_interval: int


def t_half_width(values: Collection[float]) -> float | None:
    """Give half the 95 % interval of a mean. Values that are all alike say too little for one."""
    if len(values) < 2 or (spread := stdev(map(float, values))) < 1e-12:
        return None
    return float(stdtrit(len(values) - 1, 0.975)) * spread / sqrt(len(values))


def summarise(cells: Cells, condition: str) -> Summary:
    """Give a condition's mean and interval: Cousineau and Morey's, if people met several.

    It leaves out the differences between people, which a within comparison does not suffer from.
    It spans the conditions that most of these people met, and its width counts those who met all.
    """
    own = [means for means in cells.values() if condition in means]
    met = Counter(name for means in own for name in means)
    siblings = [name for name in met if met[name] > len(own) / 2]
    complete = [means for means in own if all(name in means for name in siblings)]
    is_within = len(siblings) > 1 and len(complete) > 1
    if is_within:
        spread = [means[condition] - fmean(means[name] for name in siblings) for means in complete]
        correction = sqrt(len(siblings) / (len(siblings) - 1))
    else:
        spread, correction = [means[condition] for means in own], 1
    half_width = t_half_width(spread)
    values = [means[condition] for means in own]
    sd = stdev(values) if len(values) > 1 else None
    reach = half_width and half_width * correction
    return Summary(condition, len(own), fmean(values), sd, reach, is_within, len(spread))
