"""A stored trial that can be wound to any instant. It stands in for a `Trial` in the panels."""

from bisect import bisect_right
from contextlib import suppress
from datetime import datetime
from typing import Any

from app.analysis.trial_data import TrialData
from app.analysis.watched import Watched
from app.common.errors import Refusal
from app.models.estimates import Estimate
from app.models.operator_model import OperatorModel, load_model
from app.scenarios.loading import load_scenario
from app.store.reader import Reader
from app.store.sessions import SessionReader
from app.study.stored import stored_plan
from app.trial.config import TrialConfig
from app.trial.records import GAZE
from hmm.grammar.actions import actions
from sim.core.events import SceneShown, TimedEvent
from sim.core.world import World


class Recording(Watched):
    def __init__(self, reader: Reader, trial_id: int, model: OperatorModel | None = None) -> None:
        """Read a trial. With `model`, the estimates are that model's, not those that were shown."""
        stored = reader.trial(trial_id)
        data = TrialData(reader, stored)
        if not data.events:
            raise Refusal(f"{reader.path}: trial {trial_id} has no events to replay")
        self.stored, self.all_events, self.length_ms = stored, data.events, data.length_ms
        self.actions, self.notes = actions(data.events), data.notes
        self.started = stored.started_utc and datetime.fromisoformat(stored.started_utc)
        self.scenes = [
            (t.time_ms, t.event.scene) for t in data.events if isinstance(t.event, SceneShown)
        ]
        self.pointer = reader.tuples("pointer", trial_id, ("time_ms", "x", "y"))
        self.gaze, self.fixations = data.samples.get(GAZE), data.fixations
        self.presses = [
            r
            for r in reader.rows("inputs", trial_id)
            if (r.kind, r.phase) == ("mouse_down", "mission")
        ]

        scenario = reader.scenario(trial_id)
        self.has_world = scenario is not None
        # An imported trial has no world. Its scenario here only gives the panels a length.
        scenario = scenario or load_scenario(
            "duke-4", {"duration_s": max(1, self.length_ms / 1000)}
        )
        self.presentation = dict(self.note_at("presentation", 0) or {})
        self.fonts = _fonts_of(reader, stored.session_id)
        rehearsal = self.presentation.pop("rehearsal", None)
        played = {"operator": stored.operator, "rehearsal": rehearsal}
        # A trial whose filter failed at once has no estimates of its own.
        self.estimates_are_as_shown = bool(not model and stored.model and data.estimates)
        own = data.model if self.estimates_are_as_shown or data.model.can_run else load_model()
        self.config = TrialConfig(scenario, stored.seed or 0, model or own, **played)
        self.all_estimates, self._all_alerts = (
            (data.estimates, data.alerts)
            if self.estimates_are_as_shown
            else data.inferred_by(self.config.model)
        )
        self.now_ms, self.world, self.events_applied = 0, World(scenario), 0
        self.seek(0)

    def seek(self, time_ms: int) -> list[TimedEvent]:
        """Return the events applied on the way. Going back starts afresh from the first."""
        time_ms = min(max(0, time_ms), self.length_ms)
        if time_ms < self.now_ms:
            self.world, self.events_applied = World(self.config.scenario), 0
        until = bisect_right(self.all_events, time_ms, key=lambda timed: timed.time_ms)
        applied = self.all_events[self.events_applied : until]
        for timed in applied if self.has_world else ():
            self.world.apply(timed.time_ms, timed.event)
        self.now_ms, self.events_applied = time_ms, until
        self.estimates = self.all_estimates[
            : bisect_right(self.all_estimates, time_ms, key=lambda e: e.time_ms)
        ]
        self.alerts = [alert for alert in self._all_alerts if alert.time_ms <= time_ms]
        return applied

    @property
    def estimate(self) -> Estimate:
        return self.estimates[-1] if self.estimates else self.all_estimates[0]

    def note_at(self, kind: str, time_ms: int) -> dict[str, Any] | None:
        return next(
            (n.data for n in reversed(self.notes) if n.kind == kind and n.time_ms <= time_ms), None
        )


def _fonts_of(reader: Reader, session_id: int | None) -> list[bytes]:
    """Read the fonts of a trial's study. If they are damaged, the bundled ones will have to do."""
    stored = SessionReader(reader.connection)
    for session in (own for own in stored.sessions() if own.session_id == session_id):
        with suppress(Refusal):
            files = stored.files(session)
            return list(
                filter(None, map(files.read, stored_plan(stored, session.session_id).fonts))
            )
    return []
