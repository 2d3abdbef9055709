"""Averages of durations of which some were cut short, and so are known only to be longer."""

from collections.abc import Iterable
from typing import NamedTuple

from sim.episodes import Episode


class Duration(NamedTuple):
    seconds: float
    is_cut_short: bool = False


def restricted_mean(durations: Iterable[Duration]) -> float | None:
    """The area under the Kaplan-Meier curve, up to the longest duration.

    With nothing cut short this is the plain mean. With everything cut short it is the longest.
    """
    ordered = sorted(durations)  # at a tie, one that was cut short is still at risk
    area, surviving, last_s = 0.0, 1.0, 0.0
    for number, (seconds, is_cut_short) in enumerate(ordered):
        area, last_s = area + surviving * (seconds - last_s), seconds
        if not is_cut_short:
            surviving *= 1 - 1 / (len(ordered) - number)
    return area if ordered else None


def mean_until_served(episodes: Iterable[Episode]) -> float | None:
    return restricted_mean(Duration(e.length_s, e.ending != "served") for e in episodes)


def mean_reaction(threats: Iterable[Episode]) -> float | None:
    """Average the time to react. A threat that the assistant dealt with counts as cut short."""
    return restricted_mean(Duration(t.length_s, t.served_by != "operator") for t in threats)
