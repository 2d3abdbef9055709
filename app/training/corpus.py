"""Stored trials, ready for a model."""

from collections.abc import Collection, Sequence
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np

from app.analysis.selection import TrialSelection, choose
from app.common.errors import Refusal
from app.common.progress import Track
from app.store.listing import StoredTrial
from app.store.reader import open_reader
from hmm.alphabet import SYMBOL_INDEX
from hmm.grammar.actions import actions
from hmm.grammar.steps import read_by_models, steps
from hmm.trace import LEAST_GAP_S, Trace
from sim.core.events import TimedEvent


class CorpusTrial:
    def __init__(self, stored: StoredTrial, events: list[TimedEvent]) -> None:
        self.stored, self.events = stored, read_by_models(events)
        self.actions = actions(self.events)
        self.symbols = np.array([SYMBOL_INDEX[a.symbol] for a in self.actions], dtype=np.int64)
        self.person = stored.person
        # Enough to tell later whether a model was trained on this trial, and nothing more.
        self.fingerprint = sha256(stored.uid.encode()).hexdigest()[:8]

    @cached_property
    def trace(self) -> Trace:
        return steps(self.events)

    @property
    def gaps_s(self) -> list[float]:
        """The gaps that are scored as timing, without working out the whole trace."""
        gaps_s = np.diff([action.time_ms for action in self.actions]) / 1000
        return list(gaps_s[gaps_s > LEAST_GAP_S])


class Corpus(NamedTuple):
    chosen: TrialSelection
    trials: list[CorpusTrial]

    @property
    def actions(self) -> int:
        return sum(len(trial.actions) for trial in self.trials)

    @property
    def acted(self) -> list[CorpusTrial]:
        """The trials in which the operator did something."""
        return [trial for trial in self.trials if trial.actions]

    def summary(self) -> dict[str, object]:
        return {
            "datasets": self.chosen.datasets,
            "trials": len(self.trials),
            "participants": len({t.person for t in self.trials if t.stored.participant}),
            "actions": self.actions,
            "simulated_trials": sum(t.stored.source == "simulated" for t in self.trials),
        }


def read_corpus(
    db: Path,
    datasets: Sequence[str] = (),
    pool: bool = False,
    include: Collection[str] = (),
    track: Track = iter,
) -> Corpus:
    with open_reader(db) as reader:
        chosen = choose(reader, datasets, pool, include)
        trials = [
            CorpusTrial(stored, reader.events(stored.trial_id)) for stored in track(chosen.trials)
        ]
    if not any(trial.actions for trial in trials):
        raise Refusal(f"{db}: the operator took no action in the trials chosen")
    return Corpus(chosen, trials)
