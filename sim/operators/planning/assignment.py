"""Greedy assignment of vehicles to targets, and the goal changes that bring it about."""

from collections.abc import Iterator, Mapping
from math import cos, dist, sin, tau

from sim.core.commands import Advice, Command, DeleteWaypoint, SetGoal
from sim.core.geometry import Point
from sim.core.view import Target, Vehicle, View

# A pairing that already stands wins a near tie; otherwise two vehicles could swap for ever.
_STANDING_BONUS_CELLS = 3
_PARKING_CELLS = (12, 24)


def open_targets(view: View) -> list[Target]:
    """The targets that are free, or whose vehicle can still be sent elsewhere."""
    return [
        target
        for target in view.targets.values()
        if target.vehicle is None or view.vehicles[target.vehicle].can_be_routed
    ]


def closest_pairs(view: View) -> dict[int, str]:
    """Repeatedly pair the vehicle and the target that are the least travel time apart."""
    targets, pairs = open_targets(view), []
    fit_for: dict[str, list[Target]] = {}
    for number, vehicle in view.vehicles.items():
        if vehicle.can_be_routed:
            if (kind := vehicle.kind) not in fit_for:
                fit_for[kind] = [target for target in targets if not target.unfit_for(kind)]
            here, speed = view.position(vehicle), view.scenario.fleet.speed(kind)
            for target in fit_for[kind]:
                bonus = _STANDING_BONUS_CELLS if target.vehicle == number else 0
                pairs.append(((dist(here, target.place) - bonus) / speed, number, target.letter))
    chosen: dict[int, str] = {}
    for _, number, letter in sorted(pairs):
        if number not in chosen and letter not in chosen.values():
            chosen[number] = letter
    return chosen


def reassignments(view: View) -> Iterator[Advice]:
    wanted = closest_pairs(view)
    for number, letter in wanted.items():
        if view.vehicles[number].target != letter and (advice := redirect(view, number, wanted)):
            yield advice


def redirect(view: View, number: int, wanted: Mapping[int, str]) -> Advice | None:
    """Send a vehicle to its wanted target. None if the target's holder has nowhere to go."""
    vehicle, letter = view.vehicles[number], wanted[number]
    commands = _hand_over(view, vehicle, wanted)
    if view.targets[letter].vehicle is not None:
        rule = "swap"
    else:
        rule = "reassign" if vehicle.target else "assign"
    return Advice(rule, number, letter, tuple(commands)) if commands else None


def _hand_over(view: View, first: Vehicle, wanted: Mapping[int, str]) -> list[Command]:
    """Free a reserved target by moving whoever holds it, and so on back."""
    chain = [first]
    commands: list[Command] = []
    while (holder := view.targets[wanted[chain[-1].number]].vehicle) is not None:
        if holder == first.number or holder not in wanted:
            parking = _parking(view, view.vehicles[holder])
            if parking is None:
                return []
            commands.append(SetGoal(holder, parking))
            break
        chain.append(view.vehicles[holder])
    for vehicle in reversed(chain):
        # Waypoints outlive a change of goal, but they were placed for the old one.
        commands += [DeleteWaypoint(vehicle.number, place) for place in view.waypoints(vehicle)]
        commands.append(SetGoal(vehicle.number, view.targets[wanted[vehicle.number]].place))
    return commands


def _parking(view: View, vehicle: Vehicle) -> Point | None:
    """A safe bare goal beside the vehicle's target. Going there gives the target up."""
    goal = vehicle.route[-1].place
    for radius in _PARKING_CELLS:
        for eighth in range(8):
            angle = tau * eighth / 8
            place = Point(round(goal.x + radius * cos(angle)), round(goal.y + radius * sin(angle)))
            if not view.out_of_reach(vehicle, place) and not view.target_near(place):
                return place
    return None
