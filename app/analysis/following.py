"""A trial that another process is recording. It stands in for a `Trial` in the panels."""

from app.analysis.watched import Watched
from app.models.estimates import Estimate
from app.models.operator_model import load_model
from app.store.reader import Reader
from app.trial.config import TrialConfig
from hmm.inference.alerts import Alert
from sim.core.events import TimedEvent
from sim.core.world import World


class Following(Watched):
    def __init__(self, reader: Reader, trial_id: int) -> None:
        scenario, self.stored = reader.scenario(trial_id), reader.trial(trial_id)
        assert scenario is not None  # an imported trial is never live
        model, is_open = reader.model(trial_id) or load_model(), self.stored.purpose != "mission"
        played = self.stored.seed or 0, model
        self.config = TrialConfig(scenario, *played, rehearsal="practice" if is_open else None)
        self.world, self.now_ms = World(scenario), 0
        self.events: list[TimedEvent] = []
        self.estimates: list[Estimate] = []
        self.alerts: list[Alert] = []

    def catch_up(self, reader: Reader, now_ms: int) -> list[TimedEvent]:
        """Read only what is new, and return its events."""
        own = self.stored.trial_id
        for timed in (new := reader.events(own, len(self.events))):
            self.world.apply(timed.time_ms, timed.event)
        self.events += new
        self.estimates += reader.estimates(own, self.events, self.estimates)
        self.alerts, self.now_ms = reader.alerts(own), now_ms
        return new

    @property
    def estimate(self) -> Estimate:
        return self.estimates[-1]
