"""Stored trials as sequences of symbols, ready for a model."""

from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple, TypeVar

import numpy as np

from app.analysis.selection import Chosen
from app.errors import Refusal
from app.store.reader import Reader
from hmm.grammar import SYMBOL_INDEX, Action, actions
from hmm.model import Symbols

Item = TypeVar("Item")


class Corpus(NamedTuple):
    chosen: Chosen
    sequences: list[Symbols]  # one per chosen trial
    action_lists: list[list[Action]]

    @property
    def actions(self) -> int:
        return sum(map(len, self.sequences))

    def acted(self, per_trial: Sequence[Item]) -> list[Item]:
        """The entries of those trials in which the operator did something."""
        return [item for item, own in zip(per_trial, self.sequences, strict=True) if len(own)]

    @property
    def people(self) -> list[tuple[str, str | int]]:
        """Who played each trial. IDs belong to a dataset, and a trial without one stands alone."""
        return [(t.dataset, t.participant or t.trial_id) for t in self.chosen.trials]

    @property
    def fingerprints(self) -> list[str]:
        """Enough to tell later whether a model was trained on a trial, and nothing more."""
        return [sha256(trial.uid.encode()).hexdigest()[:8] for trial in self.chosen.trials]

    def summary(self) -> dict[str, object]:
        return {
            "datasets": self.chosen.datasets,
            "trials": len(self.sequences),
            "participants": len({who for who in self.people if isinstance(who[1], str)}),
            "actions": self.actions,
            "simulated_trials": sum(trial.source == "simulated" for trial in self.chosen.trials),
        }


def load_corpus(reader: Reader, chosen: Chosen) -> Corpus:
    action_lists = [actions(reader.events(trial.trial_id)) for trial in chosen.trials]
    sequences = [
        np.array([SYMBOL_INDEX[action.symbol] for action in own], dtype=np.int64)
        for own in action_lists
    ]
    corpus = Corpus(chosen, sequences, action_lists)
    if not corpus.actions:
        raise Refusal(f"{reader.path}: the operator took no action in the trials chosen")
    return corpus
