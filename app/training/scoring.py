"""Scores a model, as it is, on stored trials."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from app.common.files.writing import writing
from app.common.progress import Track
from app.models.operator_model import OperatorModel
from app.training.corpus import Corpus
from hmm.alphabet import SYMBOLS
from hmm.grammar.steps import steps
from hmm.inference.tracking import follow
from hmm.learn.evaluation import figures_of, pooled_log_normal, sums_of
from hmm.model import Array

if TYPE_CHECKING:
    import polars as pl


class Evaluation(NamedTuple):
    figures: dict[str, float | None]
    seen_in_training: int  # trials on which the score is not held out
    forecasts: Array  # (actions, symbols)


def evaluate(model: OperatorModel, corpus: Corpus, track: Track = iter) -> Evaluation:
    pooled = pooled_log_normal([gap for trial in corpus.trials for gap in trial.gaps_s])
    sums, tables = [], []
    for trial in track(corpus.acted):
        trace = steps(trial.events)  # not kept, so that memory stays flat
        forecasts = [forecast for forecast, _ in follow(model.parameters, trace)]
        sums.append(sums_of(zip(trace, forecasts, strict=True), pooled))
        tables.append(np.array([forecast.symbols for forecast in forecasts]))
    trained_on = set(str(model.provenance.get("trained_on", "")).split())
    seen = sum(trial.fingerprint in trained_on for trial in corpus.trials)
    return Evaluation(figures_of(np.array(sums)), seen, np.concatenate(tables))


def forecast_table(corpus: Corpus, evaluation: Evaluation) -> "pl.DataFrame":
    import polars as pl

    places = [
        (trial.stored.trial_id, index, action.symbol)
        for trial in corpus.trials
        for index, action in enumerate(trial.actions)
    ]
    table = pl.DataFrame(places, ["trial_id", "index", "symbol"], orient="row")
    return table.hstack(pl.DataFrame(evaluation.forecasts, SYMBOLS, orient="row"))


def write_forecasts(corpus: Corpus, evaluation: Evaluation, path: Path) -> None:
    from app.analysis.export import write_csv

    with writing(path) as partial:
        write_csv(forecast_table(corpus, evaluation).lazy(), partial)
