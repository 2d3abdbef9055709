"""Events to actions: one symbol for each operation that the operator completes."""

from collections.abc import Iterable
from typing import NamedTuple

from sim.core import events as ev
from sim.core.kinds import family


class Action(NamedTuple):
    time_ms: int
    symbol: str
    vehicle: int | None
    assisted: bool


class ActionReader:
    """Reads a trial's events in order. Live, stored and imported trials all go through here."""

    def __init__(self) -> None:
        self._kinds: dict[int, str] = {}

    def read(self, timed: ev.TimedEvent) -> Action | None:
        event = timed.event
        if isinstance(event, ev.VehicleAdded):
            self._kinds[event.vehicle] = family(event.kind)
        if timed.actor != "operator":
            return None
        match event:
            case ev.SelectionCleared(via="tab"):
                return Action(timed.time_ms, "all.select_sidebar", None, timed.assisted)
            case ev.VehicleSelected(vehicle, via):
                mode = "select_sidebar" if via == "tab" else "select_map"
            case ev.WaypointMoved(vehicle):
                mode = "waypoint_edit"
            case ev.WaypointAdded(vehicle) | ev.WaypointDeleted(vehicle):
                mode = "waypoint_add_delete"
            case ev.GoalSet(vehicle):
                mode = "goal"
            case (
                ev.SearchStarted(vehicle)
                | ev.TargetDesignated(vehicle)
                | ev.TargetAcquired(vehicle)
            ):
                mode = "engage"
            case _:
                return None
        # A Java log that stops early may not reveal a vehicle's kind, and none is invented.
        if vehicle not in self._kinds:
            return None
        return Action(timed.time_ms, f"{self._kinds[vehicle]}.{mode}", vehicle, timed.assisted)


def actions(events: Iterable[ev.TimedEvent]) -> list[Action]:
    return list(filter(None, map(ActionReader().read, events)))
