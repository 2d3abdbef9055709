"""The paper's user model: the expert, held back in three ways."""

from collections.abc import Iterator
from math import ceil

from sim.core import commands as cmd
from sim.core.view import Vehicle, View
from sim.operators.expert import Expert, engagements
from sim.operators.interfaces import Decision
from sim.operators.planning.assignment import reassignments
from sim.operators.planning.detours import cells_to_hazard, detours
from sim.operators.users.profiles import PaperProfile


class PaperUser:
    def __init__(self, constraints: PaperProfile) -> None:
        self._limits = constraints
        self._expert = Expert(advice=self._allowed)
        self._goal_changes = 0
        self._held_ms: list[int] = []  # for how much longer each thing that it put off must wait

    def act(self, view: View) -> Decision:
        self._held_ms = []
        decision = self._expert.act(view)
        self._goal_changes += sum(isinstance(c, cmd.SetGoal) for c in decision.commands)
        return decision._replace(patience_ms=min(self._held_ms, default=None))

    def _allowed(self, view: View) -> Iterator[cmd.Advice]:
        limits = self._limits
        for advice in engagements(view):
            waited_ms = view.now_ms - view.vehicles[advice.vehicle].route[-1].at_ms
            if not self._holds(limits.idle_s * 1000 - waited_ms):
                yield advice
        rate = limits.goal_changes_per_min
        if rate is None or self._goal_changes + 1 <= rate * view.now_ms / 60_000:
            yield from reassignments(view)
        near = [v for v in view.vehicles.values() if v.threatened and self._is_near(view, v)]
        yield from detours(view, near)

    def _is_near(self, view: View, vehicle: Vehicle) -> bool:
        if self._limits.hazard_cells is None:
            return True
        radius = view.scenario.hazards.radius_cells
        cells = cells_to_hazard(vehicle.route, view.now_ms, view.hazards.values(), radius)
        to_go = (cells or 0) - self._limits.hazard_cells
        return not self._holds(to_go / view.scenario.fleet.speed(vehicle.kind) * 1000 - 100)

    def _holds(self, for_ms: float) -> bool:
        if for_ms > 0:
            self._held_ms.append(ceil(for_ms))
        return for_ms > 0
