from hypothesis import given
from hypothesis import strategies as st

from app.scenarios.loading import load_scenario
from sim.core import commands as cmd
from sim.core.geometry import Point
from sim.core.scenario import is_on_map
from sim.core.world import fold
from tests.helpers import started

FAST = {
    "duration_s": 120,
    "map": {"clearance_cells": 5},
    "fleet": {"aircraft_cells_per_s": 30, "uuv_cells_per_s": 20, "disabling_damage": 0.5},
    "hazards": {"count": 40, "move_every_s": 1},
}


def any_command(view, random):
    number = random.randint(0, 6)
    spots = [target.place for target in view.targets.values()]
    spots += [Point(random.randint(-5, 400), random.randint(-5, 455)) for _ in spots]
    place, vehicle = random.choice(spots), view.vehicles.get(number)
    waypoint = random.choice([place, *(view.waypoints(vehicle) if vehicle else ())])
    return random.choice(
        [
            cmd.SetGoal(number, place),
            cmd.AddWaypoint(number, place, random.choice([None, 0, 1, 5])),
            cmd.DraftWaypoint(number, place),
            cmd.CancelEdit(number, "add_waypoint"),
            cmd.MoveWaypoint(number, waypoint, place),
            cmd.DeleteWaypoint(number, waypoint),
            cmd.Engage(number),
            cmd.Mark(place),
            cmd.SubmitMark(),
            cmd.Pan(place),
            cmd.Suggest(cmd.Advice("any", 1, None, (cmd.SetGoal(number, place), cmd.Engage(1)))),
            cmd.AcceptSuggestion(view.suggestion.number if view.suggestion else 0),
            cmd.DropSuggestion(random.randrange(5), "dismissed"),
            cmd.Select(number, "tab"),
            cmd.BeginEdit(number, "drag_goal"),
            cmd.Zoom(random.choice([-1, 1])),
        ]
    )


@given(st.randoms(use_true_random=True), st.sampled_from(["visual", "instant"]))
def test_any_commands_keep_the_world_sound(random, engagement):
    scenario = load_scenario("mit-4", FAST | {"engagement": engagement})
    simulator = started(scenario, random.randrange(1000))
    while simulator.world.running:
        simulator.submit(any_command(simulator.view, random))
        simulator.advance(simulator.now_ms + random.choice([0, 1, 300, 1500]))
        view = simulator.view
        held = {v.target: v.number for v in view.vehicles.values() if v.target}
        assert held == {t.letter: t.vehicle for t in view.targets.values() if t.vehicle}
        free = [t.letter for t in view.targets.values() if not t.vehicle and not t.finished]
        assert sorted(simulator.world.free_targets) == sorted(free)
        assert len(view.targets) == 7
        for vehicle in view.vehicles.values():
            place = view.position(vehicle)
            assert is_on_map(place)
            assert vehicle.kind != "uuv" or scenario.map.coast.is_water(place)
            assert not view.running or (vehicle.status == "travelling") == bool(
                view.stops_ahead(vehicle)
            )
    times = [timed.time_ms for timed in simulator.events]
    assert times == sorted(times)
    assert fold(scenario, simulator.events) == simulator.world
