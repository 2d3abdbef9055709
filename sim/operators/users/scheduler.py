"""When a synthetic operator looks at the mission."""

from collections.abc import Iterator

from sim.core.commands import Command, DropSuggestion
from sim.core.exposure import NEVER_MS
from sim.core.simulator import Simulator
from sim.operators.interfaces import Decision, Operator
from sim.operators.users.follower import AdviceFollower
from sim.operators.users.responder import Responder


class OperatorScheduler:
    """Lets an operator act: after its work, or if idle, on an event, advice or impatience."""

    def __init__(self, operator: Operator, responder: Responder) -> None:
        self._operator, self._responder = operator, responder
        self._follower = operator if isinstance(operator, AdviceFollower) else None
        # An operator that has `notice` is told of each event, besides seeing the view.
        self._tell = getattr(
            self._follower.operator if self._follower else operator, "notice", None
        )
        self._look_ms, self._is_idle = 0, False
        self._is_advised = False
        self._events_read = 0

    def notice_advice(self) -> None:
        """The suggestion or the cues have just been brought up to date."""
        self._is_advised = True

    def next_look_ms(self, simulator: Simulator) -> int:
        if self._is_idle and not simulator.world.interruption:
            self._look_ms = min(self._look_ms, simulator.next_due_ms)
        verdict_ms = self._follower.verdict_ms if self._follower else NEVER_MS
        verdict_ms = verdict_ms if verdict_ms > simulator.now_ms else NEVER_MS
        # It also stops at each instant with something due, so as to see probes as they come.
        probe_ms = simulator.next_due_ms if simulator.world.scenario.script else NEVER_MS
        return min(self._look_ms, self._responder.next_ms, verdict_ms, probe_ms)

    def commands(self, simulator: Simulator) -> Iterator[Command]:
        """All that it does at this instant. Each must be carried out before the next is read."""
        world, operator, follower = simulator.world, self._operator, self._follower
        while world.running:
            self._catch_up(simulator)
            if not simulator.time_flows:  # answering a freeze leaves its own work as it was
                if not (answers := operator.act(simulator.view).commands):
                    return
                yield from answers
                continue
            if self._responder.next_ms <= simulator.now_ms:
                yield from self._responder.commands(simulator.now_ms)
                continue
            if world.interruption:
                self._look_ms = max(world.interruption.until_ms, self._busy_until_ms)
                return
            is_advised, self._is_advised = self._is_advised, False
            if follower and follower.verdict_ms <= simulator.now_ms:
                decision: Decision | None = follower.give_verdict(simulator.view)
                self._is_advised = is_advised
            elif simulator.now_ms >= self._look_ms:
                decision = operator.act(simulator.view)
            elif is_advised and follower:
                decision = (follower.react if self._is_idle else follower.veto)(simulator.view)
            else:
                return
            if decision:
                self._plan(decision, simulator.now_ms)
                yield from decision.commands

    @property
    def _busy_until_ms(self) -> int:
        return 0 if self._is_idle else self._look_ms

    def _catch_up(self, simulator: Simulator) -> None:
        if self._events_read < len(simulator.events):
            view = simulator.view
            for timed in simulator.events[self._events_read :]:
                self._responder.notice(timed.event, view)
                if self._tell:
                    self._tell(timed)
            self._events_read = len(simulator.events)

    def _plan(self, decision: Decision, now_ms: int) -> None:
        commands, busy_ms, patience_ms, _, delay_ms = decision
        if delay_ms:
            self._look_ms, self._is_idle = max(now_ms, self._busy_until_ms) + delay_ms, False
            return
        if commands and not busy_ms and all(isinstance(c, DropSuggestion) for c in commands):
            return  # a dismissal changes nothing in the mission, so it is no reason to look
        self._is_idle = not (commands or busy_ms)
        if self._is_idle:
            self._look_ms = now_ms + patience_ms if patience_ms else NEVER_MS
        else:
            self._look_ms = now_ms + busy_ms
