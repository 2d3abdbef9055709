"""An assistant that speaks only when the outlook says that it is needed."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import dist

from sim.core.commands import Advice, SetGoal
from sim.core.geometry import Point
from sim.core.view import View
from sim.operators.assistants.planner import PlannerAssistant
from sim.operators.expert import engagements
from sim.operators.interfaces import OperatorState
from sim.operators.planning.assignment import reassignments

_LEFT_WAITING_S = 8.0  # a vehicle that is expected to wait this much longer is worth a word
_AT_RISK = 0.3  # and so is a threat that is this likely to do damage
_FORESEEN = 0.3  # this likely to turn to a vehicle next, they need no telling
_BACKLOG = 3  # with this many vehicles waiting, it is the operator's time that is short
_WORTH_S = 10.0  # the least travel that a goal change must save
_IDLE_S = 150.0  # what being without a target counts as


class StateAwareAssistant:
    """Offers the expert's goal changes and the planner's detours, but keeps quiet about most."""

    during_search = True

    def __init__(self) -> None:
        self._planner = PlannerAssistant()

    def advise(self, view: View, state: OperatorState) -> Iterator[Advice]:
        # What it has begun to say, it does not take back merely because the operator stirs.
        shown = view.suggestion and view.suggestion.advice.vehicle

        def is_unforeseen(advice: Advice) -> bool:
            return state.attention[advice.vehicle] < _FORESEEN or advice.vehicle == shown

        def reaches(forecasts: Mapping[int, float], least: float, advice: Advice) -> bool:
            """Whether the outlook calls for it. A model without one has only attention to go by."""
            if advice.vehicle not in forecasts or advice.vehicle == shown:
                return is_unforeseen(advice)
            return forecasts[advice.vehicle] >= least

        waiting = list(engagements(view))
        yield from (a for a in waiting if reaches(state.wait_s, _LEFT_WAITING_S, a))
        if len(waiting) < _BACKLOG:
            changes = [a for a in reassignments(view) if _saving_s(view, a) >= _WORTH_S]
            if any(map(is_unforeseen, changes)):
                yield from (_with_the_rest(first, changes) for first in changes)
            yield from (a for a in self._planner.detours(view) if reaches(state.risk, _AT_RISK, a))


def _goals(advice: Advice) -> dict[int, Point]:
    return {c.vehicle: c.place for c in advice.commands if isinstance(c, SetGoal)}


def _saving_s(view: View, advice: Advice) -> float:
    """Reckon what a change saves. A trip that would outlast the mission is no better than none."""
    left_s, saving_s = (view.scenario.duration_ms - view.now_ms) / 1000, 0.0
    for number, goal in _goals(advice).items():
        vehicle = view.vehicles[number]
        here, speed = view.position(vehicle), view.scenario.fleet.speed(vehicle.kind)
        now_s = dist(here, vehicle.route[-1].place) / speed if vehicle.target else _IDLE_S
        then_s = dist(here, goal) / speed if view.target_near(goal) else _IDLE_S
        saving_s += min(now_s, left_s) - min(then_s, left_s)
    return saving_s


def _with_the_rest(first: Advice, changes: list[Advice]) -> Advice:
    """Bundle all the changes that move other vehicles into one interruption."""
    for other in changes:
        if not _goals(other).keys() & _goals(first).keys():
            first = replace(first, rule="regroup", commands=first.commands + other.commands)
    return first
