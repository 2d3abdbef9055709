"""Scores a model on stored trials: in all, by trial and by person."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from app.common.errors import Refusal
from app.common.files.writing import writing
from app.common.progress import tracked
from app.models.loading import taught
from app.models.operator_model import OperatorModel
from app.models.own_model import OwnModel
from app.store.listing import StoredTrial
from app.training.corpus import Corpus, CorpusTrial
from app.training.forecasting import ScoredTrial, figures_by_fleet, foresee, scored
from app.training.splits import Split, by_participant
from hmm.alphabet import SYMBOLS
from hmm.learn.evaluation import figures_of, pooled_log_normal, sums_of
from hmm.learn.outlook_scores import BySecond, main_figures
from hmm.learn.outlook_scores import pooled as pooled_scores
from hmm.model import Array

if TYPE_CHECKING:
    import polars as pl


class Evaluation(NamedTuple):
    figures: dict[str, Any]
    seen_in_training: int  # trials on which the score is not held out
    forecasts: Array  # (actions, symbols)
    outlooks: dict[int, BySecond]  # by trial, if they were asked for


_AT_ONCE = 3  # trials of a user's model in one job, so that progress shows


class Tested(NamedTuple):
    """How a model did in one trial."""

    sums: Array
    ahead: ScoredTrial
    forecasts: list[Array]
    outlook: BySecond | None


def score_trials(
    model: OperatorModel,
    trials: Iterable[CorpusTrial],
    gaps_s: Sequence[float],
    keep_outlooks: bool = False,
    forgets: bool = True,
) -> dict[int, Tested]:
    """Score it in each trial. Its timing is compared with one log-normal fitted to `gaps_s`."""
    pooled, tested = pooled_log_normal(gaps_s), {}
    for trial in trials:
        forecasts, outlook = foresee(model, trial)
        tables = [forecast.symbols.copy() for _, forecast in forecasts]
        figures = sums_of(forecasts, pooled), scored(outlook, trial), tables
        tested[trial.stored.trial_id] = Tested(*figures, outlook if keep_outlooks else None)
        if forgets:
            trial.forget()
    return tested


def held_out(
    model: OperatorModel, splits: Sequence[Split], show: bool = False, keep_outlooks: bool = False
) -> dict[int, Tested]:
    """Let a user's class learn from each split's seen people, and score it on the others."""
    from app.common.workers import in_processes

    pasts = [(model, [trial.past for trial in split.seen]) for split in splits]
    learnt = list(in_processes(taught, pasts, show and f"Teaching {model.name}"))
    jobs: list[tuple[Any, ...]] = [
        (own, split.unseen[first : first + _AT_ONCE], [], keep_outlooks)
        for own, split in zip(learnt, splits, strict=True)
        for first in range(0, len(split.unseen), _AT_ONCE)
    ]
    found = in_processes(score_trials, jobs, show and f"Testing {model.name}")
    return {trial_id: own for part in found for trial_id, own in part.items()}


def needs_to_learn(model: OperatorModel) -> bool:
    return isinstance(model.parameters, OwnModel) and model.parameters.needs_to_learn


def figures_in(tested: Collection[Tested]) -> dict[str, Any]:
    figures = figures_of(np.array([own.sums for own in tested]))
    return figures | {"outlook": figures_by_fleet([own.ahead for own in tested])}


def evaluate(
    model: OperatorModel,
    corpus: Corpus,
    show: bool = False,
    keep_outlooks: bool = False,
    folds: int = 5,
    seed: int = 0,
) -> Evaluation:
    """Score a model as it is. A user's class that has yet to learn does so in folds."""
    trials = [trial for trial in corpus.trials if trial.fleet]
    if needs_to_learn(model):
        trials = corpus.acted
        tested = held_out(model, by_participant(trials, folds, seed), show, keep_outlooks)
    else:
        gaps_s = [gap for trial in corpus.trials for gap in trial.gaps_s]
        in_turn = tracked("Scoring", brief=True)(trials) if show else trials
        tested = score_trials(model, in_turn, gaps_s, keep_outlooks)
    in_order = [(trial.stored, tested[trial.stored.trial_id]) for trial in trials]
    people: dict[Hashable, list[tuple[StoredTrial, Tested]]] = {}
    for stored, own in in_order:
        people.setdefault(stored.person, []).append((stored, own))
    figures = figures_in([own for _, own in in_order]) | {
        "folds": folds if needs_to_learn(model) else None,
        "by_trial": [{"trial_id": pair[0].trial_id} | _row([pair]) for pair in in_order],
        "by_participant": [{"trials": len(own)} | _row(own) for own in people.values()],
    }
    seen = sum(trial.fingerprint in model.trained_on for trial in corpus.trials)
    tables = np.array([table for _, own in in_order for table in own.forecasts])
    outlooks = {stored.trial_id: own.outlook for stored, own in in_order if own.outlook}
    return Evaluation(figures, seen, tables, outlooks)


def _row(own: Sequence[tuple[StoredTrial, Tested]]) -> dict[str, Any]:
    stored, sums = own[0][0], np.array([tested.sums for _, tested in own])
    ahead = main_figures(pooled_scores([tested.ahead.scores for _, tested in own]))
    return {"dataset": stored.dataset, "participant": stored.participant} | figures_of(sums) | ahead


def forecast_table(corpus: Corpus, evaluation: Evaluation) -> "pl.DataFrame":
    import polars as pl

    if not len(evaluation.forecasts):
        raise Refusal("--forecasts: this model does not forecast the next action")
    places = [
        (trial.stored.trial_id, index, action.symbol)
        for trial in corpus.trials
        for index, action in enumerate(trial.actions)
    ]
    table = pl.DataFrame(places, ["trial_id", "index", "symbol"], orient="row")
    return table.hstack(pl.DataFrame(evaluation.forecasts, SYMBOLS, orient="row"))


def outlook_table(corpus: Corpus, evaluation: Evaluation) -> "pl.DataFrame":
    """Give a row for every trial, whole second and vehicle."""
    import polars as pl

    fleets, frames = {trial.stored.trial_id: trial.fleet for trial in corpus.trials}, []
    for trial_id, outlook in evaluation.outlooks.items():
        seconds, fleet = outlook.next.shape
        low_s, wait_s, high_s = outlook.wait_s.reshape(-1, 3).T.round(2)
        columns = {
            "trial_id": trial_id,
            "time_s": np.arange(seconds).repeat(fleet),
            "vehicle": np.tile(fleets[trial_id], seconds),
            "next": outlook.next.ravel(),
            "wait_s": wait_s,
            "fix": outlook.fix.ravel().round(6),
            "state": pl.Series(outlook.state_names or [None], dtype=pl.String).gather(
                outlook.state.repeat(fleet)
            ),
            "wait_low_s": low_s,
            "wait_high_s": high_s,
        }
        frames.append(pl.DataFrame(columns, nan_to_null=True))
    return pl.concat(frames)


def write_table(table: "pl.DataFrame", path: Path) -> None:
    from app.analysis.export import write_csv

    with writing(path) as partial:
        write_csv(table.lazy(), partial)
