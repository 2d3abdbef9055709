"""Signals: named numbers over mission time, shared by policies, the monitor, LSL and export."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import inf
from typing import NamedTuple

from app.models.estimates import Estimate, Outlook
from app.models.operator_model import OperatorModel
from app.trial.instruments import Instruments
from app.trial.senses import Senses
from app.trial.signal_names import OF_GAZE, OF_THE_OUTLOOK, OF_THE_WORLD
from sim.core import events as ev
from sim.episodes import Episodes

_RECENT_MS = 60_000  # the span of utilisation
_DECIMALS = 6

ByVehicle = Mapping[int, float]


class VehicleSignal(NamedTuple):
    """A signal that sums up a number for each vehicle that it applies to."""

    combine: Callable[[Iterable[float]], float]
    with_none: float = 0


OF_VEHICLES = {
    "waiting": VehicleSignal(sum),
    "threatened": VehicleSignal(sum),
    "longest_wait_s": VehicleSignal(max),
    "risk": VehicleSignal(max),
    "expected_wait_s": VehicleSignal(max),
    "hazard_s": VehicleSignal(min, inf),
    "unseen_threat_s": VehicleSignal(max),
    "unseen_wait_s": VehicleSignal(max),
}
_NEEDS = {"expected_wait_s": "wait_s"}  # of the model; the outlook's other signals need its fix
NO_INSTRUMENTS = Instruments()


def state_signals(model: OperatorModel) -> list[str]:
    return [f"state:{name}" for name in model.state_names] + [
        f"slow_state:{name}" for name in model.slow_state_names
    ]


def signal_names(model: OperatorModel, channels: Sequence[str] = ()) -> list[str]:
    of_the_model = (
        *(n for n in OF_THE_OUTLOOK if model.gives(_NEEDS.get(n, "fix"))),
        *state_signals(model),
    )
    return [*OF_THE_WORLD, *of_the_model, *OF_GAZE, *channels]


class Signals:
    """Follows one trial's events. The model is consulted only for a signal that needs it."""

    def __init__(
        self,
        model: OperatorModel,
        estimate: Callable[[], Estimate | None],
        instruments: Instruments = NO_INSTRUMENTS,
    ) -> None:
        self.names = signal_names(model, instruments.channel_signals)
        self._states, self.senses = state_signals(model), Senses(instruments)
        self._estimate = estimate
        self._unsensed = [name for name in self.names if name in (*OF_THE_WORLD, *OF_THE_OUTLOOK)]
        self._sensed = [*OF_GAZE, *instruments.channel_signals]
        self._has_senses = bool(instruments.gaze or instruments.channels)
        self._episodes = Episodes()
        self._rating: int | None = None

    def read(self, timed: ev.TimedEvent) -> None:
        self._episodes.read(timed)
        if isinstance(timed.event, ev.RatingClosed) and timed.event.rating:
            self._rating = timed.event.rating
        if timed.actor == "operator" and (vehicle := getattr(timed.event, "vehicle", None)):
            self.senses.work_on(vehicle, timed.time_ms)

    def value(self, name: str, now_ms: int) -> float | None:
        """Give a signal, or None while it has no value."""
        if signal := OF_VEHICLES.get(name):
            if name in OF_GAZE and not self.senses.is_watching(now_ms):
                return None
            values = self.by_vehicle(name, now_ms)
            return signal.combine(values.values()) if values else signal.with_none
        if name == "utilisation":
            return round(
                self._episodes.busy_ms(now_ms - _RECENT_MS, now_ms) / _RECENT_MS, _DECIMALS
            )
        if name == "searching":
            return len(self._episodes.searching)
        if name == "rating":
            return self._rating
        if name in self._states:
            return self._chances().get(name)
        sensed = self.senses.value(name, now_ms)
        return None if sensed is None else round(sensed, _DECIMALS)

    def by_vehicle(self, name: str, now_ms: int) -> ByVehicle:
        waiting, threatened = self._episodes.waiting, self._episodes.threatened
        match name:
            case "waiting":
                return dict.fromkeys(waiting, 1)
            case "threatened":
                return dict.fromkeys(threatened, 1)
            case "longest_wait_s":
                return {number: (now_ms - wait.from_ms) / 1000 for number, wait in waiting.items()}
            case "unseen_threat_s":
                return self.senses.unseen_s(threatened, True, now_ms)
            case "unseen_wait_s":
                return self.senses.unseen_s(waiting, False, now_ms)
            case "expected_wait_s" if waiting and (outlook := self._outlook()):
                return outlook.wait_s
            case "risk" if threatened and (outlook := self._outlook()):
                return outlook.risk
            case "hazard_s" if threatened and (outlook := self._outlook()):
                threats = outlook.threats.items()
                return {number: own.hazard_s for number, own in threats if own.hazard_s is not None}
        return {}

    def all(self, now_ms: int) -> dict[str, float]:
        """Give every signal that has a finite value."""
        found = self._finite(self._unsensed, now_ms) | self._chances()
        if self._has_senses or self.senses.is_watching(now_ms):
            found |= self._finite(self._sensed, now_ms)
        return found

    def _finite(self, names: list[str], now_ms: int) -> dict[str, float]:
        return {
            name: value
            for name in names
            if (value := self.value(name, now_ms)) is not None and value != inf
        }

    def _chances(self) -> dict[str, float]:
        if not (self._states and (estimate := self._estimate())):
            return {}
        chances = [*estimate.probabilities, *(estimate.slow_states or ())]
        return {
            name: round(own, _DECIMALS) for name, own in zip(self._states, chances, strict=True)
        }

    def _outlook(self) -> Outlook | None:
        estimate = self._estimate()
        return estimate.outlook if estimate else None


def each_second(
    model: OperatorModel,
    events: Sequence[ev.TimedEvent],
    estimates: Sequence[Estimate | None],
) -> Iterator[dict[str, float]]:
    """Yield a stored trial's signals at each whole second, given the estimate that stood then."""
    second = read = 0
    signals = Signals(model, lambda: estimates[second])
    for second in range(len(estimates)):
        while read < len(events) and events[read].time_ms <= 1000 * second:
            signals.read(events[read])
            read += 1
        yield signals.all(1000 * second)
