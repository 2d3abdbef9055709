"""Events to steps. Live, stored and imported trials all go through here."""

from collections.abc import Iterable, Iterator
from math import log

from hmm import trace
from hmm.alphabet import FAMILIES, SYMBOL_INDEX
from hmm.grammar.actions import Action, ActionReader
from hmm.grammar.features import History, describe, need_of, outline
from hmm.grammar.fleet import VehicleState
from hmm.trace import GESTURES, LEAST_GAP_S, NO_VEHICLE, Situation, Step
from sim.core import events as ev

_GESTURE_OF_MODE = {
    "waypoint_edit": trace.MOVE_WAYPOINT,
    "waypoint_add_delete": trace.ADD_WAYPOINT,
    "goal": trace.SET_GOAL,
    "engage": trace.ENGAGE,
}
_CONSEQUENCES = {ev.GoalSet, ev.RouteThreatened, ev.RouteCleared}
# These change nothing that a step holds, and none is a command by itself.
_UNREAD = {
    ev.RoutePlanned, ev.WaypointReached, ev.HazardPlaced, ev.HazardRemoved, ev.ExposureChanged,
    ev.TargetCreated, ev.TargetLocated, ev.TargetRemoved, ev.TargetTurnedRed, ev.SceneShown,
    ev.SuggestionShown, ev.AdviceWithheld,
}  # fmt: skip


class StepReader:
    """Reads events into steps, each with its immediate consequences, such as a cleared threat.

    Those are what the system reports of the same vehicle at the same instant. The situation is
    frozen there, so nothing later can reach the forecast of the next action.
    """

    def __init__(self, with_features: bool = True) -> None:
        self._describe = describe if with_features else outline
        self._actions = ActionReader()
        self._rows: dict[int, int] = {}
        self.fleet: list[VehicleState] = []
        self.past = History()
        self._last_ms: int | None = None
        self._started = False
        self._situation: Situation | None = None

    @property
    def situation(self) -> Situation:
        """The situation as the last step left it, or as the mission opens."""
        if self._situation is None:
            self._situation = self._describe(self.fleet, self.past, 0)
        return self._situation

    @property
    def vehicles(self) -> list[int]:
        """The vehicles' numbers, by row."""
        return list(self._rows)

    def engagement(self, vehicle: int) -> tuple[int, int]:
        """The row and the symbol that engaging this vehicle has."""
        row = self._rows[vehicle]
        return row, SYMBOL_INDEX[f"{FAMILIES[self.fleet[row].kind]}.engage"]

    def some_are(self, status: str) -> bool:
        return any(vehicle.status == status for vehicle in self.fleet)

    def read(self, events: Iterable[ev.TimedEvent]) -> Iterator[Step | ev.TimedEvent]:
        """Yield steps, and the other events that were read. Give each command's events at once."""
        begun: tuple[Action, int, Situation] | None = None
        for timed in read_by_models(events):
            number = getattr(timed.event, "vehicle", None)
            if begun:
                consequence_of = begun[0].time_ms, "system", begun[0].vehicle
                is_same_moment = (timed.time_ms, timed.actor, number) == consequence_of
                if is_same_moment and type(timed.event) in _CONSEQUENCES:
                    self._apply(timed, number)
                    continue
                yield self._complete(*begun)
                begun = None
            if taken := self._actions.read(timed):
                begun = taken, _gesture(taken, timed.event), self.situation
                self._remember(*begun[:2])
            self._apply(timed, number)
            if not begun:
                yield timed
        if begun:
            yield self._complete(*begun)

    def _apply(self, timed: ev.TimedEvent, number: int | None) -> None:
        if isinstance(timed.event, ev.VehicleAdded):
            self._rows[timed.event.vehicle] = len(self.fleet)
            self.fleet.append(VehicleState.of_kind(timed.event.kind))
        elif isinstance(timed.event, ev.MissionStarted):
            self._started = True
            self._situation = self._describe(self.fleet, self.past, 0)
        elif self._started and number in self._rows:
            self.fleet[self._rows[number]].read(timed)

    def _gap_s(self, action: Action) -> float | None:
        if self._last_ms is None:
            return None
        return max(LEAST_GAP_S, (action.time_ms - self._last_ms) / 1000)

    def _remember(self, action: Action, gesture: int) -> None:
        past, gap_s = self.past, self._gap_s(action)
        if action.vehicle is None:
            past.all_tabs += 1
            return
        row = self._rows[action.vehicle]
        vehicle, turns = self.fleet[row], row != past.current
        for spot in past.spots:
            past.outcomes[spot][gesture if turns else len(GESTURES) + gesture] += 1
        if turns:
            past.turns_by_need[need_of(vehicle)] += 1
            past.previous, past.current, past.run = past.current, row, 0
            vehicle.visits += 1
            for other in self.fleet:
                other.passed_over += 1
        if gap_s:
            past.gap_s = gap_s
            gaps = past.turning_gaps if turns else past.staying_gaps
            gaps.log_sum, gaps.count = gaps.log_sum + log(gap_s), gaps.count + 1
        if gesture > trace.OPEN_MENU:
            vehicle.unreviewed, vehicle.visits = False, 0
        vehicle.touched_ms = action.time_ms
        past.before_last, past.last = past.last, gesture
        past.run += 1
        past.actions += 1
        past.by_kind[vehicle.kind] += 1
        past.looks += gesture == trace.LOOK
        past.tabs += action.symbol.endswith("sidebar")

    def _complete(self, action: Action, gesture: int, before: Situation) -> Step:
        time_ms, symbol, number, assisted = action
        gap_s, self._last_ms = self._gap_s(action), time_ms
        past = self.past
        if past.last is not None:
            pair = past.before_last, past.last, past.run > 1
            past.spots = (past.last, need_of(self.fleet[past.current])), pair, "any"
        self._situation = after = self._describe(self.fleet, past, time_ms)
        row = NO_VEHICLE if number is None else self._rows[number]
        return Step(
            time_ms, SYMBOL_INDEX[symbol], number, row, gesture, gap_s, assisted, before, after
        )


def read_by_models(events: Iterable[ev.TimedEvent]) -> list[ev.TimedEvent]:
    return [timed for timed in events if type(timed.event) not in _UNREAD]


def steps(events: Iterable[ev.TimedEvent]) -> list[Step]:
    return [read for read in StepReader().read(events) if isinstance(read, Step)]


def _gesture(action: Action, event: ev.Event) -> int:
    if isinstance(event, ev.VehicleSelected | ev.SelectionCleared):
        return trace.OPEN_MENU if event.via == "right_click" else trace.LOOK
    return _GESTURE_OF_MODE[action.symbol.partition(".")[2]]
