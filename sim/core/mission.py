"""What the system does by itself: the opening, arrivals, assignment, hazards and new targets.

Like the rules for commands, these are generators. The simulator applies each event before it
asks for the next, so a rule sees the effect of what it has just yielded.
"""

from collections.abc import Iterator, Sequence
from math import dist
from random import Random
from string import ascii_uppercase

from sim.core import events as ev
from sim.core.geometry import Point
from sim.core.kinds import family
from sim.core.placement import Ground, clear_place
from sim.core.route import Stop, plan, position
from sim.core.streams import stream
from sim.core.world import World


def opening(world: World, seed: int) -> Iterator[ev.Event]:
    """Use the scenario's places as far as they go, and draw the rest."""
    scenario = world.scenario
    for number, kind in enumerate(scenario.fleet.vehicles, 1):
        ground: Ground = "sea" if family(kind) == "uuv" else "anywhere"
        place = _given(scenario.fleet.places, number - 1) or clear_place(
            world, 0, ground, stream(seed, "vehicles", number)
        )
        yield ev.VehicleAdded(number, kind)
        yield ev.RoutePlanned(number, (Stop(place, 0, "start"),))

    # Given hazards come before any target is drawn, so that targets keep clear of them.
    given_hazards = scenario.hazards.places[: scenario.hazards.count]
    for hazard, place in enumerate(given_hazards):
        yield ev.HazardPlaced(hazard, place)

    targets = world.in_force.targets
    wanted = [(False, _given(targets.land_places, index)) for index in range(targets.land)]
    wanted += [(True, _given(targets.shore_places, index)) for index in range(targets.shore)]
    still_to_come = [place for _, place in wanted if place]
    for on_shore, given in wanted:
        yield _new_target(world, seed, 0, on_shore, given, still_to_come)

    for hazard in range(len(given_hazards), scenario.hazards.count):
        random = stream(seed, "hazards", "opening", hazard)
        yield ev.HazardPlaced(hazard, clear_place(world, 0, "anywhere", random))
    yield from muster(world, seed, 0)
    for number in world.vehicles:
        yield from assign(world, seed, 0, number)


def start_phase(world: World, seed: int, now_ms: int, index: int) -> Iterator[ev.Event]:
    """Bring the fleet and the targets to a phase's numbers. A target that is in use stays."""
    pace_s = world.scenario.in_phase(index).hazards.move_every_s
    yield ev.PhaseStarted(index, world.scenario.phases[index].name, pace_s)
    for on_shore in (False, True):
        for _ in range(_targets_lacking(world, on_shore)):
            yield _new_target(world, seed, now_ms, on_shore)
    yield from muster(world, seed, now_ms)
    for target in [world.targets[letter] for letter in reversed(world.free_targets)]:
        if not target.extra and _targets_lacking(world, target.on_shore) < 0:
            yield ev.TargetRemoved(target.letter)


def muster(world: World, seed: int, now_ms: int) -> Iterator[ev.Event]:
    """Stand vehicles down or bring them back. One in a visual task leaves after the answer."""
    for number, vehicle in list(world.vehicles.items()):
        if _is_wanted(world, number):
            if vehicle.stands_by:
                yield ev.VehicleReturned(number)
                yield from assign(world, seed, now_ms, number)
        elif vehicle.status not in ("disabled", "searching"):
            yield from disable(world, now_ms, number, ev.VehicleLeft)


def repair(world: World, seed: int, now_ms: int, number: int) -> Iterator[ev.Event]:
    if _is_wanted(world, number):
        yield ev.VehicleReturned(number)
        yield from assign(world, seed, now_ms, number)
    else:
        yield ev.VehicleLeft(number)


def arrivals(world: World, now_ms: int) -> Iterator[ev.Event]:
    for vehicle in world.vehicles.values():
        for stop in vehicle.route:
            if stop.at_ms == now_ms and stop.kind == "goal":
                yield ev.VehicleArrived(vehicle.number, vehicle.target)
            elif stop.at_ms == now_ms and stop.kind in ("waypoint", "draft"):
                yield ev.WaypointReached(vehicle.number)


def move_hazard(world: World, seed: int, now_ms: int, move: int) -> Iterator[ev.Event]:
    random = stream(seed, "hazards", move)
    hazard = random.randrange(world.scenario.hazards.count)
    yield ev.HazardPlaced(hazard, clear_place(world, now_ms, "anywhere", random))


def replace_finished(world: World, seed: int, now_ms: int) -> Iterator[ev.Event]:
    for target in [target for target in world.targets.values() if target.finished]:
        yield ev.TargetRemoved(target.letter)
        if not target.extra and _targets_lacking(world, target.on_shore) > 0:
            yield _new_target(world, seed, now_ms, target.on_shore)


def extra_target(world: World, now_ms: int, random: Random) -> ev.TargetCreated:
    place = clear_place(world, now_ms, "land", random)
    return ev.TargetCreated(_free_letter(world), place, grey=False, on_shore=False, extra=True)


def disable(
    world: World, now_ms: int, number: int, how: type[ev.VehicleDisabled] = ev.VehicleDisabled
) -> Iterator[ev.Event]:
    halt = Stop(position(world.vehicles[number].route, now_ms), now_ms, "start")
    yield how(number)
    yield ev.RoutePlanned(number, (halt,))


def assign(world: World, seed: int, now_ms: int, number: int) -> Iterator[ev.Event]:
    """Give a vehicle a free target, once. If none fits, it idles until the operator acts."""
    vehicle = world.vehicles[number]
    free = [world.targets[letter] for letter in world.free_targets]
    fitting = [target for target in free if not target.unfit_for(vehicle.kind)]
    # As in the original, even a HALE is assigned only while some red target is free.
    if vehicle.status == "disabled" or not fitting or all(target.grey for target in free):
        return
    here = position(vehicle.route, now_ms)
    match world.scenario.assignment:
        case "queue":
            target = fitting[0]
        case "nearest":
            target = min(fitting, key=lambda target: dist(here, target.place))
        case "random":
            target = stream(seed, "assignment", number, vehicle.engagements).choice(fitting)
    yield ev.GoalSet(number, target.place, target.letter)
    route = plan(world.scenario, vehicle.kind, here, now_ms, [(target.place, "goal")])
    yield ev.RoutePlanned(number, route)


def _is_wanted(world: World, number: int) -> bool:
    phases = world.scenario.phases
    size = world.fleet_size or (phases[world.phase].vehicles if phases else None)
    return size is None or number <= size


def _targets_lacking(world: World, on_shore: bool) -> int:
    wanted = world.in_force.targets
    there = sum(t.on_shore == on_shore and not t.extra for t in world.targets.values())
    return (wanted.shore if on_shore else wanted.land) - there


def _given(places: Sequence[Point], index: int) -> Point | None:
    return places[index] if index < len(places) else None


def _new_target(
    world: World,
    seed: int,
    now_ms: int,
    on_shore: bool,
    given: Point | None = None,
    reserved: Sequence[Point] = (),
) -> ev.TargetCreated:
    random = stream(seed, "targets", world.targets_created)
    place = given or clear_place(world, now_ms, "shore" if on_shore else "land", random, reserved)
    grey = world.scenario.targets.is_grey(world.targets_created)
    return ev.TargetCreated(_free_letter(world), place, grey, on_shore)


def _free_letter(world: World) -> str:
    return next(letter for letter in ascii_uppercase if letter not in world.targets)
