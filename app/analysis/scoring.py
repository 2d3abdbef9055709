"""Scores a model, as it is, on stored trials."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from app.analysis.corpus import Corpus
from app.files import writing
from app.models import OperatorModel
from hmm.grammar import SYMBOLS
from hmm.inference.filter import forecasts
from hmm.learn.evaluation import Score, score
from hmm.model import Array


class Evaluation(NamedTuple):
    score: Score
    seen_in_training: int  # trials on which the score is not held out
    tables: list[Array]


def evaluate(model: OperatorModel, corpus: Corpus) -> Evaluation:
    tables = [forecasts(model.hmm, sequence) for sequence in corpus.sequences]
    trained_on = set(str(model.provenance.get("trained_on", "")).split())
    seen = sum(fingerprint in trained_on for fingerprint in corpus.fingerprints)
    return Evaluation(score(tables, corpus.sequences), seen, tables)


def write_forecasts(corpus: Corpus, evaluation: Evaluation, path: Path) -> None:
    import polars as pl

    from app.analysis.export import write_csv

    places = [
        (trial.trial_id, index, SYMBOLS[symbol])
        for trial, sequence in zip(corpus.chosen.trials, corpus.sequences, strict=True)
        for index, symbol in enumerate(sequence)
    ]
    table = pl.DataFrame(places, ["trial_id", "index", "symbol"], orient="row")
    table = table.hstack(pl.DataFrame(np.concatenate(evaluation.tables), SYMBOLS, orient="row"))
    with writing(path) as partial:
        write_csv(table.lazy(), partial)
