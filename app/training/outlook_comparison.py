"""Scores the outlook model beside itself without hidden states, and beside simpler forecasts."""

from collections.abc import Hashable, Sequence
from itertools import chain
from typing import Any

from threadpoolctl import threadpool_limits

from app.common.workers import in_processes
from app.training.forecasting import ScoredTrial, by_people, figures_by_fleet
from app.training.splits import Split
from hmm.inference.outlook import OutlookModel
from hmm.learn.examples import PackedTrial
from hmm.learn.outlook import USUAL_STATES, fit, fit_queue_alone, tune
from hmm.learn.outlook_scores import calibration, pooled, with_intervals

OUTLOOK, ONE_SLOW_STATE, QUEUE_ALONE = "outlook", "outlook, one state", "queue alone"


def fit_outlooks(splits: Sequence[Split], seed: int, show: bool) -> list[dict[str, OutlookModel]]:
    """Fit each split's models. Processes serve better than threads, as the arrays are small."""
    seen = [([t.packed for t in s.seen], [t.person for t in s.seen], seed) for s in splits]
    return list(in_processes(_fit_all, seen, show and "Fitting outlooks"))


def _fit_all(
    trials: Sequence[PackedTrial], people: Sequence[Hashable], seed: int
) -> dict[str, OutlookModel]:
    """With one state, the model keeps the tuning that was found for four."""
    with threadpool_limits(1):
        tuning = tune(trials, people, USUAL_STATES, seed)
        return {
            QUEUE_ALONE: fit_queue_alone(trials, seed),
            ONE_SLOW_STATE: fit(trials, 1, tuning, seed),
            OUTLOOK: fit(trials, USUAL_STATES, tuning, seed),
        }


def outlook_figures(tested: Sequence[dict[str, list[ScoredTrial]]]) -> dict[str, Any]:
    scores = {name: list(chain(*(own[name] for own in tested))) for name in tested[0]}
    people = {name: by_people(trials) for name, trials in scores.items()}
    return {
        "outlook": {
            name: figures_by_fleet(trials) | {"intervals": with_intervals(people[name])}
            for name, trials in scores.items()
        },
        "slow_states_add": with_intervals(people[OUTLOOK], less=people[ONE_SLOW_STATE]),
        "calibration": calibration(pooled(people[OUTLOOK])),
    }
