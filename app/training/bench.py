"""Compares any list of models on the same held-out people, with paired differences."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from app.common.errors import Refusal
from app.common.progress import progress, tracked
from app.models.loading import open_model
from app.models.operator_model import OperatorModel
from app.training import learners, scoring
from app.training.corpus import Corpus
from app.training.forecasting import by_people
from app.training.learners import TrainingOptions
from app.training.outlook_comparison import QUEUE_ALONE
from app.training.request import METHODS, TrainingRequest
from app.training.scoring import Tested
from app.training.splits import Split, by_participant, by_person, side_by_side
from hmm.alphabet import SYMBOLS
from hmm.learn.baselines import previous_action
from hmm.learn.evaluation import with_interval
from hmm.learn.outlook import fit_queue_alone
from hmm.learn.outlook_scores import with_intervals
from hmm.moments import ACTIVITIES

PREVIOUS_ACTION = "previous action"
_OF_ACTIONS = "bits_per_action", "top_guess", "bits_per_decision"
_MOST_MODELS = 12

Entrant = OperatorModel | str  # the name of a learner, or a model


def entrant(name: str | Path | OperatorModel) -> Entrant:
    """A learner's name wins over the bundled model of that name, which has seen the Duke logs."""
    if isinstance(name, OperatorModel):
        return name
    is_learner = isinstance(name, str) and name.strip().lower() in METHODS
    return str(name).strip().lower() if is_learner else open_model(name, will_learn=True)


def bench(
    entrants: Sequence[Entrant], corpus: Corpus, request: TrainingRequest, show: bool = False
) -> dict[str, Any]:
    """Learners, and classes that can learn, are fitted in each fold. Others stay as they are."""
    if len(entrants) > _MOST_MODELS:
        raise Refusal(f"compare takes at most {_MOST_MODELS} models")
    if request.hold_out:
        raise Refusal("--hold-out is for the paper's comparison; a list of models takes --folds")
    trials, options = corpus.acted, TrainingOptions.of(request, corpus)
    splits = by_participant(trials, request.folds or 5, request.seed)
    tested: dict[str, list[Tested]] = {}
    seen: dict[str, int] = {}
    for one in (*entrants, PREVIOUS_ACTION, QUEUE_ALONE):
        name = one if isinstance(one, str) else one.name
        name += f" ({len(tested) + 1})" if name in tested else ""
        if isinstance(one, str):
            own = _by_a_learner(one, splits, options, show)
        elif scoring.needs_to_learn(one):
            own = scoring.held_out(one, splits, show)
        else:
            own = scoring.score_trials(one, tracked(name)(trials) if show else trials, [])
            seen[name] = sum(trial.fingerprint in one.trained_on for trial in trials)
        tested[name] = [own[trial.stored.trial_id] for trial in trials]
    baselines = list(tested)[-2:]
    return {
        "left_out": corpus.chosen.left_out,
        **corpus.summary(),
        "people_tested": len({trial.person for trial in trials}),
        "folds": len(splits),
        "models": {name: _figures(own) for name, own in tested.items()},
        "seen_in_training": {name: count for name, count in seen.items() if count},
        "differences": [
            {"model": first, "less": second, **_figures(tested[first], tested[second])}
            for first, second in combinations(tested, 2)
            if first not in baselines
        ],
    }


def _by_a_learner(
    name: str, splits: Sequence[Split], options: TrainingOptions, show: bool
) -> dict[int, Tested]:
    def fit_and_score(split: Split) -> dict[int, Tested]:
        if name == PREVIOUS_ACTION:
            plain = previous_action([trial.symbols for trial in split.seen], len(SYMBOLS))
            model = OperatorModel(name, plain, tuple(map(str, range(plain.states))), {})
        elif name == QUEUE_ALONE:
            linear = fit_queue_alone([trial.packed for trial in split.seen], options.seed)
            model = OperatorModel(name, linear, ACTIVITIES, {})
        else:
            fitted = getattr(learners, name.replace("-", "_"))(
                split.seen, options._replace(cores=1)
            )
            model = OperatorModel(name, fitted.model, fitted.names, {})
        tested = scoring.score_trials(model, split.unseen, [], forgets=False)
        advance(1)
        return tested

    with progress(show and f"Testing {name}", len(splits)) as advance:
        folds = side_by_side([partial(fit_and_score, split) for split in splits])
    return {trial_id: own for fold in folds for trial_id, own in fold.items()}


def _figures(own: Sequence[Tested], less: Sequence[Tested] = ()) -> dict[str, Any]:
    """Give each figure with its interval over people; with `less`, the difference."""
    sums, *other = (
        by_person((t.ahead.person, t.sums) for t in side) for side in (own, less) if side
    )
    are_given = all(np.any(side) for side in (sums, *other))
    figures = {
        name: with_interval(sums, name, *other) if are_given else None for name in _OF_ACTIONS
    }
    return figures | with_intervals(*(by_people(t.ahead for t in side) for side in (own, less)))
