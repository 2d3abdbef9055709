"""One stored trial, read once, with all that is derived from it."""

from collections import Counter
from functools import cached_property
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from app.analysis.gaze import GazeMeasures
from app.analysis.measures import WHOLE_TRIAL, TrialMeasures
from app.analysis.probes import Probes
from app.analysis.study_tables import condition_columns
from app.common.codebook import Row
from app.common.stalls import STALLED_MS
from app.models.estimates import Estimate
from app.models.inferring import Inferences, infer
from app.models.operator_model import OperatorModel, load_model
from app.store.listing import StoredTrial
from app.store.reader import Reader
from app.store.rows import estimate_row
from app.trial.records import GAZE, Fixation, Trigger, unpacked
from hmm.inference.alerts import Alert
from sim.core.events import (
    AdviceWithheld,
    PhaseStarted,
    RuleSwitched,
    SuggestionShown,
    TimedEvent,
    VehicleCued,
)
from sim.spells import Spell, automated, share_of


class TrialData:
    def __init__(self, reader: Reader, trial: StoredTrial) -> None:
        self.reader, self.trial, self.id = reader, trial, trial.trial_id
        self.length_ms = trial.length_ms or 0
        self._estimate_columns: dict[str, list[Any]] = {}

    @cached_property
    def events(self) -> list[TimedEvent]:
        return self.reader.events(self.id)

    @cached_property
    def notes(self) -> list[Any]:
        return self.reader.rows("notes", self.id)

    @cached_property
    def measured(self) -> TrialMeasures:
        return self._measured_in(WHOLE_TRIAL)

    @cached_property
    def probes(self) -> Probes:
        held = (n for n in self.notes if n.kind == "clock_held" or n.data.get("clock_held"))
        return Probes(self.events, self.length_ms, self.shown_s, [note.time_ms for note in held])

    @cached_property
    def samples(self) -> dict[str, np.ndarray]:
        return self.reader.samples(self.id)

    @cached_property
    def fixations(self) -> list[Fixation]:
        return self.reader.fixations(self.id)

    @cached_property
    def triggers(self) -> list[Trigger]:
        return list(map(Trigger._make, self.reader.tuples("triggers", self.id, Trigger._fields)))

    @cached_property
    def about_gaze(self) -> Row | None:
        return next((note.data for note in self.notes if note.kind == "gaze"), None)

    @cached_property
    def gaze(self) -> GazeMeasures | None:
        if not self.about_gaze:
            return None
        samples = self.samples.get(GAZE, unpacked(GAZE, b""))
        return GazeMeasures(samples, self.fixations, self.about_gaze, self.length_ms)

    @cached_property
    def automated(self) -> list[Spell]:
        return automated(self.events, self.length_ms, self.trial.assistant is not None)

    @cached_property
    def phases(self) -> list[Row]:
        starts = [(t.time_ms, t.event) for t in self.events if isinstance(t.event, PhaseStarted)]
        ends_ms = [*(from_ms for from_ms, _ in starts[1:]), WHOLE_TRIAL.stop]
        rows = []
        for (from_ms, started), until_ms in zip(starts, ends_ms, strict=False):
            span, to_s = range(from_ms, until_ms), min(until_ms, self.length_ms) / 1000
            row = {"phase": started.phase, "from_s": from_ms / 1000, "to_s": to_s}
            rows.append(
                row
                | {"phase_number": started.index + 1}
                | self._measured_in(span).in_all()
                | self._of_the_mission(span)
            )
        return rows

    def _measured_in(self, span: range) -> TrialMeasures:
        return TrialMeasures(self.events, self.length_ms, self.trial.assistant is not None, span)

    def _of_the_mission(self, span: range) -> Row:
        """Give the measures that belong to no one vehicle."""
        from_ms, until_ms = span.start, min(span.stop, self.length_ms)
        events = [timed.event for timed in self.events if timed.time_ms in span]
        row = self.probes.measures(span)
        row["automated_share"] = share_of(self.automated, from_ms, until_ms)
        arrivals = sum(wait.from_ms in span for wait in self.measured.episodes.waits)
        if until_ms > from_ms:
            row["arrivals_per_min"] = 60_000 * arrivals / (until_ms - from_ms)
        if advice := [e for e in events if isinstance(e, SuggestionShown | AdviceWithheld)]:
            right = sum(isinstance(e, SuggestionShown) and not e.is_false for e in advice)
            row["advice_right_share"] = right / len(advice)
        if self.gaze:
            row |= self.gaze.within(span, self.measured.episodes, self.events)
        if self.trial.policy:
            row["switches"] = sum(isinstance(event, RuleSwitched) for event in events)
            row["cues"] = sum(isinstance(event, VehicleCued) for event in events)
        return row

    @cached_property
    def model(self) -> OperatorModel:
        """The model that it ran with, or the default for an imported trial, which had none."""
        return self.reader.model(self.id) or load_model()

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

    def estimate_column(self, name: str) -> list[Any]:
        """Give one field of every estimate, as it is stored. Whole estimates take far longer."""
        if name not in self._estimate_columns:
            self._estimate_columns[name] = (
                self.reader.column("estimates", self.id, name)
                if self.trial.model
                else [estimate_row(estimate, [name])[name] for estimate in self.estimates]
            )
        return self._estimate_columns[name]

    @property
    def filter_failed(self) -> bool:
        return any(note.kind == "error" and note.data["part"] == "filter" for note in self.notes)

    @property
    def alerts(self) -> list[Alert]:
        return self.reader.alerts(self.id) if self.trial.model else self._inferred.alerts

    @cached_property
    def shown_s(self) -> dict[int, float]:
        presented = (note.data for note in self.notes if note.kind == "presented")
        return {data["event"]: data["shown_ms"] / 1000 for data in presented}

    def spells(self) -> list[tuple[int, int, int]]:
        """Each stretch with one likeliest state: its start, its end and the state."""
        if not self.model.state_names:
            return []
        changes = zip(*map(self.estimate_column, ("time_ms", "state")), strict=True)
        starts = [next(run) for _, run in groupby(changes, itemgetter(1))]
        return [(a[0], b[0], a[1]) for a, b in pairwise([*starts, (self.length_ms, 0)])]

    def row(self) -> Row:
        trial = self.trial
        row = trial._asdict() | condition_columns(trial.conditions)
        del row["conditions"], row["length_ms"]
        row |= {"pilot": int(trial.pilot), "length_s": trial.length_ms and trial.length_ms / 1000}
        if trial.status == "damaged":
            return row
        row = self.measured.in_all() | self._of_the_mission(WHOLE_TRIAL) | row
        kinds = Counter(note.kind for note in self.notes)
        if trial.window_width:
            row |= {"stalls": kinds["stall"], "focus_losses": kinds["focus_lost"]}
            gaps_ms = (note.data["length_ms"] for note in self.notes if note.kind == "stall")
            row["stalled_s"] = round(sum(gap for gap in gaps_ms if gap > STALLED_MS) / 1000, 3)
        if about := self.about_gaze:
            row |= {"gaze": about["stream"], "gaze_accuracy_deg": about["accuracy_deg"]}
        if about or self.triggers or kinds["device"] or self.samples:
            lost = (n.data for n in self.notes if n.kind == "device" and n.data["trouble"])
            row["devices_lost"] = " ".join(dict.fromkeys(own["device"] for own in lost)) or None
            unsent = sum(own.delay_ms is None for own in self.triggers)
            row["triggers_unsent"] = unsent if self.triggers else None
        if trial.source != "imported":
            row["errors"] = kinds["error"]
        typed = [note.data["text"] for note in self.notes if note.kind == "experimenter"]
        frames: Row = next((note.data for note in self.notes if note.kind == "frames"), {})
        return row | {
            "frame_interval_p99_ms": frames.get("interval_p99_ms"),
            "experimenter_notes": " | ".join(filter(None, typed)) or None,
        }
