"""Labels for supervised learning: made by rule, or read from a researcher's table."""

from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from app.common.catalogue import MAX_STATES
from app.common.errors import Refusal
from app.common.files.tables import read_table
from app.training.corpus import Corpus
from hmm.labels import STATES, rule_labels
from hmm.model import Symbols


class Labels(NamedTuple):
    source: str
    names: tuple[str, ...]
    by_trial: dict[int, Symbols]  # -1 where there is none

    @property
    def coverage(self) -> float:
        return float(np.mean(np.concatenate(list(self.by_trial.values())) >= 0))


def label(corpus: Corpus, table: Path | None = None) -> Labels:
    if table:
        return _from_table(corpus, table)
    numbers = {name: number for number, name in enumerate(STATES)}
    sequences = {
        trial.stored.trial_id: np.array(
            [numbers.get(name or "", -1) for name in rule_labels(trial.actions)], dtype=np.int64
        )
        for trial in corpus.trials
    }
    return Labels("rule-labelled", STATES, sequences)


def _from_table(corpus: Corpus, table: Path) -> Labels:
    """Read labels for actions, numbered as in the export. Other trials' rows are passed over."""
    sequences = {t.stored.trial_id: np.full(len(t.actions), -1) for t in corpus.trials}
    names: dict[str, str] = {}
    for line, cells in read_table(table, ("trial_id", "index", "label")):
        numbers = [cells[column].removesuffix(".0") for column in ("trial_id", "index")]
        if not all(number.isdecimal() and len(number) < 10 for number in numbers):
            raise Refusal(f"{table}: line {line}: trial_id and index should be whole numbers")
        trial_id, index = map(int, numbers)
        name = " ".join(normalize("NFKC", cells["label"]).split())[:80]
        if trial_id not in sequences or name.casefold() in ("", "na", "n/a", "nan"):
            continue
        if index >= len(own := sequences[trial_id]):
            raise Refusal(
                f"{table}: line {line}: trial {trial_id} has only {len(own)} actions, from 0"
            )
        names.setdefault(name.casefold(), name)
        if len(names) > MAX_STATES:
            raise Refusal(
                f"{table}: line {line}: there are more than {MAX_STATES} different labels"
            )
        if own[index] not in (-1, state := list(names).index(name.casefold())):
            raise Refusal(f"{table}: line {line}: this action already has another label")
        own[index] = state
    if not names:
        raise Refusal(f"{table}: labels no action of the trials chosen")
    return Labels(f"labelled in {table.name}", tuple(names.values()), sequences)
