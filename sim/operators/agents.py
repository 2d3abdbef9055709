"""What a learning agent sees and can do, and how it becomes an operator or an assistant."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from math import dist

import numpy as np

from sim.core import commands as cmd
from sim.core.exposure import NEVER_MS
from sim.core.kinds import VehicleKind, family
from sim.core.scenario import MAP_HEIGHT, MAX_TARGETS, MAX_VEHICLES
from sim.core.view import Target, Vehicle, View
from sim.operators.expert import Expert, engagements
from sim.operators.interfaces import Decision, OperatorState
from sim.operators.planning.detours import detours

MOVES = ("engage", "detour", "nearest target", "second nearest target")
ACTIONS = 1 + MAX_VEHICLES * len(MOVES)  # 0 waits; then each vehicle's moves
VEHICLE_COLUMNS = (
    "present", "UUV", "HALE", "idle", "travelling", "waiting", "searching", "disabled",
    "threatened", "has target", "x", "y", "to go", "due", "damage", "nearest free target",
)  # fmt: skip
OF_THE_OPERATOR = ("next", "wait", "risk", "suggested")  # for each vehicle; only for an assistant
MOST_HAZARDS = 20  # that are observed
STEP_MS = 1000

_WIDTH = len(VEHICLE_COLUMNS)
_TARGETS_AT = MAX_VEHICLES * _WIDTH
_HAZARDS_AT = _TARGETS_AT + 4 * MAX_TARGETS
_OVERALL_AT = _HAZARDS_AT + 3 * MOST_HAZARDS
SIZE = _OVERALL_AT + 3
ASSISTANT_SIZE = SIZE + MAX_VEHICLES * len(OF_THE_OPERATOR) + 1
_X, _NEAREST = VEHICLE_COLUMNS.index("x"), VEHICLE_COLUMNS.index("nearest free target")
_STATUSES = {name: [name == own for own in VEHICLE_COLUMNS[3:8]] for name in VEHICLE_COLUMNS[3:8]}
_CELLS, _LONG_S, _MUCH_DAMAGE = MAP_HEIGHT, 300, 20  # each of these counts as 1
_FAR = 9 + 9j


class Observer:
    """Turns views into observations from −1 to 1, and masks of the actions that are possible.

    Between events every value is linear in time, so only what an event has changed is read again.
    """

    def __init__(self) -> None:
        self._base, self._slope = np.zeros((2, SIZE))
        self._vehicles: list[Vehicle | None] = [None] * MAX_VEHICLES
        self._until_ms = [0] * MAX_VEHICLES  # each one's next turn
        self._targets: list[Target] = []
        self._hazards: list[object] = []
        self._free = np.full((MAX_VEHICLES, MAX_TARGETS), _FAR)  # the targets that each may take
        self._choices = [0] * MAX_VEHICLES
        self._moves = np.zeros(ACTIONS, dtype=np.int8)
        self._only_waiting = np.eye(1, ACTIONS, dtype=np.int8)[0]
        self._moves[0], self.mask, self._stale_ms = 1, self._only_waiting, 0

    def observe(self, view: View, has_changed: bool = True) -> np.ndarray:
        """Say that nothing `has_changed` if there has been no event since the last view."""
        if has_changed or view.now_ms >= self._stale_ms:
            self._read(view)
        values = self._slope * (view.now_ms / 1000)
        values += self._base
        places = values[:_TARGETS_AT].view(complex)[_X // 2 :: _WIDTH // 2, None]
        distances = np.abs(
            self._free[: len(view.vehicles), : len(self._targets) or 1]
            - places[: len(view.vehicles)]
        )
        np.minimum.reduce(distances, 1, out=values[_NEAREST : _WIDTH * len(distances) : _WIDTH])
        return np.maximum(np.minimum(values, 1), -1).astype(np.float32)

    def _read(self, view: View) -> None:
        now_ms, base, slope = view.now_ms, self._base, self._slope
        if are_new := (targets := list(view.targets.values())) != self._targets:
            self._read_targets(view, targets)
        if (hazards := list(view.hazards.values())[:MOST_HAZARDS]) != self._hazards:
            self._hazards = list(hazards)
            own = [value for x, y in hazards for value in (1, x / _CELLS, y / _CELLS)]
            base[_HAZARDS_AT:_OVERALL_AT] = own + [0] * (3 * MOST_HAZARDS - len(own))
        for row, vehicle in enumerate(view.vehicles.values()):
            if are_new or vehicle is not self._vehicles[row] or now_ms >= self._until_ms[row]:
                self._read_vehicle(row, vehicle, now_ms)
        self._stale_ms, search = min(self._until_ms[: len(view.vehicles)]), view.search
        began_s = search.started_ms / 1000 if search else 0
        base[_OVERALL_AT:] = 1, bool(search), -began_s / 60
        slope[_OVERALL_AT:] = -1 / view.scenario.duration_s, 0, bool(search) / 60
        is_free = view.running and not (search or view.interruption)
        self.mask = self._moves if is_free else self._only_waiting

    def _read_targets(self, view: View, targets: list[Target]) -> None:
        self._targets = targets
        self._base[_TARGETS_AT:_HAZARDS_AT] = 0
        for own in (own for own in targets if not own.finished):
            at = _TARGETS_AT + 4 * (ord(own.letter) - ord("A"))
            x, y = own.place
            self._base[at : at + 4] = (
                1 if own.vehicle is None else -1,
                own.grey,
                x / _CELLS,
                y / _CELLS,
            )
        places = {
            kind: [complex(*own.place) / _CELLS for own in targets if _is_free(own, kind)]
            for kind in {vehicle.kind for vehicle in view.vehicles.values()}
        }
        self._free[:] = _FAR
        for row, vehicle in enumerate(view.vehicles.values()):
            self._choices[row] = len(fitting := places[vehicle.kind])
            self._free[row, : len(fitting)] = fitting

    def _read_vehicle(self, row: int, vehicle: Vehicle, now_ms: int) -> None:
        route, kind, status = vehicle.route, family(vehicle.kind), vehicle.status
        ahead = next((at for at, stop in enumerate(route) if stop.at_ms > now_ms), 0)
        (x, y), self._until_ms[row] = route[-1].place, NEVER_MS
        dx = dy = to_go = speed = 0.0
        if ahead:
            last, coming = route[ahead - 1], route[ahead]
            leg_s, self._until_ms[row] = (coming.at_ms - last.at_ms) / 1000, coming.at_ms
            dx = (coming.place.x - last.place.x) / leg_s
            dy = (coming.place.y - last.place.y) / leg_s
            x, y = last.place.x - dx * last.at_ms / 1000, last.place.y - dy * last.at_ms / 1000
            speed = (dx * dx + dy * dy) ** 0.5
            to_go = speed * route[-1].at_ms / 1000
        is_timed, at = status in ("travelling", "waiting"), row * _WIDTH
        self._base[at : at + _NEAREST] = (
            1, kind == "uuv", kind == "hale", *_STATUSES[status], vehicle.threatened,
            vehicle.target is not None, x / _CELLS, y / _CELLS, to_go / _CELLS,
            route[-1].at_ms / 1000 / _LONG_S if is_timed else 0,
            vehicle.damage_at(0) / _MUCH_DAMAGE,
        )  # fmt: skip
        self._slope[at + _X : at + _NEAREST] = (
            dx / _CELLS, dy / _CELLS, -speed / _CELLS, -1 / _LONG_S if is_timed else 0,
            vehicle.damage_per_s / _MUCH_DAMAGE,
        )  # fmt: skip
        choices, at = self._choices[row] if vehicle.can_be_routed else 0, 1 + row * len(MOVES)
        can_detour = vehicle.threatened and status == "travelling"
        self._moves[at : at + len(MOVES)] = (
            status == "waiting",
            can_detour,
            choices > 0,
            choices > 1,
        )
        self._vehicles[row] = vehicle


def _is_free(target: Target, kind: VehicleKind) -> bool:
    return target.vehicle is None and not target.unfit_for(kind)


def advice_for(view: View, action: int) -> cmd.Advice | None:
    """Work out a possible action's commands. A detour has none if no waypoint would help."""
    if not action:
        return None
    row, move = divmod(action - 1, len(MOVES))
    vehicle = view.vehicles[row + 1]
    if move == 0:
        return next((own for own in engagements(view) if own.vehicle == vehicle.number), None)
    if move == 1:
        return next(detours(view, [vehicle]), None)
    place, free = (
        view.position(vehicle),
        (t for t in view.targets.values() if _is_free(t, vehicle.kind)),
    )
    target = sorted(free, key=lambda own: dist(own.place, place))[move - 2]
    # Waypoints outlive a change of goal, but they were placed for the old one.
    clearing = (cmd.DeleteWaypoint(vehicle.number, own) for own in view.waypoints(vehicle))
    return cmd.Advice(
        "reassign",
        vehicle.number,
        target.letter,
        (*clearing, cmd.SetGoal(vehicle.number, target.place)),
    )


def commands_for(view: View, action: int, search_s: float) -> tuple[cmd.Command, ...]:
    """Give one step's commands. Visual tasks and freezes are answered for the agent, rightly."""
    if view.freeze:
        return tuple(Expert().act(view).commands)
    if search := view.search:
        is_done = view.now_ms - search.started_ms >= 1000 * search_s and not view.interruption
        return (cmd.Mark(search.camera.scene.answer.place), cmd.SubmitMark()) if is_done else ()
    advice = advice_for(view, action)
    return advice.commands if advice else ()


class AgentOperator(ABC):
    """Makes an operator of a policy that was trained in `Operator-v0`."""

    search_s: float = Expert.search_ms / 1000
    _observer: Observer | None = None

    @abstractmethod
    def choose(self, observation: np.ndarray, mask: np.ndarray) -> int: ...

    def act(self, view: View) -> Decision:
        observer = self._observer = self._observer or Observer()
        action = int(self.choose(observer.observe(view), observer.mask.copy()))
        action = action if observer.mask[action] else 0
        return Decision(commands_for(view, action, self.search_s), STEP_MS - view.now_ms % STEP_MS)


class HeldAdvice:
    """An assistant that offers what it was last told to, until that is taken, dropped or moot."""

    reads_state = False

    def __init__(self) -> None:
        self.observer, self._from_ms = Observer(), 0
        self._advice: cmd.Advice | None = None
        self._action, self._was_shown = 0, False

    def observe(self, view: View, state: OperatorState) -> np.ndarray:
        own, shown = np.zeros((MAX_VEHICLES, len(OF_THE_OPERATOR))), view.suggestion
        for row, n in enumerate(view.vehicles):
            is_suggested = bool(shown and shown.advice.vehicle == n)
            own[row] = (
                state.attention.get(n, 0),
                state.wait_s.get(n, 0) / _LONG_S,
                state.risk.get(n, 0),
                is_suggested,
            )
        more = np.minimum([*own.ravel(), state.silent_s / 60], 1)
        return np.concatenate((self.observer.observe(view), more), dtype=np.float32)

    def take(self, view: View, action: int) -> None:
        """Take the choice for the view last observed. 0, or the same again, changes nothing."""
        is_new = (
            action and self.observer.mask[action] and not (self._advice and action == self._action)
        )
        if is_new and (advice := advice_for(view, action)):
            self._advice, self._action, self._from_ms, self._was_shown = (
                advice,
                action,
                view.now_ms,
                False,
            )

    def advise(self, view: View, state: OperatorState | None) -> Iterator[cmd.Advice]:
        if self._advice and view.now_ms > self._from_ms:
            is_shown = bool(view.suggestion and view.suggestion.advice == self._advice)
            if (self._was_shown and not is_shown) or not _still_holds(view, self._advice):
                self._advice = None
            self._was_shown |= is_shown
        offered = (
            self._advice
            if view.now_ms > self._from_ms
            else view.suggestion and view.suggestion.advice
        )
        return iter([offered] if offered else [])


def _still_holds(view: View, advice: cmd.Advice) -> bool:
    vehicle = view.vehicles[advice.vehicle]
    if isinstance(advice.commands[-1], cmd.Engage):
        return vehicle.status == "waiting"
    if advice.rule == "detour":
        return vehicle.threatened and vehicle.status == "travelling"
    target = view.targets.get(advice.target or "")
    return vehicle.can_be_routed and target is not None and _is_free(target, vehicle.kind)


class AgentAssistant(ABC):
    """Makes an assistant of a policy that was trained in `Assistant-v0`."""

    _held: HeldAdvice | None = None
    _chosen_s = -1

    @abstractmethod
    def choose(self, observation: np.ndarray, mask: np.ndarray) -> int: ...

    def advise(self, view: View, state: OperatorState) -> Iterator[cmd.Advice]:
        held = self._held = self._held or HeldAdvice()
        offered = held.advise(view, state)
        if view.now_ms // STEP_MS > self._chosen_s:
            self._chosen_s = view.now_ms // STEP_MS
            held.take(view, int(self.choose(held.observe(view, state), held.observer.mask.copy())))
        return offered
