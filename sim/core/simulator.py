"""Runs one mission: commands and passing time go in, events come out."""

from collections.abc import Iterable

from sim.core import commands as cmd
from sim.core import events as ev
from sim.core import mission
from sim.core.exposure import NEVER_MS, Exposure
from sim.core.messages import Actor
from sim.core.rules import Refused, decide, end_mission
from sim.core.scenario import Scenario
from sim.core.script import Script
from sim.core.view import View
from sim.core.world import World

_ENGAGEMENT_ENDS = (ev.SearchAnswered, ev.TargetDesignated, ev.TargetAcquired)
_MOVE_NOTHING = (cmd.Select, cmd.BeginEdit, cmd.Suggest, cmd.DropSuggestion, cmd.AcceptSuggestion)


class Simulator:
    """Runs one mission. Time moves only through `advance`, whose steps change no event.

    What is due at an instant happens before any command given at that instant.
    """

    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.world = World(scenario)
        self.seed = seed
        self.now_ms = 0
        self.events: list[ev.TimedEvent] = []
        self.next_due_ms = NEVER_MS
        self._hazard_period_ms = 0
        self._phases_due = [phase.from_ms for phase in scenario.phases]
        self._sweep_period_ms = round(scenario.targets.replace_every_s * 1000)
        self._exposures: list[Exposure] = []
        self._script = Script(self.world, seed)
        self._emit(mission.opening(self.world, seed))
        self._exposures = [Exposure(self.world, number) for number in self.world.vehicles]

    @property
    def view(self) -> View:
        return self.world.view(self.now_ms)

    @property
    def time_flows(self) -> bool:
        return self.world.running and all(question.until_ms for question in self.world.questions)

    def start(self) -> None:
        self._emit([ev.MissionStarted()])
        self._follow_phases()
        self._settle()

    def advance(self, to_ms: int) -> None:
        """Move time on. It stops short of `to_ms` at the end of the mission, and at a freeze."""
        while self.time_flows and self.next_due_ms <= to_ms:
            self.now_ms = self.next_due_ms
            self._happen()
        if self.time_flows:
            self.now_ms = max(self.now_ms, to_ms)

    def submit(self, command: cmd.Command, actor: Actor = "operator") -> bool:
        """Carry out a command now. False means that it was refused, which is an event too."""
        if isinstance(command, cmd.PlayEntry):
            self._emit(self._script.play(command.entry, self.now_ms), actor)
            self._settle()
            return True
        shown = self.world.suggestion
        done = self._carry_out(command, actor)
        if done and shown and isinstance(command, cmd.AcceptSuggestion):
            # Later steps rest on earlier ones, so a refusal ends the suggestion.
            return all(self._carry_out(step, actor, advised=True) for step in shown.advice.commands)
        return done

    def _carry_out(self, command: cmd.Command, actor: Actor, advised: bool = False) -> bool:
        world, first, assisted = self.world, len(self.events), advised and actor == "operator"
        try:
            self._emit(decide(world, self.seed, self.now_ms, command, advised), actor, assisted)
        except Refused as refusal:
            vehicle = getattr(command, "vehicle", None)
            event = ev.CommandRefused(command.NAME, refusal.reason, vehicle, refusal.target)
            self._emit([event], actor, assisted)
            return False
        outcome = self.events[first].event if len(self.events) > first else None
        if isinstance(outcome, ev.FleetSizeSet):
            self._emit(mission.muster(world, self.seed, self.now_ms))
        elif isinstance(outcome, _ENGAGEMENT_ENDS):
            self._emit(self._script.failures(self.now_ms))
            self._emit(mission.muster(world, self.seed, self.now_ms))
            if not self._sweep_period_ms:
                self._emit(mission.replace_finished(self.world, self.seed, self.now_ms))
            self._emit(mission.assign(self.world, self.seed, self.now_ms, outcome.vehicle))
            self._exposures[outcome.vehicle - 1].next_change_ms = 0  # it may be overdue to fail
        if not isinstance(command, _MOVE_NOTHING):
            self._settle()
        return True

    def _happen(self) -> None:
        """One instant, in the original's order: end, movement, hazards, targets, damage."""
        world, now_ms = self.world, self.now_ms
        if now_ms >= world.scenario.duration_ms:
            self._emit(end_mission(world, now_ms, "complete"))
        else:
            self._emit(mission.arrivals(world, now_ms))
            if now_ms in self._phases_due:
                self._follow_phases()
            if self._hazard_period_ms and now_ms % self._hazard_period_ms == 0:
                move = now_ms if world.scenario.phases else now_ms // self._hazard_period_ms
                self._emit(mission.move_hazard(world, self.seed, now_ms, move))
            if self._sweep_period_ms and now_ms % self._sweep_period_ms == 0:
                self._emit(mission.replace_finished(world, self.seed, now_ms))
            if now_ms in self._script.times_ms():
                self._settle()  # so that questions are about this instant's damage and threats
                self._emit(self._script.happen(now_ms))
        self._settle()

    def _follow_phases(self) -> None:
        world, phases = self.world, self.world.scenario.phases
        if self._phases_due:
            index = len(phases) - len(self._phases_due)
            self._emit(mission.start_phase(world, self.seed, self._phases_due.pop(0), index))
        hazards = world.in_force.hazards
        self._hazard_period_ms = round(hazards.move_every_s * 1000) if hazards.count else 0

    def _settle(self) -> None:
        """Bring damage and threats up to date, and find the next instant with something due."""
        world, now_ms = self.world, self.now_ms
        if not world.running:
            self.next_due_ms = NEVER_MS
            return
        due = [world.scenario.duration_ms, *self._phases_due[:1], *self._script.times_ms()]
        for exposure in self._exposures:
            if exposure.is_due(now_ms):
                self._emit(exposure.changes(now_ms))
            due.append(exposure.next_change_ms)
        for vehicle in world.vehicles.values():
            due += [s.at_ms for s in vehicle.route if s.at_ms > now_ms and s.kind != "corner"]
        if self._hazard_period_ms:
            due.append(_next_multiple(now_ms, self._hazard_period_ms))
        if any(target.finished for target in world.targets.values()):
            due.append(_next_multiple(now_ms, self._sweep_period_ms))
        self.next_due_ms = min(due)

    def _emit(
        self, events: Iterable[ev.Event], actor: Actor = "system", assisted: bool = False
    ) -> None:
        for event in events:
            self.world.apply(self.now_ms, event)
            self.events.append(ev.TimedEvent(self.now_ms, actor, event, assisted))
            if isinstance(event, ev.HazardPlaced | ev.HazardRemoved):
                for exposure in self._exposures:
                    exposure.hazard_changed(event.hazard)


def _next_multiple(time_ms: int, period_ms: int) -> int:
    return (time_ms // period_ms + 1) * period_ms
