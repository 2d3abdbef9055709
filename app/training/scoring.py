"""Scores a model, as it is, on stored trials."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from app.common.files.writing import writing
from app.common.progress import Track
from app.models.operator_model import OperatorModel
from app.training.corpus import Corpus
from app.training.forecasting import figures_by_fleet, foresee, scored
from hmm.alphabet import SYMBOLS
from hmm.learn.evaluation import figures_of, pooled_log_normal, sums_of
from hmm.learn.outlook_scores import BySecond
from hmm.model import Array

if TYPE_CHECKING:
    import polars as pl


class Evaluation(NamedTuple):
    figures: dict[str, Any]
    seen_in_training: int  # trials on which the score is not held out
    forecasts: Array  # (actions, symbols)
    outlooks: dict[int, BySecond]  # by trial, if they were asked for


def evaluate(
    model: OperatorModel, corpus: Corpus, track: Track = iter, keep_outlooks: bool = False
) -> Evaluation:
    pooled = pooled_log_normal([gap for trial in corpus.trials for gap in trial.gaps_s])
    sums, tables, scores = [], [], []
    outlooks: dict[int, BySecond] = {}
    for trial in track([trial for trial in corpus.trials if trial.fleet]):
        forecasts, outlook = foresee(model, trial)
        sums.append(sums_of(forecasts, pooled))
        tables += [forecast.symbols.copy() for _, forecast in forecasts]
        scores.append(scored(outlook, trial))
        outlooks |= {trial.stored.trial_id: outlook} if keep_outlooks else {}
        trial.forget()
    seen = sum(trial.fingerprint in model.trained_on for trial in corpus.trials)
    figures = figures_of(np.array(sums)) | {"outlook": figures_by_fleet(scores)}
    return Evaluation(figures, seen, np.array(tables), outlooks)


def forecast_table(corpus: Corpus, evaluation: Evaluation) -> "pl.DataFrame":
    import polars as pl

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
            "state": pl.Series(outlook.state_names).gather(outlook.state.repeat(fleet)),
            "wait_low_s": low_s,
            "wait_high_s": high_s,
        }
        frames.append(pl.DataFrame(columns, nan_to_null=True))
    return pl.concat(frames)


def write_table(table: "pl.DataFrame", path: Path) -> None:
    from app.analysis.export import write_csv

    with writing(path) as partial:
        write_csv(table.lazy(), partial)
