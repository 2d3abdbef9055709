"""An assistant that speaks only when the operator model says that it is needed."""

from collections.abc import Iterator

from sim.core.commands import Advice
from sim.core.view import View
from sim.operators.interfaces import OperatorState
from sim.operators.planner import PlannerAssistant

OVERDUE = 0.9  # the operator would have acted by now nine times in ten
OVERLOOKED = 0.6  # of an even share of attention
SILENT_S = 15.0


class StateAwareAssistant:
    """It has the planner's ideas, and keeps quiet about those that the operator will have."""

    def __init__(self) -> None:
        self._planner = PlannerAssistant()

    def advise(self, view: View, state: OperatorState) -> Iterator[Advice]:
        if view.search:
            return
        is_overdue = (
            state.silent_s > SILENT_S if state.lateness is None else state.lateness > OVERDUE
        )
        shown = view.suggestion and view.suggestion.advice
        for advice in self._planner.advise(view):
            is_overlooked = state.attention[advice.vehicle] * len(view.vehicles) < OVERLOOKED
            if is_overdue or is_overlooked or advice == shown:
                yield advice
