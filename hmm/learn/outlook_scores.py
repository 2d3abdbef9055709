"""How well an outlook foretold the next vehicle, the waits and the fixes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hmm.inference.outlook import FIX_S, Outlooks
from hmm.learn.evaluation import FEWEST_PEOPLE
from hmm.model import Array, Symbols
from hmm.moments import ACTIVITIES
from hmm.outcomes import LONGEST_WAIT_S, SHORTEST_WAIT_S, Outcomes

_BINS, _LARGEST_LOGIT = 240, 12.0
_RESAMPLES = 400
_FEWEST_CASES = 10  # for a figure, or a point of a calibration plot


class BySecond(NamedTuple):
    """An outlook at each of S whole seconds, for V vehicles. NaN is "not forecast"."""

    next: Array  # (S, V)
    wait_s: Array  # (S, V, 3): the 10, 50 and 90 % points
    fix: Array  # (S, V)
    state: Symbols  # (S,)
    state_names: Sequence[str]

    @classmethod
    def of(cls, outlooks: Outlooks, at: Symbols, names: Sequence[str] = ACTIVITIES) -> "BySecond":
        state = outlooks.activity[at].argmax(axis=1)
        return cls(outlooks.next[at], outlooks.wait_s[at], outlooks.fix[at], state, names)


class Scores(NamedTuple):
    """What the figures need of some trials."""

    next_sums: Array  # seconds, their bits, and the bits that a uniform guess takes
    next_bins: Array  # see `binned`
    waits: Array  # a row each: the logarithms of the wait and of the three points forecast
    threats: Array  # a row each: whether it was fixed, and the chance given
    edit_sums: Array  # seconds within edits, and those shown as monitoring


def score(outlook: BySecond, outcomes: Outcomes) -> Scores:
    """Score one trial: every second's next vehicle, and each wait and threat at its first."""
    rows = outcomes.next_rows(np.arange(len(outlook.next)))
    rows = np.where(np.isnan(outlook.next[:, 0]), -1, rows)
    chances = outlook.next[rows >= 0]
    is_next = np.arange(chances.shape[1]) == rows[rows >= 0, None]
    bits = -np.log2(np.maximum(chances[is_next], 1e-9)).sum()

    second, row, age, until_s, served = outcomes.waits
    waits = np.column_stack((np.where(served, until_s, np.inf), outlook.wait_s[second, row]))
    waits = waits[(age == 0) & (1000 * (second + LONGEST_WAIT_S) <= outcomes.end_ms)]
    second, row, age, until_s, served = outcomes.threats
    threats = np.column_stack((served & (until_s <= FIX_S), outlook.fix[second, row]))
    threats = threats[(age == 0) & (1000 * (second + FIX_S) <= outcomes.end_ms)]
    shown = np.array(outlook.state_names or [""])[outlook.state[outcomes.editing]]
    return Scores(
        np.array([len(chances), bits, len(chances) * np.log2(chances.shape[1])]),
        binned(chances.ravel(), is_next.ravel()),
        np.log(np.clip(waits[~np.isnan(waits[:, 1])], SHORTEST_WAIT_S, LONGEST_WAIT_S)),
        threats[~np.isnan(threats[:, 1])],
        np.array([len(shown), np.sum(shown == "monitoring")])
        * ("monitoring" in outlook.state_names),
    )


def pooled(scores: Sequence[Scores]) -> Scores:
    next_sums, next_bins, waits, threats, edit_sums = zip(*scores, strict=True)
    cases = np.concatenate(waits), np.concatenate(threats)
    return Scores(np.sum(next_sums, 0), np.sum(next_bins, 0), *cases, np.sum(edit_sums, 0))


def binned(chances: Array, happened: Array) -> Array:
    """Sum forecasts in narrow bins of their logit: cases, hits, chances and logits."""
    chances = np.clip(chances, 1e-9, 1 - 1e-9)
    logits = np.clip(np.log(chances / (1 - chances)), -_LARGEST_LOGIT, _LARGEST_LOGIT - 1e-9)
    bins = ((logits + _LARGEST_LOGIT) / (2 * _LARGEST_LOGIT) * _BINS).astype(int)
    return np.array([np.bincount(bins, w, _BINS) for w in (None, happened, chances, logits)])


def main_figures(scores: Scores) -> dict[str, float | None]:
    (seconds, bits, _), (wait, _, median, _) = scores.next_sums, scores.waits.T
    is_varied = len(wait) >= _FEWEST_CASES and wait.var() > 0
    return {
        "next_vehicle_bits": float(bits / seconds) if seconds else None,
        "wait_r2": float(1 - np.mean((wait - median) ** 2) / wait.var()) if is_varied else None,
        "fix_auc": _auc(*scores.threats.T),
    }


def outlook_figures(scores: Scores) -> dict[str, float | None]:
    """Turn scores into figures. None marks what is not forecast, or has too few cases."""
    (seconds, _, uniform), (wait, low, _, high) = scores.next_sums, scores.waits.T
    editing_s, monitoring_s = scores.edit_sums
    return main_figures(scores) | {
        "uniform_bits": float(uniform / seconds) if seconds else None,
        "next_slope": _slope(scores.next_bins),
        "fix_slope": _slope(binned(scores.threats[:, 1], scores.threats[:, 0])),
        "wait_cover": float(np.mean((low <= wait) & (wait <= high))) if any(high > low) else None,
        "edits_as_monitoring": float(monitoring_s / editing_s) if editing_s else None,
        "waits": len(wait),
        "threats": len(scores.threats),
    }


def with_intervals(
    people: Sequence[Scores], less: Sequence[Scores] = ()
) -> dict[str, list[Any] | None]:
    """Give the main figures, with 95 % intervals from resampling people if there are enough.

    With `less`, another model's scores for the same people, they are the differences.
    """

    def figures(chosen: Sequence[int]) -> Array:
        own, *other = (
            np.array(list(main_figures(pooled([side[n] for n in chosen])).values()), dtype=float)
            for side in (people, less)
            if side
        )
        return np.asarray(own - sum(other))

    draws = np.random.default_rng(0).integers(len(people), size=(_RESAMPLES, len(people)))
    resampled = np.array([figures(chosen) for chosen in draws]).T
    found: dict[str, list[Any] | None] = dict.fromkeys(main_figures(people[0]))
    for name, value, own in zip(found, figures(range(len(people))), resampled, strict=True):
        if not np.isnan(value):
            ends = np.nanpercentile(own, [2.5, 97.5]).tolist()
            found[name] = [float(value), *(ends if len(people) >= FEWEST_PEOPLE else [None, None])]
    return found


def calibration(scores: Scores) -> dict[str, list[tuple[float, float]]]:
    """Give points of what was forecast and what came about, for each of the three forecasts."""
    points = {}
    for name, bins in (("next", scores.next_bins), ("fix", binned(*scores.threats.T[::-1]))):
        tenth = (10 * bins[2] / np.maximum(bins[0], 1)).astype(int)
        cases, hits, chances = (np.bincount(tenth, own) for own in bins[:3])
        enough = cases >= _FEWEST_CASES
        points[name] = list(
            zip(
                (chances[enough] / cases[enough]).tolist(),
                (hits[enough] / cases[enough]).tolist(),
                strict=True,
            )
        )
    waits = scores.waits[np.argsort(scores.waits[:, 2], kind="stable")]
    parts = min(8, len(waits) // _FEWEST_CASES)
    medians = (
        [np.exp(np.median(own, axis=0)) for own in np.array_split(waits, parts)] if parts else []
    )
    return points | {"wait": [(float(own[2]), float(own[0])) for own in medians]}


def _auc(happened: Array, chances: Array) -> float | None:
    """The chance that a hit was given more than a miss. Ties count half."""
    hits, misses = chances[happened > 0], np.sort(chances[happened == 0])
    if len(chances) < _FEWEST_CASES or not (len(hits) and len(misses)):
        return None
    below = misses.searchsorted(hits, "left") + misses.searchsorted(hits, "right")
    return float(below.mean() / 2 / len(misses))


def _slope(bins: Array) -> float | None:
    """Regress outcomes on the forecasts' logits, by Newton's method. 1 is well calibrated."""
    cases, hits, _, logits = bins[:, bins[0] > 0]
    if len(cases) < 2 or min(hits.sum(), (cases - hits).sum()) < _FEWEST_CASES:
        return None
    design, weights = np.column_stack((np.ones(len(cases)), logits / cases)), np.zeros(2)
    for _ in range(30):
        chances = 0.5 + np.tanh(design @ weights / 2) / 2
        curvature = design.T * cases * chances * (1 - chances) @ design + 1e-6 * np.eye(2)
        weights += np.linalg.solve(curvature, design.T @ (hits - cases * chances))
    return float(weights[1])
