"""What is known of each vehicle, from only those events that Java logs have too.

So the opening assignments, routes and arrivals at bare goals go unread. Places are reckoned from a
vehicle's goals at the original's speeds, and are unknown until it has reached one.
"""

from dataclasses import dataclass
from math import dist, inf
from typing import Literal

from hmm.alphabet import FAMILIES
from sim.core import events as ev
from sim.core.geometry import Point, between
from sim.core.kinds import family

CELLS_PER_MS = {"uuv": 0.0008, "male": 0.0016, "hale": 0.0016}

Status = Literal["travelling", "bare goal", "waiting", "searching", "idle", "disabled"]


@dataclass(slots=True)
class VehicleState:
    kind: int
    cells_per_ms: float
    status: Status = "travelling"
    since_ms: int = 0
    threatened_ms: int | None = None
    by_system: bool = True  # its goal is not the operator's choice
    unreviewed: bool = False  # newly assigned, and not edited since
    waypoints: int = 0
    start: Point | None = None
    goal: Point | None = None
    due_ms: float = inf
    # The operator's dealings with it.
    touched_ms: int | None = None
    visits: int = 0  # since it was last changed
    passed_over: int = 0  # turns to other vehicles while it waited

    @classmethod
    def of_kind(cls, kind: str) -> "VehicleState":
        return cls(FAMILIES.index(family(kind)), CELLS_PER_MS[family(kind)])

    def read(self, timed: ev.TimedEvent) -> None:
        now_ms = timed.time_ms
        match timed.event:
            case ev.GoalSet(_, place, target):
                self._head_for(Point(round(place.x), round(place.y)), now_ms)
                self._become("travelling" if target else "bare goal", now_ms)
                self.by_system = self.unreviewed = timed.actor == "system"
            case ev.VehicleArrived(_, target) if target:
                self._become("waiting", now_ms)
                self.start, self.goal, self.due_ms = self.goal, None, inf
                self.waypoints = self.visits = self.passed_over = 0
            case ev.SearchStarted():
                self._become("searching", now_ms)
            case (
                ev.SearchAnswered()
                | ev.TargetDesignated()
                | ev.TargetAcquired()
                | ev.VehicleReturned()
            ):
                self._become("idle", now_ms)
            case ev.VehicleDisabled():
                self._become("disabled", now_ms)
            case ev.RouteThreatened():
                self.threatened_ms = now_ms
            case ev.RouteCleared():
                self.threatened_ms = None
            case ev.WaypointAdded():
                self.waypoints += 1
            case ev.WaypointDeleted():
                self.waypoints -= 1

    def _become(self, status: Status, now_ms: int) -> None:
        self.status, self.since_ms = status, now_ms

    def _head_for(self, goal: Point, now_ms: int) -> None:
        if self.start and self.goal:
            done = (now_ms - self.since_ms) / max(1, self.due_ms - self.since_ms)
            self.start = between(self.start, self.goal, min(1, done))
        self.goal = goal
        if self.start:
            self.due_ms = now_ms + dist(self.start, goal) / self.cells_per_ms
