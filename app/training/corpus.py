"""Stored trials, ready for a model."""

from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from app.analysis.selection import TrialSelection, choose
from app.common.errors import Refusal
from app.common.progress import Track
from app.models.inferring import NOTHING_MORE, Surroundings
from app.store.listing import StoredTrial
from app.store.reader import Reader, open_reader
from hmm.alphabet import SYMBOL_INDEX
from hmm.grammar.actions import actions
from hmm.grammar.moments import moments
from hmm.grammar.outcomes import outcomes_of
from hmm.grammar.steps import steps
from hmm.learn.examples import PackedTrial
from hmm.outcomes import Outcomes
from hmm.trace import LEAST_GAP_S, Trace
from sim.core.events import SceneShown, TimedEvent, VehicleAdded

if TYPE_CHECKING:
    from app.models.features import PastTrial


def fingerprint(trial: StoredTrial) -> str:
    """Give enough to tell later whether a model was trained on this trial, and nothing more."""
    return sha256(trial.uid.encode()).hexdigest()[:8]


class CorpusTrial:
    def __init__(
        self, stored: StoredTrial, events: list[TimedEvent], known: Surroundings = NOTHING_MORE
    ) -> None:
        self.stored, self.known = stored, known
        self.events = [timed for timed in events if not isinstance(timed.event, SceneShown)]
        self.actions = actions(self.events)
        self.symbols = np.array([SYMBOL_INDEX[a.symbol] for a in self.actions], dtype=np.int64)
        self.fleet = [t.event.vehicle for t in events if isinstance(t.event, VehicleAdded)]
        self.person = stored.person
        self.fingerprint = fingerprint(stored)

    @classmethod
    def read(cls, reader: Reader, stored: StoredTrial, with_pointer: bool) -> "CorpusTrial":
        own = stored.trial_id
        return cls(stored, reader.events(own), reader.surroundings(own, with_pointer))

    @cached_property
    def trace(self) -> Trace:
        return steps(self.events)

    @cached_property
    def outcomes(self) -> Outcomes:
        return outcomes_of(self.events)

    @cached_property
    def packed(self) -> PackedTrial:
        """The trial as the outlook model sees it."""
        own = moments(self.events, self.known.hazards)
        return PackedTrial.of(own, self.outcomes, self.known.pointer, self.known.looks)

    @property
    def past(self) -> "PastTrial":
        from app.models.features import PastTrial  # Polars takes a while to load

        return PastTrial(self.stored.trial_id, self.stored.participant, self.events, self.known)

    def forget(self) -> None:
        """Drop what has been worked out, so that memory stays flat."""
        for name in ("trace", "outcomes", "packed"):
            vars(self).pop(name, None)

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


def read_corpus(db: Path, track: Track = iter, with_pointer: bool = False, **which: Any) -> Corpus:
    with open_reader(db) as reader:
        chosen = choose(reader, **which)
        trials = [CorpusTrial.read(reader, own, with_pointer) for own in track(chosen.trials)]
    if not any(trial.actions for trial in trials):
        raise Refusal(f"{db}: the operator took no action in the trials chosen")
    return Corpus(chosen, trials)
