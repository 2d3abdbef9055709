"""Lab Streaming Layer streams of events, states, the outlook and signals, for other instruments."""

import json
import platform
from collections.abc import Callable, Sequence
from hashlib import sha256
from importlib import import_module
from itertools import count
from math import nan
from typing import Any

from app.common.catalogue import MAX_STATES
from app.common.errors import Refusal
from app.models.estimates import Estimate, Outlook
from app.trial.config import TrialConfig
from app.trial.records import Note, Record
from app.trial.signal_names import OF_THE_OUTLOOK, OF_THE_WORLD
from hmm.inference.slow_states import MAX_SLOW_STATES
from sim.core.events import TimedEvent
from sim.core.messages import to_tagged
from sim.core.scenario import MAX_VEHICLES

EVENTS, STATES, OUTLOOK = "reschu-events", "reschu-states", "reschu-outlook"
SIGNALS = "reschu-signals"
_PER_VEHICLE = ("next", "wait_s", "fix", "risk")
_VEHICLES = range(1, MAX_VEHICLES + 1)


def load_pylsl() -> Any:
    """Import pylsl. That opens nothing, and does not use the network."""
    try:
        return import_module("pylsl")
    except (ImportError, RuntimeError, OSError) as error:
        raise Refusal(
            f"LSL cannot start here: {str(error).splitlines()[0]}; "
            'install it with `uv sync --extra lsl` or `pip install ".[lsl]"`'
        ) from error


def source_id(database_uid: str) -> str:
    """Name this station: the same after a restart, and unlike even a cloned disk's."""
    facts = platform.node(), database_uid
    return f"reschu/{sha256(repr(facts).encode()).hexdigest()[:16]}"


class Streams:
    """The outgoing streams. They stay open for a whole session, so a recorder finds them once."""

    def __init__(self, source: str, sensed: Sequence[str] = ()) -> None:
        """Open the streams. `source` lets a recorder pick them up again after a restart."""
        self._lsl = lsl = load_pylsl()
        self._signal_names = [*OF_THE_WORLD, *OF_THE_OUTLOOK, *sensed]
        states = [f"state_{number}" for number in range(1, MAX_STATES + 1)]
        outlook = [f"slow_state_{number}" for number in range(1, MAX_SLOW_STATES + 1)]
        outlook += [f"{name}_{number}" for name in _PER_VEHICLE for number in _VEHICLES]

        def numbers(name: str, kind: str, channels: list[str]) -> Any:
            own = f"{source}/{name.removeprefix('reschu-')}"
            about = lsl.StreamInfo(name, kind, 2 + len(channels), 0, "double64", own)
            about.set_channel_labels(["step", "seq", *channels])
            return lsl.StreamOutlet(about)

        try:
            self._states = numbers(STATES, "OperatorState", states)
            self._outlook = numbers(OUTLOOK, "OperatorOutlook", outlook)
            self._signals = numbers(SIGNALS, "Signals", self._signal_names)
            self._events = lsl.StreamOutlet(
                lsl.StreamInfo(EVENTS, "Markers", 1, 0, "string", f"{source}/events")
            )
        except RuntimeError as error:
            raise Refusal(
                f"the study asks for LSL, but its streams cannot open: {error}"
            ) from error

    def mark(self, what: str, **details: object) -> None:
        """Send a marker of something that happens just now, outside any trial."""
        self._events.push_sample([json.dumps({"trial": None, "type": what, **details})])

    def for_trial(
        self, config: TrialConfig, now_ms: Callable[[], float]
    ) -> Callable[[Record], None]:
        """Make a listener that sends a trial's records. `now_ms` gives the exact mission time."""
        event_numbers, estimate_numbers = count(), count()
        step = config.in_study.step if config.in_study else 0

        def stamp(time_ms: int) -> float:
            """When it happened, which can be a frame before it is noticed."""
            return float(self._lsl.local_clock() - max(0, now_ms() - time_ms) / 1000)

        def send(record: Record) -> None:
            if isinstance(record, TimedEvent):
                when = stamp(record.time_ms)
                marker = {"trial": config.uid, "step": step, "seq": next(event_numbers)}
                marker |= {
                    "time_ms": record.time_ms,
                    "actor": record.actor,
                    **to_tagged(record.event),
                }
                self._events.push_sample([json.dumps(marker)], when)
            elif isinstance(record, Note) and record.kind == "signals":
                values = [record.data.get(name, nan) for name in self._signal_names]
                sample = [step, record.time_ms // 1000, *values]
                self._signals.push_sample(sample, stamp(record.time_ms))
            elif isinstance(record, Estimate):
                when, which = stamp(record.time_ms), [step, next(estimate_numbers)]
                self._states.push_sample(which + _padded(record.probabilities, MAX_STATES), when)
                if record.outlook:
                    slow = _padded(record.slow_states or [], MAX_SLOW_STATES)
                    self._outlook.push_sample(which + slow + _per_vehicle(record.outlook), when)

        return send


def _padded(values: list[float], channels: int) -> list[float]:
    return values + [nan] * (channels - len(values))


def _per_vehicle(outlook: Outlook) -> list[float]:
    values = {
        "next": outlook.next,
        "wait_s": outlook.wait_s,
        "fix": outlook.fix,
        "risk": outlook.risk,
    }
    return [values[name].get(number, nan) for name in _PER_VEHICLE for number in _VEHICLES]
