"""Scores a model, as it is, on stored trials."""

from collections.abc import Iterator
from typing import NamedTuple

from app.analysis.corpus import Corpus
from app.models import OperatorModel
from hmm.grammar import SYMBOLS
from hmm.inference.filter import forecasts
from hmm.learn.evaluation import Score, score
from hmm.model import Array

FORECAST_COLUMNS = ("trial_id", "index", "symbol", *SYMBOLS)


class Evaluation(NamedTuple):
    score: Score
    seen_in_training: int  # trials on which the score is not held out
    tables: list[Array]


def evaluate(model: OperatorModel, corpus: Corpus) -> Evaluation:
    tables = [forecasts(model.hmm, sequence) for sequence in corpus.sequences]
    trained_on = set(str(model.provenance.get("trained_on", "")).split())
    seen = sum(fingerprint in trained_on for fingerprint in corpus.fingerprints)
    return Evaluation(score(tables, corpus.sequences), seen, tables)


def forecast_rows(corpus: Corpus, evaluation: Evaluation) -> Iterator[tuple[object, ...]]:
    trials = zip(corpus.chosen.trials, corpus.sequences, evaluation.tables, strict=True)
    for trial, sequence, table in trials:
        for index, (symbol, row) in enumerate(zip(sequence, table.tolist(), strict=True)):
            yield trial.trial_id, index, SYMBOLS[symbol], *row
