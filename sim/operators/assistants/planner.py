"""An assistant that plans for the whole fleet, and speaks only when a command is worth giving."""

from collections.abc import Iterator
from math import inf

from sim.core.commands import AddWaypoint, Advice
from sim.core.scenario import Scenario
from sim.core.view import View
from sim.operators.expert import engagements
from sim.operators.planning.matching import Change, Matching
from sim.operators.planning.routing import Navigator

_REPLAN_MS = 3000  # while nothing happens but travel
_WARNING_S = 15.0  # the least notice of a hazard ahead
_SEARCH_S = 30.0  # further notice where a visual task may lock the map meanwhile


class PlannerAssistant:
    """Advises in one trial. It remembers its advice, but never assumes that it was followed."""

    reads_state = False
    during_search = True

    def __init__(self) -> None:
        self._navigator = Navigator()
        self._changes: list[Change] = []
        self._planned_for: object = None

    def advise(self, view: View, state: object = None) -> Iterator[Advice]:
        """Yield advice, best first, whatever state the operator is in."""
        # Planned first, so that what it remembers does not depend on how much advice is read.
        goal_changes, searches = self._goal_changes(view), []
        for advice in engagements(view):
            if advice.rule == "engage" and view.scenario.engagement == "visual":
                searches.append(advice)
            else:
                yield advice
        yield from goal_changes
        yield from self.detours(view)
        yield from searches  # last, because no vehicle can be steered until a search ends

    def _goal_changes(self, view: View) -> list[Advice]:
        situation = (
            view.now_ms // _REPLAN_MS,
            [(v.status, v.target, v.route, view.waypoints(v)) for v in view.vehicles.values()],
            dict(view.targets),
            dict(view.hazards),
        )
        if situation != self._planned_for:
            self._changes = Matching(view, self._navigator).changes(self._changes)
            self._planned_for = situation
        return [change.advice for change in self._changes]

    def detours(self, view: View) -> list[Advice]:
        """The next waypoint of each vehicle that will soon meet a hazard, most urgent first."""
        left_s = (view.scenario.duration_ms - view.now_ms) / 1000
        notice_s = min(_notice_s(view.scenario), left_s)
        due = []
        for vehicle in view.vehicles.values():
            if vehicle.threatened and vehicle.status == "travelling":
                unaided, best = self._navigator.ways(view, vehicle, vehicle.route[-1].place)
                added = [
                    pair for pair in enumerate(best.waypoints) if pair[1] not in unaided.waypoints
                ]
                if added and unaided.clear_s < notice_s:
                    leg, place = added[0]
                    command = AddWaypoint(vehicle.number, place, leg)
                    advice = Advice("detour", vehicle.number, vehicle.target, (command,))
                    due.append((unaided.clear_s, vehicle.number, advice))
        return [advice for _, _, advice in sorted(due)]


def _notice_s(scenario: Scenario) -> float:
    """How soon a hazard must be met to deserve a waypoint: a distant one may yet move away."""
    hazards = scenario.hazards
    if not (hazards.count and hazards.move_every_s):
        return inf
    # An operator who looks only when something happens may not look until the next move.
    return _WARNING_S + hazards.move_every_s + (_SEARCH_S if scenario.engagement == "visual" else 0)
