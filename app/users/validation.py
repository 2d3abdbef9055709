"""How well each kind of user model foretells its person's service, on trials that it never saw."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import Any, get_args

import numpy as np

from app.common.errors import Refusal
from app.common.workers import in_processes
from app.users.fitting import Kind, fit, play
from app.users.traces import UserTrace, by_person
from hmm.model import Array

THEMSELVES = "the person's other trials"
_PLAYS = 3  # like each held-out trial
_FEWEST_PEOPLE = 3


def _foretold(
    seen: list[UserTrace], unseen: list[UserTrace], kind: Kind, seed: int
) -> list[list[UserTrace]]:
    model = fit(seen, kind, seed)
    return [play(model, [t], _PLAYS, f"validate {seed} {n}") for n, t in enumerate(unseen)]


def validate(traces: Sequence[UserTrace], seed: int = 0, show: bool = False) -> dict[str, Any]:
    """Fit on every other trial of each person, and play the scenarios of the rest."""
    playable = by_person([trace for trace in traces if trace.scenario])
    halves = [(own[::2], own[1::2]) for own in playable.values() if len(own) > 1]
    if len(halves) < _FEWEST_PEOPLE:
        raise Refusal(f"this takes {_FEWEST_PEOPLE} people with two or more trials each")
    kinds = get_args(Kind)
    jobs = [(*half, kind, seed) for kind in kinds for half in halves]
    played = iter(list(in_processes(_foretold, jobs, show and "Fitting and playing")))
    by_kind = {kind: [next(played) for _ in halves] for kind in kinds}
    rows = []
    for measure in traces[0].service:
        excess = partial(_excess, measure, _scenario_means(traces, measure))
        real = np.array([excess(unseen) for _, unseen in halves])
        level = _mean([trace.service[measure] for _, unseen in halves for trace in unseen])
        guesses = {THEMSELVES: [excess(seen) for seen, _ in halves]} | {
            f"{kind} models": [excess([t for like in own for t in like]) for own in people]
            for kind, people in by_kind.items()
        }
        rows += [
            {
                "measure": measure,
                "people_mean": None if np.isnan(level) else level,
                "source": source,
            }
            | _agreement(real, np.array(guess))
            for source, guess in guesses.items()
        ]
    return {"people": len(halves), "held_out": sum(len(own) for _, own in halves), "rows": rows}


def _excess(measure: str, usual: dict[object, float], trials: Sequence[UserTrace]) -> float:
    return _mean([trace.service[measure] - usual[trace.scenario] for trace in trials])


def _mean(values: Sequence[float]) -> float:
    known = [value for value in values if not np.isnan(value)]
    return fmean(known) if known else np.nan


def _scenario_means(traces: Sequence[UserTrace], measure: str) -> dict[object, float]:
    """Each scenario's mean. It is taken out, since any model tells fleet sizes apart."""
    scenarios = dict.fromkeys(trace.scenario for trace in traces)
    return {s: _mean([t.service[measure] for t in traces if t.scenario == s]) for s in scenarios}


def _agreement(real: Array, guess: Array) -> dict[str, float | None]:
    known = ~np.isnan(real + guess)
    real, guess = real[known], guess[known]
    if len(real) < _FEWEST_PEOPLE:
        return dict.fromkeys(("bias", "error", "correlation"))
    varies = min(real.std(), guess.std()) > 1e-9
    return {
        "bias": float(np.mean(guess - real)),
        "error": float(np.mean(np.abs(guess - real))),
        "correlation": float(np.corrcoef(real, guess)[0, 1]) if varies else None,
    }
