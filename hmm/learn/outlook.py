"""Fits the outlook model: the slow states first, and then each network on what they infer."""

from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from hmm.inference.outlook import OUTPUTS, Network, OutlookModel
from hmm.inference.slow_states import SlowStates, name_slow_states
from hmm.learn.evaluation import folds_by_group
from hmm.learn.examples import Examples, PackedTrial
from hmm.learn.outlook_networks import RECIPES, NetworkLearner
from hmm.learn.outlook_scores import BySecond, pooled, score
from hmm.learn.slow_states import fit_slow_states
from hmm.model import Array

USUAL_STATES = 4
STRENGTHS = (1.5, 1.0, 0.67)  # multiples of the recipes' penalties
_SHARPNESSES = np.arange(0.7, 1.31, 0.02)
_INNER_FOLDS = 4
# All that the simple baseline sees: who waits, in which order, and who was just handled.
_QUEUE = {
    "waiting", "place in queue", "arrived first", "among waiting", "threatened", "current",
    "since handled, 1.5 s", "since handled, 6 s", "always", "fleet size", "in a search",
    "some wait", "how many wait",
}  # fmt: skip


class Tuning(NamedTuple):
    """The strength of three networks' penalties, and the power that calibrates the first."""

    choice: float = 1.0
    wait: float = 1.0
    fix: float = 1.0
    sharpness: float = 1.0


def fit(trials: Sequence[PackedTrial], states: int, tuning: Tuning, seed: int = 0) -> OutlookModel:
    slow = fit_slow_states([trial.timeline for trial in trials], states)
    return _with_networks(slow, NetworkLearner(Examples(trials, slow), seed), tuning, OUTPUTS)


def fit_queue_alone(trials: Sequence[PackedTrial], seed: int = 0) -> OutlookModel:
    """Fit the simple baseline: the same forecasts, linear in a few features of the queue."""
    slow = fit_slow_states([trial.timeline for trial in trials], 1)
    linear = {
        name: recipe._replace(hidden=0, decay=0.05, dropout=0, sparsity=0, steps=800)
        for name, recipe in RECIPES.items()
    }
    learner = NetworkLearner(Examples(trials, slow, only=_QUEUE), seed, linear)
    return _with_networks(slow, learner, Tuning(), Tuning._fields)


def tune(
    trials: Sequence[PackedTrial], people: Sequence[Hashable], states: int, seed: int = 0
) -> Tuning:
    """Find what best forecasts a quarter of these people, when fitted to the others."""
    if len(set(people)) < _INNER_FOLDS:
        return Tuning()
    fold_of = folds_by_group(people, _INNER_FOLDS, seed)
    seen = [trial for trial, fold in zip(trials, fold_of, strict=True) if fold]
    unseen = [trial for trial, fold in zip(trials, fold_of, strict=True) if not fold]
    slow = fit_slow_states([trial.timeline for trial in seen], states)
    learner, tried = NetworkLearner(Examples(seen, slow), seed), []
    for strength in STRENGTHS:
        model = _with_networks(slow, learner, Tuning(*[strength] * 3), Tuning._fields)
        outlooks = [BySecond.of(trial.foreseen_by(model), trial.at_second) for trial in unseen]
        scores = pooled([score(o, t.outcomes) for o, t in zip(outlooks, unseen, strict=True)])
        next_losses = sum(map(_losses_by_sharpness, outlooks, unseen), start=0 * _SHARPNESSES)
        (wait, _, median, _), (is_fixed, fix) = scores.waits.T, scores.threats.T
        fix_loss = -np.log(np.where(is_fixed, fix, 1 - fix)).sum()
        losses = next_losses.min(), np.sum((wait - median) ** 2), fix_loss
        tried.append((*losses, _SHARPNESSES[next_losses.argmin()]))
    best = np.array(tried)[:, :3].argmin(axis=0)
    choice, wait, fix = (STRENGTHS[index] for index in best)
    return Tuning(choice, wait, fix, round(float(tried[best[0]][3]), 2))


def _losses_by_sharpness(outlook: BySecond, trial: PackedTrial) -> Array:
    rows = trial.outcomes.next_rows(np.arange(len(outlook.next)))
    raised = outlook.next[rows >= 0, :, None] ** _SHARPNESSES
    chances = raised[np.arange(len(raised)), rows[rows >= 0]] / raised.sum(axis=1)
    return np.asarray(-np.log(chances).sum(axis=0))


def _with_networks(
    slow: SlowStates, learner: NetworkLearner, tuning: Tuning, names: Collection[str]
) -> OutlookModel:
    """Fit the networks that are named. The others give zeros."""
    networks = {name: Network.constant([0] * size) for name, size in OUTPUTS.items()}
    networks["choice"], habits = learner.choice(tuning.choice)
    for name in OUTPUTS:
        if name in names and name != "choice":
            networks[name] = learner.of_one_vehicle(name, getattr(tuning, name, 1.0))
    return OutlookModel(
        slow, name_slow_states(slow.multipliers), networks, habits, tuning.sharpness
    )
