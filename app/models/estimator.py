"""What the estimators of all kinds of model share: the count of actions, surprise and alerts."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from math import log2

from app.models.estimates import Estimate
from app.models.operator_model import OperatorModel
from hmm.alphabet import SYMBOLS
from hmm.grammar.actions import Action
from hmm.grammar.steps import StepReader
from hmm.inference.alerts import Alert, AlertDetector, Sign
from hmm.inference.forecast import Forecast
from hmm.trace import Step
from sim.core import events as ev
from sim.operators.interfaces import OperatorState

_DECIMALS = 9  # beyond these, sums in bulk differ from those made one at a time


class Estimator(ABC):
    """Turns events into estimates and alerts, the same however calls cut them or the time up."""

    def __init__(self, model: OperatorModel, beats: bool) -> None:
        """Start afresh. Without `beats` it may skip estimates, though never an alert."""
        self.detector = AlertDetector(model.alerts.thresholds if model.alerts else {})
        self._names, self._beats = model.state_names, beats
        self._actions_seen = self._commanded_ms = 0
        self._last_action: Action | None = None
        self._surprise_bits: float | None = None

    @abstractmethod
    def read(self, events: Iterable[ev.TimedEvent]) -> list[Estimate | Alert]:
        """Take in events, all those of one command at once, and return what they lead to."""

    @abstractmethod
    def advance(self, to_ms: int) -> list[Estimate | Alert]: ...

    @abstractmethod
    def opening(self) -> Estimate:
        """Give the first estimate. It needs the fleet, so read the opening events first."""

    @abstractmethod
    def operator_state(self, now_ms: int) -> OperatorState:
        """Describe the operator for an assistant."""

    def _count(self, step: Step, expected: Forecast) -> list[Alert]:
        """Take in an action, with what was forecast of it just after the action before."""
        self._surprise_bits = max(0.0, round(-log2(expected.symbols[step.symbol]), _DECIMALS))
        self._last_action = Action(step.time_ms, SYMBOLS[step.symbol], step.vehicle, step.assisted)
        self._actions_seen += 1
        alerts = self.detector.see(step, expected)
        return [alert._replace(level=round(alert.level, _DECIMALS)) for alert in alerts]

    def _time_silence(self, read: Step | ev.TimedEvent, sign: Sign | None) -> None:
        """Say which silence counts from this step or event on."""
        if not isinstance(read, Step) and isinstance(read.event, ev.MissionEnded):
            sign = None
        commanded = isinstance(read, Step) or (
            read.actor == "operator" and not isinstance(read.event, ev.ASIDES)
        )
        self._commanded_ms = read.time_ms if commanded else self._commanded_ms
        self.detector.expect(sign, read.time_ms, commanded)

    def _silence(self, now_ms: int, expected: Forecast) -> tuple[float, float | None]:
        """Give the time since the last command, and the chance of having acted within it."""
        silent_s = (now_ms - self._commanded_ms) / 1000
        return silent_s, expected.wait and 1 - float(expected.wait.outlasting(silent_s).sum())


def sign_of_silence(reader: StepReader) -> Sign | None:
    if reader.some_are("searching"):
        return "stuck"
    return "overdue" if reader.some_are("waiting") else None
