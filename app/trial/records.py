"""What a trial leaves behind, as plain data. `app.store` puts it in the database."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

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


Record = ev.TimedEvent | TimedCommand | Estimate | Alert | RawInput | PointerMove | Note | Heartbeat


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
