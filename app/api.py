"""The Python interface. Tables are Polars data frames, and bad input raises `Refusal`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from app.analysis import codebook, scoring
from app.analysis.corpus import Corpus, load_corpus
from app.analysis.labelling import label
from app.analysis.learners import LEARNERS, Task
from app.analysis.selection import choose
from app.analysis.tables import Tables
from app.catalogue import Method
from app.errors import Refusal
from app.estimates import findings
from app.files import did_you_mean
from app.models import OperatorModel, load_model, save_model
from app.paths import default_database
from app.store.database import Database
from app.store.reader import Reader, snapshot

__all__ = [
    "Refusal", "estimates", "evaluate", "load_model", "read_table", "read_tables", "save_model",
    "train",
]  # fmt: skip

Db = str | Path | None  # None is the database in the user's data folder
Model = OperatorModel | str | Path | None  # a name or a file; None is the default model


def read_tables(db: Db = None, *names: str) -> dict[str, pl.DataFrame]:
    """The named tables, or all but `pointer`, from one snapshot of the database."""
    known = codebook.table_names()
    for name in names:
        if name not in known:
            raise Refusal(f'there is no table called "{name}"; {did_you_mean(name, known)}')
    with _reading(db) as reader:
        return Tables(reader).whole(
            dict.fromkeys(names) or [name for name in known if name != "pointer"]
        )


def read_table(db: Db, name: str) -> pl.DataFrame:
    return read_tables(db, name)[name]


def estimates(db: Db, trial_id: int, model: Model = None) -> pl.DataFrame:
    """What a model makes of a stored trial: a row for each estimate, a column for each state."""
    model = _model(model)
    with _reading(db) as reader:
        found = findings(model, reader.events(reader.trial(trial_id).trial_id)).estimates
    columns = ["time_s", "cause", "surprise_bits", "due_s", *model.state_names]
    rows = [
        (e.time_ms / 1000, e.cause, e.surprise_bits, e.due_s and e.due_s[1], *e.probabilities)
        for e in found
    ]
    return pl.DataFrame(rows, columns, orient="row", infer_schema_length=None)


def train(
    db: Db,
    method: Method = "context",
    states: Sequence[int] = range(2, 16),
    restarts: int = 32,
    folds: int | None = None,
    seed: int = 0,
    **which: Any,
) -> OperatorModel:
    """As `reschu train`. `which` chooses the trials: `datasets`, `pool` and `include`."""
    from app.analysis import training

    if method not in LEARNERS:
        raise Refusal(f'there is no method "{method}"; {did_you_mean(method, list(LEARNERS))}')
    corpus = _corpus(db, which)
    task = Task(states, restarts, seed, label(corpus))
    return training.train(corpus, method, method, task, folds).model


def evaluate(db: Db, model: Model = None, **which: Any) -> dict[str, float | None]:
    """As `reschu evaluate`."""
    result = scoring.evaluate(_model(model), _corpus(db, which))
    return result.figures | {"seen_in_training": result.seen_in_training}


def _model(model: Model) -> OperatorModel:
    return model if isinstance(model, OperatorModel) else load_model(model)


@contextmanager
def _reading(db: Db) -> Iterator[Reader]:
    with Database(Path(db or default_database())) as database, snapshot(database) as reader:
        yield reader


def _corpus(db: Db, which: dict[str, Any]) -> Corpus:
    with _reading(db) as reader:
        return load_corpus(reader, choose(reader, **which))
