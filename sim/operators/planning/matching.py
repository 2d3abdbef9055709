"""Assigns all vehicles together, and changes a goal only where that is worth its commands."""

from collections.abc import Iterator, Mapping, Sequence
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from sim.core.commands import Advice, SetGoal
from sim.core.view import View
from sim.operators.planning.assignment import open_targets, redirect
from sim.operators.planning.routing import COMMAND_S, Navigator

_HORIZON_S = 60.0  # a second this far ahead counts half: by then new targets have changed the plan
_MISSED_S = 20.0  # for a vehicle that reaches no target before the mission ends
_NEXT_TRIP_CELLS = 150.0  # a free target nearer than this to a goal is a head start on the next
_NEXT_TRIP_WEIGHT = 0.7  # another vehicle may take that target first
_LOYALTY_S = 3.0  # by this much, advice already given outranks new advice
_ARRIVING_MS = 4000  # this near its target, a vehicle could arrive before the advice is taken

Array = NDArray[np.float64]
Pairs = Mapping[int, str]  # a target's letter for each vehicle that has one


class Change(NamedTuple):
    advice: Advice
    goals: Mapping[int, str | None]  # of each vehicle that it moves; None makes way for another


def _discounted(time_s: Array | float) -> Array:
    """Discount long times, so that a sure quick arrival outweighs a shorter long trip."""
    return _HORIZON_S * np.log1p(np.divide(time_s, _HORIZON_S), dtype=np.float64)


class Matching:
    """What each pairing of vehicles (rows) and targets (columns) costs at one instant, in seconds.

    Trips start as straight lines, which cost no more than the real ways. Only those that a plan
    uses are routed.
    """

    def __init__(self, view: View, navigator: Navigator) -> None:
        self._view, self._navigator = view, navigator
        self._vehicles = vehicles = [v for v in view.vehicles.values() if v.can_be_routed]
        self._targets = targets = open_targets(view)
        self._rows = {vehicle.number: row for row, vehicle in enumerate(vehicles)}
        self._columns = {target.letter: column for column, target in enumerate(targets)}
        self._standing = {vehicle.number: vehicle.target for vehicle in vehicles if vehicle.target}
        self._left_s = (view.scenario.duration_ms - view.now_ms) / 1000
        self._idle_s = float(_discounted(self._left_s)) + _MISSED_S

        shape = len(vehicles), len(targets)
        fits = [[not target.unfit_for(vehicle.kind) for target in targets] for vehicle in vehicles]
        self._fits = np.array(fits, dtype=bool).reshape(shape)
        self._speeds = np.array([view.scenario.fleet.speed(v.kind) for v in vehicles])[:, None]
        # As complex numbers, the distance between two places is the size of their difference.
        starts = np.array([complex(*view.position(vehicle)) for vehicle in vehicles])
        places = np.array([complex(*target.place) for target in targets])
        self._apart_cells = abs(places[:, None] - places)
        self._travel_s = abs(starts[:, None] - places) / self._speeds
        self._surcharges_s = np.zeros(shape)  # for waypoints and harm
        self._routed: set[tuple[int, int]] = set()

        # Each waypoint of the old route is one more command to delete.
        commands = np.array([1 + len(view.waypoints(vehicle)) for vehicle in vehicles])
        self._fees_s = COMMAND_S * commands[:, None] * np.ones(shape)
        self._fees_s[self._cells(self._standing)] = 0

    def changes(self, earlier: Sequence[Change] = ()) -> list[Change]:
        """Changes that pay for their commands and can be made in any order, best first.

        All are judged by one cost, which each of them lowers, so none invites its own reversal.
        """
        plan = self.cheapest()
        remembered = {n: letter for c in earlier for n, letter in c.goals.items() if letter}
        proposals = remembered, plan, self.cheapest(leading_on_from=plan)
        candidates = {c.advice: c for pairs in proposals for c in self._steps_towards(pairs)}
        if not candidates:
            return []
        standing_s = self.cost_s(self._standing)
        gains_s = {}
        for advice, change in candidates.items():
            pairs = {
                n: letter for n, letter in {**self._standing, **change.goals}.items() if letter
            }
            gain_s = standing_s - self.cost_s(pairs) - COMMAND_S * len(advice.commands)
            if change in earlier:
                gain_s += _LOYALTY_S
            if gain_s > 0:
                gains_s[advice] = gain_s
        chosen: list[Change] = []
        for advice in sorted(gains_s, key=gains_s.__getitem__, reverse=True):
            if not any(_clash(candidates[advice], other) for other in chosen):
                chosen.append(candidates[advice])
        return chosen

    def cost_s(self, pairs: Pairs) -> float:
        """The trips, less the head starts that the targets left over give on the next trips."""
        rows, columns = self._cells(pairs)
        self._route(rows, columns)
        head_starts_s = self._head_starts_s(pairs)
        head_starts_s[:, columns] = 0
        return float(
            self._trips_s()[rows, columns].sum()
            + self._idle_s * (len(self._vehicles) - len(pairs))
            - head_starts_s[linear_sum_assignment(head_starts_s, maximize=True)].sum()
        )

    def cheapest(self, leading_on_from: Pairs | None = None) -> Pairs:
        """The pairs with the least cost in trips and commands.

        Given another plan, the next trips from that plan's goals compete for the targets too.
        """
        vehicles, targets = self._fits.shape
        head_starts_s = self._head_starts_s(leading_on_from or {})
        # Extra rows are next trips. Extra columns, one for each row, stand for no target.
        size = vehicles + len(head_starts_s)
        costs_s = np.zeros((size, targets + size))
        costs_s[vehicles:, :targets] = -head_starts_s
        for row, vehicle in enumerate(self._vehicles):
            costs_s[row, targets:] = self._idle_s + (COMMAND_S if vehicle.target else 0.0)
        while True:
            costs_s[:vehicles, :targets] = self._trips_s() + self._fees_s
            rows, columns = linear_sum_assignment(costs_s)
            paired = (rows < vehicles) & (columns < targets)
            rows, columns = rows[paired].tolist(), columns[paired].tolist()
            if not self._route(rows, columns):
                return {
                    self._vehicles[row].number: self._targets[column].letter
                    for row, column in zip(rows, columns, strict=True)
                }

    def _cells(self, pairs: Pairs) -> tuple[list[int], list[int]]:
        return [self._rows[n] for n in pairs], [self._columns[letter] for letter in pairs.values()]

    def _route(self, rows: list[int], columns: list[int]) -> bool:
        """Put real ways in place of straight lines. True if any was not routed before."""
        fresh = set(zip(rows, columns, strict=True)) - self._routed
        for row, column in fresh:
            goal = self._targets[column].place
            _, way = self._navigator.ways(self._view, self._vehicles[row], goal)
            self._travel_s[row, column] = way.travel_s
            self._surcharges_s[row, column] = way.fees_s + way.harm_s
        self._routed |= fresh
        return bool(fresh)

    def _trips_s(self) -> Array:
        in_time = self._travel_s < self._left_s
        trips_s = np.where(in_time, _discounted(self._travel_s) + self._surcharges_s, self._idle_s)
        return np.where(self._fits, trips_s, inf)

    def _head_starts_s(self, pairs: Pairs) -> Array:
        """What each target would save as the next one after each goal, shape (pairs, targets)."""
        rows, columns = self._cells(pairs)
        arrivals_s, speeds = self._travel_s[rows, columns][:, None], self._speeds[rows]
        apart_cells = self._apart_cells[columns]
        next_s = arrivals_s + apart_cells / speeds
        saved_s = _discounted(arrivals_s + _NEXT_TRIP_CELLS / speeds) - _discounted(next_s)
        useful = self._fits[rows] & (apart_cells > 0) & (saved_s > 0) & (next_s < self._left_s)
        return np.where(useful, _NEXT_TRIP_WEIGHT * saved_s, 0)

    def _steps_towards(self, pairs: Pairs) -> Iterator[Change]:
        """Split a plan into chains and rings of vehicles that take over each other's targets."""
        wanted = {
            number: letter
            for number, letter in sorted(pairs.items())
            if number in self._rows
            and letter in self._columns
            and self._fits[self._rows[number], self._columns[letter]]
            and self._standing.get(number) != letter
        }
        moved: set[int] = set()
        # A chain starts at a vehicle whose target nobody wants; what remains are rings.
        for number in sorted(wanted, key=lambda n: self._standing.get(n) in wanted.values()):
            if number not in moved and (advice := redirect(self._view, number, wanted)):
                movers = {c.vehicle for c in advice.commands if isinstance(c, SetGoal)}
                moved |= movers
                if not any(map(self._is_arriving, movers)):
                    yield Change(advice, {mover: wanted.get(mover) for mover in movers})

    def _is_arriving(self, number: int) -> bool:
        vehicle = self._view.vehicles[number]
        return bool(vehicle.target) and vehicle.route[-1].at_ms < self._view.now_ms + _ARRIVING_MS


def _clash(one: Change, other: Change) -> bool:
    shared_goals = set(one.goals.values()) & set(other.goals.values())
    return bool(one.goals.keys() & other.goals.keys() or shared_goals - {None})
