"""The richer user model: the expert's aims, pursued at one person's pace and with their habits."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from math import exp

from sim.core import commands as cmd
from sim.core.streams import stream
from sim.core.view import Vehicle, View
from sim.operators.expert import Expert
from sim.operators.interfaces import Decision
from sim.operators.planning.assignment import closest_pairs, redirect
from sim.operators.planning.detours import detours
from sim.operators.users.gestures import Click, Gestures
from sim.operators.users.profiles import RichProfile

_URGE_SPAN_MS = 30_000  # the most of a busy stretch that counts towards the next whim

Job = Callable[[], list[Click]]


class RichUser:
    """Plays as one person, one thing at a time: a pause, then the clicks of one piece of work."""

    def __init__(self, profile: RichProfile, seed: int, name: str = "") -> None:
        self.profile, self._diligence = profile, profile.diligence
        self._random = stream(seed, "operator", name, "aims")
        self._gestures = Gestures(profile, stream(seed, "operator", name, "gestures"))
        self._clicks: deque[Click] = deque()
        self._edit: cmd.BeginEdit | None = None
        self._next_pause = "reaction"
        self._ready_ms: int | None = None  # the end of the pause that it is in
        self._dice: dict[Hashable, float] = {}
        self._idle_urges: set[str] = set()
        self._idled_ms = 0

    def act(self, view: View) -> Decision:
        if view.freeze:
            return Expert().act(view)
        if self._clicks:
            return self._click(view)
        if view.search:
            return self._begin(self._gestures.search(view.search, view.now_ms))
        if view.chat:
            return Expert(self._gestures.pause_ms("after_operation")).act(view)
        return self._between_jobs(view)

    def _between_jobs(self, view: View) -> Decision:
        if self._ready_ms is None or view.now_ms >= self._ready_ms:
            if not (job := self._choose(view)):
                self._next_pause, self._ready_ms = "reaction", None
                return Decision()
            if self._ready_ms is not None:
                return self._begin(job())
            lapses = self._gestures.chooses("lapse")
            self._ready_ms = view.now_ms + self._gestures.pause_ms(
                "lapse" if lapses else self._next_pause
            )
        return Decision(patience_ms=self._ready_ms - view.now_ms)

    def take_up(self, view: View, commands: Iterable[cmd.Command]) -> Decision:
        """Carry out somebody else's idea by hand."""
        return self._begin(self._gestures.spell(view, commands))

    def _begin(self, clicks: list[Click]) -> Decision:
        self._clicks, self._ready_ms = deque(clicks), None
        return Decision(busy_ms=max(1, clicks[0].pause_ms if clicks else 0), absorbed=bool(clicks))

    def _click(self, view: View) -> Decision:
        command = self._clicks.popleft().command
        commands = [command]
        if not self._is_possible(view, command):
            commands = [cmd.CancelEdit(self._edit.vehicle, self._edit.edit)] if self._edit else []
            self._clicks.clear()
        self._edit = command if isinstance(command, cmd.BeginEdit) and self._clicks else None
        if self._clicks:
            return Decision(commands, self._clicks[0].pause_ms, absorbed=True)
        is_answer = isinstance(command, cmd.SubmitMark)
        self._next_pause = "after_search" if is_answer else "after_operation"
        return Decision(commands, busy_ms=0 if commands else 1)

    def _is_possible(self, view: View, command: cmd.Command) -> bool:
        """Whether the mission has not overtaken the work, as by the vehicle arriving."""
        if not hasattr(command, "vehicle"):
            return view.search is not None
        vehicle = view.vehicles[command.vehicle]
        match command:
            case _ if view.search:
                return False
            case cmd.Engage():
                return vehicle.status == "waiting"
            case cmd.MoveWaypoint(_, waypoint):
                return waypoint in view.waypoints(vehicle)
            case cmd.AddWaypoint(leg=leg):
                return vehicle.status == "travelling" and (leg or 0) <= len(view.waypoints(vehicle))
        return isinstance(command, cmd.Select) or vehicle.can_be_routed

    def _choose(self, view: View) -> Job | None:
        diligence, gestures = self._diligence, self._gestures
        waiting = [vehicle for vehicle in view.vehicles.values() if vehicle.status == "waiting"]
        keenness = diligence.while_waiting if waiting else 1.0

        if share := diligence.goal_changes * keenness:
            wanted = closest_pairs(view)
            for number, letter in wanted.items():
                vehicle = view.vehicles[number]
                chance = number, vehicle.engagements, letter
                is_heeded = vehicle.target != letter and self._heeds(chance, share)
                if is_heeded and (advice := redirect(view, number, wanted)):
                    return partial(self._seize, chance, view, advice)
        for vehicle in view.vehicles.values():
            if vehicle.threatened and vehicle.status == "travelling":
                threat = vehicle.number, vehicle.route[0].at_ms
                if self._heeds(threat, diligence.detours * keenness):
                    for advice in detours(view, [vehicle]):
                        return partial(self._seize, threat, view, advice)
        if urge := self._idle_work(view):
            return urge
        if waiting:
            return lambda: gestures.spell(view, [cmd.Engage(self._whose_turn(waiting).number)])
        return None

    def _heeds(self, chance: Hashable, share: float) -> bool:
        """Whether it takes a chance to act. Each gets one throw, however often it is seen."""
        if chance not in self._dice:
            self._dice[chance] = self._random.random()
        return self._dice[chance] < share

    def _seize(self, chance: Hashable, view: View, advice: cmd.Advice) -> list[Click]:
        self._dice[chance] = 1.0  # if this fails, it does not try for ever
        return self._gestures.spell(view, advice.commands)

    def _whose_turn(self, waiting: list[Vehicle]) -> Vehicle:
        *earlier, newest = sorted(waiting, key=lambda vehicle: vehicle.route[-1].at_ms)
        if not earlier or self._gestures.chooses("newest_first"):
            return newest
        return self._random.choice(earlier)

    def _idle_work(self, view: View) -> Job | None:
        minutes = min(view.now_ms - self._idled_ms, _URGE_SPAN_MS) / 60_000
        self._idled_ms = view.now_ms
        for urge in ("idle_clicks_per_min", "nudges_per_min"):
            if self._random.random() > exp(-getattr(self._diligence, urge) * minutes):
                self._idle_urges.add(urge)
        if not self._idle_urges:
            return None
        vehicles = list(view.vehicles.values())
        waypoints = [(v, place) for v in vehicles if v.can_be_routed for place in view.waypoints(v)]
        if not waypoints:
            self._idle_urges.discard("nudges_per_min")

        def act_on_it() -> list[Click]:
            self._idle_urges.remove(urge := min(self._idle_urges))
            if urge == "idle_clicks_per_min":
                return list(self._gestures.open_menu(self._random.choice(vehicles).number))
            nudge = self._gestures.nudge(view, *self._random.choice(waypoints))
            return self._gestures.spell(view, [nudge])

        return act_on_it if self._idle_urges else None
