"""Sums a sweep up, and judges the four hypotheses of Pickett, Aha and Trafton (2013)."""

from collections.abc import Sequence
from math import hypot, sqrt
from typing import Any

import numpy as np
import polars as pl

from app.analysis.intervals import t_half_width
from app.models.user_models import UserModel
from app.simulation.batches import complaints
from app.users.traces import UserTrace, by_person
from hmm.learn.evaluation import FEWEST_PEOPLE
from hmm.model import Array

Interval = list[float | None]  # a mean, and the ends of its 95 % interval

HYPOTHESES = (
    "1. More use of the assistant improves performance.",
    "2. It helps the models of weaker users more.",
    "3. The classifier names users better than chance.",
    "4. User models pass the Turing test more often than a random one.",
)
_FEWEST = 3  # for an interval
_Z = 1.96
_AVERAGED = ("damage", "commands", "suggestions", "automated_share", "cues", "time_in_hazards_s")


def interval(values: Array) -> Interval:
    mean, reach = float(np.mean(values)), t_half_width(values) if len(values) >= _FEWEST else None
    return [mean, mean - reach, mean + reach] if reach else [mean, None, None]


def _across_both(cells: Array) -> Interval:
    """Give the wider of the intervals over people and over seeds, since both are samples."""
    if cells.shape[1] < _FEWEST:
        return [float(cells.mean()), None, None]
    candidates = interval(cells.mean(axis=1)), interval(cells.mean(axis=0))
    return max(candidates, key=lambda ends: (ends[2] or 0) - (ends[1] or 0))


def _verdict(
    hypothesis: int, ends: Interval | None, evidence: str, digits: int = 2
) -> dict[str, Any]:
    """Judge a hypothesis, which holds if its interval lies above zero."""
    mean, low, high = ends or (None, None, None)
    if mean is None:
        verdict = "not tested"
    elif low is None or high is None:
        verdict = "undecided"
        evidence = evidence.format(f"{mean:.{digits}f}", "too few, or too alike, for an interval")
    else:
        verdict = "holds" if low > 0 else "does not hold" if high <= 0 else "undecided"
        evidence = evidence.format(f"{mean:.{digits}f}", f"{low:.{digits}f} to {high:.{digits}f}")
    return {"hypothesis": HYPOTHESES[hypothesis - 1], "verdict": verdict, "evidence": evidence}


def summarise(rows: pl.DataFrame) -> list[dict[str, Any]]:
    """One entry for each assistant, the best first."""
    summaries, ranked_by = [], {}
    for (assistant,), own in rows.group_by("assistant", maintain_order=True):
        own = own.sort("participant", "kind", "p", "seed")
        levels = own["p"].unique().sort().to_numpy()
        shape = -1, len(levels), own["seed"].n_unique()
        # Two kinds of model of one person are not two people.
        cells = own.group_by("participant", "p", "seed", maintain_order=True)
        scores = cells.agg(pl.col("score").mean())["score"].to_numpy().reshape(shape)
        means = own.group_by("p").agg(pl.col(*_AVERAGED).fill_null(0).mean()).sort("p").to_dicts()
        for index, at_p in enumerate(means):
            at_p["score"] = _across_both(scores[:, index])
            at_p["gain"] = _across_both(scores[:, index] - scores[:, 0])
        summaries.append(
            {
                "assistant": assistant,
                "by_p": means,
                "by_model": own["score"].to_numpy().reshape(shape).mean(axis=2).tolist(),
                "complaints": list(complaints(own.iter_rows(named=True))),
                "hypotheses": [_use_helps(levels, scores), _helps_the_weak(scores)],
            }
        )
        ranked_by[assistant] = scores[:, means.index(nearest_half(summaries[-1]))]
    best, *others = sorted(summaries, key=lambda own: -ranked_by[own["assistant"]].mean())
    # The same people met the same worlds, so the difference is paired.
    return [best | {"behind": None}] + [
        own | {"behind": _across_both(ranked_by[best["assistant"]] - ranked_by[own["assistant"]])}
        for own in others
    ]


def nearest_half(summary: dict[str, Any]) -> dict[str, Any]:
    """The figures at the value of p by which assistants are ranked."""
    assisted = [at for at in summary["by_p"] if at["p"]] or summary["by_p"]
    at_p: dict[str, Any] = min(assisted, key=lambda at: (abs(at["p"] - 0.5), -at["p"]))
    return at_p


def _use_helps(levels: Array, scores: Array) -> dict[str, Any]:
    if len(levels) < 2:
        return _verdict(1, None, "It takes two values of p.")
    centred = levels - levels.mean()
    slopes = np.einsum("mps,p->ms", scores, centred / (centred @ centred))
    return _verdict(1, _across_both(slopes), "The score changes by {} per unit of p ({}).")


def _helps_the_weak(scores: Array) -> dict[str, Any]:
    """Judge hypothesis 2. Weakness and gain come from different seeds, or luck would tie them."""
    if min(scores.shape[1:]) < 2 or len(scores) < 4:
        return _verdict(2, None, "It takes models of four people, two values of p and two trials.")
    weakness = -scores[:, 0, ::2].mean(axis=1)
    gain = (scores[:, 1:, 1::2].mean(axis=1) - scores[:, 0, 1::2]).mean(axis=1)
    if not (weakness.std() and gain.std()):
        return _verdict(2, None, "The models' scores or gains do not differ.")
    fisher = np.arctanh(np.clip(np.corrcoef(weakness, gain)[0, 1], -0.9999, 0.9999))
    ends = np.tanh(fisher + np.array([0, -_Z, _Z]) / sqrt(len(scores) - 3)).tolist()
    return _verdict(2, ends, "Gain and a low unassisted score correlate at {} ({}).")


def _wilson(share: float, people: int) -> tuple[float, float]:
    """How far a share's 95 % interval reaches down and up, if each person is one observation."""
    pull = _Z**2 / people
    centre = (share + pull / 2) / (1 + pull)
    reach = _Z * sqrt(share * (1 - share) / people + pull / (4 * people)) / (1 + pull)
    return share - (centre - reach), centre + reach - share


def points_more(shares: Array, than: Array | float) -> Interval:
    """How far people's shares exceed a known chance, or other shares (Newcombe's interval).

    Unlike an interval from their spread, it stays honest when everyone has 0 or 100 %.
    """
    mean, other = float(np.mean(shares)), float(np.mean(than))
    points = 100 * (mean - other)
    if len(shares) < FEWEST_PEOPLE:
        return [points, None, None]
    down, up = _wilson(mean, len(shares))
    other_down, other_up = _wilson(other, len(shares)) if np.ndim(than) else (0, 0)
    return [points, points - 100 * hypot(down, other_up), points + 100 * hypot(up, other_down)]


def about_the_models(
    traces: Sequence[UserTrace], models: Sequence[UserModel], show: bool = False
) -> list[dict[str, Any]]:
    """Hypotheses 3 and 4, which need the trials of the people who were modelled."""
    people = {person: own for person, own in by_person(traces).items() if len(own) > 1}
    models = [model for model in models if model.participant in people]
    if len(modelled := {model.participant for model in models}) < 2:
        why = "It takes the trials of two of these people; name their database with --db."
        return [_verdict(3, None, why), _verdict(4, None, why)]
    from app.users.turing import (
        RANDOM,
        rates_by_person,  # scikit-learn is slow to load
    )

    rates = rates_by_person([t for t in traces if t.person in modelled], models, show)
    chance, named, random = 1 / len(modelled), rates.pop("classifier"), rates.pop(RANDOM)
    passed = np.nanmean(list(rates.values()), axis=0)
    naming = f"It names {named.mean():.0%} against {chance:.0%}: {{}} points more ({{}})."
    passing = f"They pass {passed.mean():.0%} against {random.mean():.0%}: {{}} points more ({{}})."
    return [
        _verdict(3, points_more(named, chance), naming, digits=0),
        _verdict(4, points_more(passed, random), passing, digits=0),
    ]
