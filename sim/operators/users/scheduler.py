"""When a synthetic operator looks at the mission."""

from collections.abc import Iterator

from sim.core.commands import Command, DropSuggestion
from sim.core.exposure import NEVER_MS
from sim.core.simulator import Simulator
from sim.operators.interfaces import Decision, Operator
from sim.operators.users.follower import AdviceFollower


class OperatorScheduler:
    """Lets an operator act: after its work, or if idle, on an event, advice or impatience."""

    def __init__(self, operator: Operator) -> None:
        self._operator = operator
        self._look_ms, self._is_idle = 0, False
        self._is_advised = False

    def notice_advice(self) -> None:
        """The assistant has just brought its suggestion up to date."""
        self._is_advised = True

    def next_look_ms(self, simulator: Simulator) -> int:
        if self._is_idle:
            self._look_ms = min(self._look_ms, simulator.next_due_ms)
        return self._look_ms

    def commands(self, simulator: Simulator) -> Iterator[Command]:
        """All that it does at this instant. Each must be carried out before the next is read."""
        world, operator = simulator.world, self._operator
        while world.running:
            if not simulator.time_flows:  # answering a freeze leaves its own work as it was
                if not (answers := operator.act(simulator.view).commands):
                    return
                yield from answers
                continue
            is_advised, self._is_advised = self._is_advised, False
            if simulator.now_ms >= self._look_ms:
                decision: Decision | None = operator.act(simulator.view)
            elif is_advised and isinstance(operator, AdviceFollower):
                decision = (operator.react if self._is_idle else operator.veto)(simulator.view)
            else:
                return
            if decision:
                self._plan(decision, simulator.now_ms)
                yield from decision.commands

    def _plan(self, decision: Decision, now_ms: int) -> None:
        commands, busy_ms, patience_ms, _ = decision
        if commands and not busy_ms and all(isinstance(c, DropSuggestion) for c in commands):
            return  # a dismissal changes nothing in the mission, so it is no reason to look
        self._is_idle = not (commands or busy_ms)
        if self._is_idle:
            self._look_ms = now_ms + patience_ms if patience_ms else NEVER_MS
        else:
            self._look_ms = now_ms + busy_ms
