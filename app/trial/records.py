"""What a trial leaves behind, as plain data. `app.store` puts it in the database."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from app.models.estimates import Estimate
from hmm.inference.alerts import Alert
from sim.core import events as ev
from sim.core.commands import TimedCommand

InputKind = Literal["mouse_down", "mouse_up", "wheel", "key_down", "key_up"]


class RawInput(NamedTuple):
    time_ms: int  # mission time, which stands still before the start and after the end
    clock_us: int  # real time since the trial's first screen
    phase: str  # ready, mission or end
    kind: InputKind
    button: str | None  # left, middle or right; for the wheel, up or down
    key: str | None
    x: int
    y: int
    panel: str | None
    cell_x: int | None
    cell_y: int | None
    hit: str | None


class PointerMove(NamedTuple):
    time_ms: int
    x: int
    y: int


class Heartbeat(NamedTuple):
    """Shows a monitor that the trial lives and its log is written. The last one has no time."""

    time_ms: int
    unix_s: float | None


class Note(NamedTuple):
    """A fact about the window or the machine. Unlike an event, it cannot be simulated again."""

    time_ms: int
    kind: str
    data: dict[str, Any]


GAZE = "gaze"
# Real time since the trial's first screen, and mission time. These layouts are stored as they are.
_TIMES = [("clock_s", "<f8"), ("time_s", "<f8")]
GAZE_SAMPLE = np.dtype([*_TIMES, ("x", "<f4"), ("y", "<f4"), ("pupil", "<f4"), ("eyes", "u1")])
CHANNEL_SAMPLE = np.dtype([*_TIMES, ("value", "<f8")])


class Samples(NamedTuple):
    """What an instrument has sent since the last frame."""

    time_ms: int
    stream: str  # gaze, or a channel's signal
    data: bytes


def unpacked(stream: str, data: bytes) -> np.ndarray:
    return np.frombuffer(data, GAZE_SAMPLE if stream == GAZE else CHANNEL_SAMPLE)


class Fixation(NamedTuple):
    time_ms: int
    duration_ms: int | None  # None while it lasts
    known_ms: int  # when it was announced
    x: float
    y: float
    panel: str | None
    looked_at: str | None
    or_at: str | None  # what else it may have been, if it is ambiguous
    vehicles: list[int]  # that those two belong to


class Trigger(NamedTuple):
    time_ms: int
    utc_us: int
    code: int
    event: str
    delay_ms: float | None  # until it was written to the port; None if it could not be


class StepRecord(NamedTuple):
    """What an instrument gave or got in a session, outside any trial."""

    step: int
    utc_us: int
    kind: Literal["trigger", "rest", "gaze_check"]
    data: dict[str, Any]
    samples: bytes | None = None  # of gaze


Record = (
    ev.TimedEvent | TimedCommand | Estimate | Alert | RawInput | PointerMove | Note | Heartbeat
    | Samples | Fixation | Trigger
)  # fmt: skip


@dataclass
class Outcome:
    """A trial's result so far. It stays `interrupted` unless its end is recorded."""

    status: str = "interrupted"
    score: int | None = None
    damage: float | None = None
    length_ms: int | None = None
    _exposures: dict[int, tuple[int, ev.ExposureChanged]] = field(default_factory=dict)

    def read(self, timed: ev.TimedEvent) -> None:
        self.score = (self.score or 0) + ev.points(timed.event)
        match timed.event:
            case ev.MissionEnded(status, _, damage):
                self.status, self.damage, self._exposures = status, damage, {}
            case ev.ExposureChanged(vehicle) as exposure:
                self._exposures[vehicle] = (timed.time_ms, exposure)
            case ev.RoutePlanned() if self.damage is None:
                self.damage = 0.0  # Java logs have no routes, and give damage only at the end
        self.pass_time(timed.time_ms)

    def pass_time(self, time_ms: int) -> None:
        self.length_ms = max(self.length_ms or 0, time_ms)
        if self._exposures:
            self.damage = sum(
                exposure.damage + exposure.damage_per_s * (self.length_ms - since_ms) / 1000
                for since_ms, exposure in self._exposures.values()
            )
