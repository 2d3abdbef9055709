"""What the operator has done with each vehicle, and is seen to be doing now."""

from collections import defaultdict
from dataclasses import dataclass
from math import inf

from hmm.moments import ACTIVITIES, ACTS, NO_ACT
from sim.core import events as ev
from sim.core.geometry import Point
from sim.episodes import Episodes

VISUAL_TASK, NORMAL_NAVIGATION, THREAT_NAVIGATION, MONITORING = range(len(ACTIVITIES))
_ANSWER, _ENGAGE, _FIX, _OTHER_CHANGE, _TURN = range(len(ACTS))
_LINGERS_MS = 1000  # an operation takes no time, but its activity is shown for this long
_LONGEST_EDIT_MS = 30_000  # a Java log has no line for an abandoned drag
_HANDLING = (ev.VehicleSelected, ev.EditStarted, *ev.ROUTE_CHANGES, *ev.ENGAGEMENTS)


@dataclass(slots=True)
class VehicleDealings:
    changed_ms: float = -inf
    served_ms: float = -inf
    times_served: int = 0
    changes: int = 0  # on this trip
    actions_before_threat: int = 0


class Dealings:
    def __init__(self) -> None:
        self.episodes = Episodes()
        self.vehicles: defaultdict[int, VehicleDealings] = defaultdict(VehicleDealings)
        self.in_hand: int | None = None
        self.edit: ev.EditStarted | None = None
        self.edit_ms = self.search_ended_ms = -inf
        self.clicked: Point | None = None  # the last place given to a goal or waypoint
        self.is_selecting = False
        self._shown: tuple[int, float] = MONITORING, -inf

    @property
    def activity(self) -> tuple[int, float]:
        """The activity that is plain to see, and until when it will be."""
        return (VISUAL_TASK, inf) if self.episodes.searching else self._shown

    def read(self, timed: ev.TimedEvent, actions: int) -> int:
        """Take in an event, which came after this many actions. Return its place in ACTS."""
        now_ms, actor, event, _ = timed
        self.episodes.read(timed)
        if (number := getattr(event, "vehicle", None)) is None:
            if isinstance(event, ev.SelectionCleared) and actor == "operator":
                self._end_edit()
            return NO_ACT
        own, act = self.vehicles[number], NO_ACT
        if isinstance(event, ev.RouteThreatened):
            own.actions_before_threat = actions
        elif isinstance(event, ev.VehicleArrived):
            own.changes = 0
        elif isinstance(event, ev.SearchAnswered):
            own.served_ms = self.search_ended_ms = now_ms
            self._shown, act = (MONITORING, -inf), _ANSWER
        elif isinstance(event, ev.ENGAGEMENTS):
            own.times_served += 1
            own.served_ms = own.served_ms if isinstance(event, ev.SearchStarted) else now_ms
        elif isinstance(event, ev.ROUTE_CHANGES) and actor != "system":
            own.changed_ms, own.changes = now_ms, own.changes + 1
        if actor == "operator" and isinstance(event, _HANDLING):
            act = self._handle(event, number, now_ms)
        elif isinstance(event, ev.SearchStarted):  # the person's work, whoever opened it
            self._handle(event, number, now_ms)
        elif actor == "operator" and self._abandons_edit(event):
            self._end_edit()
        return act

    def _handle(self, event: ev.Event, number: int, now_ms: int) -> int:
        self._end_edit()
        turns, self.in_hand, self.clicked = number != self.in_hand, number, None
        self.is_selecting = isinstance(event, ev.VehicleSelected)
        if isinstance(event, ev.EditStarted):
            self.edit, self.edit_ms = event, now_ms
            activity = NORMAL_NAVIGATION if event.edit.endswith("goal") else THREAT_NAVIGATION
            self._shown = activity, now_ms + _LONGEST_EDIT_MS
        elif isinstance(event, ev.ENGAGEMENTS):
            self._shown = VISUAL_TASK, now_ms + _LINGERS_MS
            return _ENGAGE
        elif isinstance(event, ev.ROUTE_CHANGES):
            activity = NORMAL_NAVIGATION if isinstance(event, ev.GoalSet) else THREAT_NAVIGATION
            self._shown, self.clicked = (activity, now_ms + _LINGERS_MS), event.place
            threat = next((t for t in reversed(self.episodes.threats) if t.vehicle == number), None)
            return _FIX if threat and threat.end_index == self.episodes.index else _OTHER_CHANGE
        else:
            self._shown = MONITORING, -inf
        return _TURN if turns else NO_ACT

    def _abandons_edit(self, event: ev.Event) -> bool:
        # A refused drop ends a drag, while a menu's edit waits for another click.
        is_drag = self.edit is not None and self.edit.edit.startswith("drag")
        return isinstance(event, ev.EditCancelled) or (
            is_drag and isinstance(event, ev.CommandRefused)
        )

    def _end_edit(self) -> None:
        if self.edit:
            self.edit, self.edit_ms, self._shown = None, -inf, (MONITORING, -inf)
