"""Operator-state models: their data, training, scores and estimates."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from app.analysis.selection import choose, for_tables
from app.api.arguments import (
    Db,
    Model,
    corpus_of,
    filters,
    model_of,
    name_of,
    path_of,
    reading,
)
from app.common.errors import Refusal
from app.common.limits import check_limits
from app.extensions.models import ModelClass
from app.extensions.naming import names_a_class
from app.models import features as feature_table
from app.models.operator_model import OperatorModel
from app.training import model_tables, scoring
from app.training.corpus import CorpusTrial
from app.training.request import States, TrainingRequest


def load_model(name_or_file: Model = None) -> OperatorModel:
    return model_of(name_or_file)


def features(
    db: Db, by: str = "action", folds: int | None = None, seed: int = 0, **which: Any
) -> pl.DataFrame:
    """Give the causal features and their outcomes, with a row for each moment and vehicle."""
    check_limits(folds=folds, seed=seed)
    trials = [own for own in corpus_of(db, which, with_pointer=True).trials if own.fleet]
    table = pl.concat((trial.past.features(by) for trial in trials), rechunk=False)
    if not folds:
        return table
    known = model_tables.fold_table(trials, folds, seed)
    return table.with_columns(
        fold=pl.col("trial_id").replace_strict(known["trial_id"], known["fold"])
    )


def feature_columns() -> pl.DataFrame:
    return feature_table.feature_columns()


def folds(db: Db, folds: int = 5, seed: int = 0, **which: Any) -> pl.DataFrame:
    """Give each trial's fold by participant, as `evaluate` and `compare` have them."""
    check_limits(folds=folds, seed=seed)
    return model_tables.fold_table(corpus_of(db, which, False).trials, folds, seed)


def estimates(
    db: Db, trial_id: int | Iterable[int] | None = None, model: Model = None, **which: Any
) -> pl.DataFrame:
    """Give all that a model's panel shows: a row for each estimate. A named trial may be any."""
    model = model_of(model)
    return model_tables.estimate_table(model, _trials(db, trial_id, model, which))


def hindsight(
    db: Db, trial_id: int | Iterable[int] | None = None, model: Model = None, **which: Any
) -> pl.DataFrame:
    """Give the chance of each hidden state, in the light of the whole trial."""
    model = model_of(model)
    return model_tables.hindsight_table(model, _trials(db, trial_id, model, which))


def _trials(
    db: Db, trial_id: Any, model: OperatorModel, which: dict[str, Any]
) -> list[CorpusTrial]:
    with reading(db) as reader:
        if trial_id is None:
            chosen = choose(reader, **filters(which)).trials
        else:
            named = map(reader.trial, trial_id if isinstance(trial_id, Iterable) else [trial_id])
            allowed = for_tables(reader, **filters(which))
            chosen = [own for own in named if allowed is None or own in allowed]
        trials = [CorpusTrial.read(reader, own, model.reads_pointer) for own in chosen]
    if not (trials := [trial for trial in trials if trial.fleet]):
        raise Refusal(f"{path_of(db)}: the trials chosen have no events")
    return trials


def train(
    db: Db,
    method: object = "baum-welch",
    states: States = range(2, 16),
    restarts: int = 32,
    folds: int | None = None,
    seed: int = 0,
    *,
    labels: str | Path | None = None,
    false_alarms: float | None = None,
    credit: str | None = None,
    **which: Any,
) -> OperatorModel:
    """As `reschu train`. `method` can also be your own model, as a name, class or object."""
    from app.training import fitting

    if not isinstance(method, str) or names_a_class(method):
        own = model_of(method, will_learn=True)
        request = TrainingRequest(states, restarts, folds, seed, labels, None, false_alarms)
        return fitting.train_own(own, corpus_of(db, which, True), request, credit)
    request = TrainingRequest(states, restarts, folds, seed, labels, method, false_alarms)
    return fitting.train(corpus_of(db, which, method == "outlook"), request, method, credit).model


def compare(
    db: Db,
    states: States = range(2, 16),
    restarts: int = 16,
    folds: int = 5,
    seed: int = 0,
    *,
    labels: str | Path | None = None,
    hold_out: int | None = None,
    models: Iterable[Model] = (),
    groups: str | Path | Mapping[Any, Any] | None = None,
    permutations: int = 199,
    **which: Any,
) -> dict[str, Any]:
    """What `reschu compare --json` prints."""
    from app.training import bench, comparing
    from app.training.groups import compare_groups

    request = TrainingRequest(states, restarts, folds, seed, labels, hold_out=hold_out)
    is_one = isinstance(models, str) or not isinstance(models, Iterable)
    given: list[Any] = [models] if is_one else list(models)
    if given and groups:
        raise Refusal("give models or groups, not both; groups are compared by a plain HMM")
    if groups:
        return compare_groups(corpus_of(db, which, False), groups, request, permutations).figures
    if given:
        names = (
            own if isinstance(own, OperatorModel | Path) else name_of(own, ModelClass)
            for own in given
        )
        return bench.bench(list(map(bench.entrant, names)), corpus_of(db, which, True), request)
    return comparing.compare(corpus_of(db, which, with_pointer=True), request).figures


def evaluate(
    db: Db, model: Model = None, *, folds: int = 5, seed: int = 0, **which: Any
) -> dict[str, Any]:
    """As `reschu evaluate`. The folds are for a class that has yet to learn."""
    check_limits(folds=folds, seed=seed)
    model = model_of(model, will_learn=True)
    corpus = corpus_of(db, which, model.reads_pointer)
    result = scoring.evaluate(model, corpus, folds=folds, seed=seed)
    return result.figures | {"seen_in_training": result.seen_in_training}


def outlook(db: Db, model: Model = None, **which: Any) -> pl.DataFrame:
    """The table of `reschu evaluate --outlook`: a row for each trial, second and vehicle."""
    model = model_of(model, will_learn=True)
    corpus = corpus_of(db, which, model.reads_pointer)
    return scoring.outlook_table(corpus, scoring.evaluate(model, corpus, keep_outlooks=True))
