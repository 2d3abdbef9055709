"""One stored trial, read once, with all that is derived from it."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any

from app.analysis.codebook import Row
from app.analysis.measures import TrialMeasures
from app.analysis.study_tables import condition_columns
from app.common.stalls import STALLED_MS
from app.models.estimates import Estimate
from app.models.inferring import Inferences, infer
from app.models.operator_model import OperatorModel
from app.store.listing import StoredTrial
from app.store.reader import Reader
from app.store.rows import estimate_row
from hmm.inference.alerts import Alert
from sim.core.events import TimedEvent


class TrialData:
    def __init__(self, reader: Reader, trial: StoredTrial, stand_in: OperatorModel) -> None:
        """Open a trial. `stand_in` estimates the states of an imported one, which had no model."""
        self.reader, self.trial, self.id, self._stand_in = reader, trial, trial.trial_id, stand_in
        self.length_ms = trial.length_ms or 0

    @cached_property
    def events(self) -> list[TimedEvent]:
        return self.reader.events(self.id)

    @cached_property
    def notes(self) -> list[Any]:
        return self.reader.rows("notes", self.id)

    @cached_property
    def measured(self) -> TrialMeasures:
        return TrialMeasures(self.events, self.length_ms, self.trial.assistant is not None)

    @cached_property
    def model(self) -> OperatorModel:
        return self.reader.model(self.id) or self._stand_in

    def inferred_by(self, model: OperatorModel) -> Inferences:
        return infer(model, self.events, self.reader.surroundings(self.id, model.reads_pointer))

    @cached_property
    def _inferred(self) -> Inferences:
        return self.inferred_by(self.model)

    @cached_property
    def estimates(self) -> list[Estimate]:
        if self.trial.model:
            return self.reader.estimates(self.id, self.events)
        return self._inferred.estimates

    def estimate_rows(self, columns: Sequence[str]) -> list[Any]:
        """Give columns of the estimates as they are stored, or would be, with JSON as text."""
        if self.trial.model:  # a tenth of the time that reading whole estimates takes
            return self.reader.tuples("estimates", self.id, columns)
        rows = (estimate_row(estimate, columns).values() for estimate in self.estimates)
        return [
            tuple(json.dumps(cell) if isinstance(cell, list | dict) else cell for cell in row)
            for row in rows
        ]

    @property
    def alerts(self) -> list[Alert]:
        return self.reader.alerts(self.id) if self.trial.model else self._inferred.alerts

    @property
    def shown_s(self) -> dict[int, float]:
        presented = (note.data for note in self.notes if note.kind == "presented")
        return {data["event"]: data["shown_ms"] / 1000 for data in presented}

    def spells(self) -> list[tuple[int, int, int]]:
        """Each stretch with one likeliest state: its start, its end and the state."""
        changes = self.estimate_rows(("time_ms", "state"))
        starts = [next(run) for _, run in groupby(changes, itemgetter(1))]
        return [(a[0], b[0], a[1]) for a, b in pairwise([*starts, (self.length_ms, 0)])]

    def row(self) -> Row:
        trial = self.trial
        row = trial._asdict() | condition_columns(trial.conditions)
        del row["conditions"], row["length_ms"]
        row |= {"pilot": int(trial.pilot), "length_s": trial.length_ms and trial.length_ms / 1000}
        if trial.status == "damaged":
            return row
        row = self.measured.in_all() | row
        kinds = Counter(note.kind for note in self.notes)
        if trial.window_width:
            row |= {"stalls": kinds["stall"], "focus_losses": kinds["focus_lost"]}
            gaps_ms = (note.data["length_ms"] for note in self.notes if note.kind == "stall")
            row["stalled_s"] = round(sum(gap for gap in gaps_ms if gap > STALLED_MS) / 1000, 3)
        if trial.source != "imported":
            row["errors"] = kinds["error"]
        typed = [note.data["text"] for note in self.notes if note.kind == "experimenter"]
        frames: Row = next((note.data for note in self.notes if note.kind == "frames"), {})
        return row | {
            "frame_interval_p99_ms": frames.get("interval_p99_ms"),
            "experimenter_notes": " | ".join(filter(None, typed)) or None,
        }
