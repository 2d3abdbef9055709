"""Scores the outlook model beside itself without hidden states, and beside simpler forecasts."""

from collections.abc import Hashable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from app.models.operator_model import OperatorModel
from app.training import learners
from app.training.forecasting import ScoredTrial, by_people, figures_by_fleet
from app.training.learners import FitResult, TrainingOptions
from app.training.splits import Split
from hmm.learn.outlook import USUAL_STATES, Tuning, fit, fit_queue_alone
from hmm.learn.outlook_scores import calibration, pooled, with_intervals
from hmm.model import Array
from hmm.moments import ACTIVITIES

OUTLOOK, ONE_SLOW_STATE, QUEUE_ALONE = "outlook", "outlook, one state", "queue alone"


class HeldOutOutlooks(NamedTuple):
    sums: dict[str, list[tuple[Hashable, Array]]]  # of the forecasts of actions
    scores: dict[str, list[ScoredTrial]]


def held_out_outlooks(
    split: Split, options: TrainingOptions, context: FitResult
) -> HeldOutOutlooks:
    """Fit and score each model on one split. With one state, it keeps the tuning for four."""
    fitted = learners.outlook(split.seen, options._replace(sizes=[USUAL_STATES]))
    packed, tuning = [trial.packed for trial in split.seen], Tuning(**fitted.details["tuning"])
    parameters = {
        QUEUE_ALONE: fit_queue_alone(packed, options.seed),
        ONE_SLOW_STATE: fit(packed, 1, tuning, options.seed),
        OUTLOOK: fitted.model,
    }
    models = {"context": OperatorModel("context", context.model, context.names, {})}
    models |= {name: OperatorModel(name, own, ACTIVITIES, {}) for name, own in parameters.items()}
    return HeldOutOutlooks(
        {name: split.sums(parameters[name]) for name in (ONE_SLOW_STATE, OUTLOOK)},
        {name: split.outlook_scores(model) for name, model in models.items()},
    )


def outlook_figures(tested: Sequence[HeldOutOutlooks]) -> dict[str, Any]:
    scores = {name: list(chain(*(own.scores[name] for own in tested))) for name in tested[0].scores}
    people = {name: by_people(trials) for name, trials in scores.items()}
    return {
        "outlook": {
            name: figures_by_fleet(trials) | {"intervals": with_intervals(people[name])}
            for name, trials in scores.items()
        },
        "slow_states_add": with_intervals(people[OUTLOOK], less=people[ONE_SLOW_STATE]),
        "calibration": calibration(pooled(people[OUTLOOK])),
    }
