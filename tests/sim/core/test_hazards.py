from math import dist

import pytest

from app.scenarios.loading import load_scenario
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.geometry import Point
from sim.core.world import fold
from tests.helpers import of_type, small, started


def with_hazard(y, **changes):
    """Vehicle 1 flies along row 100 at 2 cells a second, and passes column 70 after 25 s."""
    return started(small(hazards={"count": 1, "places": [[70, y]]}, **changes))


@pytest.mark.parametrize(
    ("row", "damage"),
    [
        (100, 10 * 0.5 / 3 + 5 * 0.3 / 3),  # 20 cells of core and 10 of rim
        (112, 9 * 0.3 / 3),  # a chord of 2 × √(15² − 12²) = 18 cells
        (115, 0),
        (117, 0),  # the original hurt here, outside what it drew
    ],
)
def test_a_hazard_hurts_exactly_where_it_is_drawn(row, damage):
    simulator = with_hazard(row)
    simulator.advance(600_000)
    assert simulator.events[-1].event.damage == pytest.approx(damage, abs=1e-3)


def test_a_route_is_threatened_until_it_is_moved_or_the_hazard_is_passed():
    simulator = with_hazard(100)
    assert simulator.view.vehicles[1].threatened
    simulator.submit(cmd.AddWaypoint(1, Point(70, 60)))
    assert not simulator.view.vehicles[1].threatened
    simulator.submit(cmd.DeleteWaypoint(1, Point(70, 60)))
    simulator.advance(60_000)
    assert [t.time_ms for t in of_type(simulator.events, ev.RouteCleared)] == [0, 32_500]


def test_a_vehicle_parked_in_a_hazard_keeps_taking_damage():
    simulator = with_hazard(100)
    simulator.submit(cmd.SetGoal(1, Point(70, 100)))
    simulator.advance(80_000)
    assert simulator.view.vehicles[1].damage_at(80_000) == pytest.approx(2.5 * 0.1 + 60 * 0.5 / 3)


def test_damage_disables_when_the_scenario_says_so():
    simulator = with_hazard(100, fleet={"disabling_damage": 1.25})
    simulator.advance(600_000)
    (disabled,) = of_type(simulator.events, ev.VehicleDisabled)
    assert disabled.time_ms == pytest.approx(26_000, abs=1)  # 0.25 in the rim, then 6 s of core
    vehicle = simulator.view.vehicles[1]
    assert simulator.view.position(vehicle) == pytest.approx((72, 100), abs=0.01)
    assert vehicle.damage_at(600_000) == pytest.approx(1.25, abs=1e-3)
    assert simulator.view.targets["A"].vehicle is None


def test_solved_damage_matches_sampling_among_moving_overlapping_hazards():
    changes = {"duration_s": 90, "map": {"clearance_cells": 0}, "hazards": {"count": 100}}
    simulator = started(load_scenario("duke-5", changes), seed=3)
    sampled = 0.0
    for now_ms in range(25, 90_000, 50):
        simulator.advance(now_ms)
        view = simulator.view
        for place in map(view.position, view.vehicles.values()):
            for distance in (dist(place, hazard) for hazard in view.hazards.values()):
                sampled += 0.05 * (0.5 if distance < 10 else 0.3 if distance < 15 else 0) / 3
    simulator.advance(90_000)
    assert sampled > 10
    assert simulator.events[-1].event.damage == pytest.approx(sampled, rel=0.003)


def test_one_hazard_moves_every_five_seconds_to_a_clear_place():
    simulator = started(load_scenario("mit-4"))
    simulator.advance(120_000)
    moves = [t for t in of_type(simulator.events, ev.HazardPlaced) if t.time_ms]
    assert [move.time_ms for move in moves] == list(range(5000, 120_001, 5000))
    assert len(simulator.view.hazards) == 14
    for move in moves:
        before = fold(simulator.world.scenario, simulator.events[: simulator.events.index(move)])
        view = before.view(move.time_ms)
        others = [*view.hazards.values(), *(target.place for target in view.targets.values())]
        others += map(view.position, view.vehicles.values())
        assert min(dist(move.event.place, other) for other in others) >= 40


def test_an_operators_move_does_not_reshuffle_the_world():
    untouched, steered = started(load_scenario("mit-4")), started(load_scenario("mit-4"))
    steered.submit(cmd.SetGoal(1, Point(380, 440)))
    moves = []
    for simulator in (untouched, steered):
        simulator.advance(600_000)
        moves.append([t.event for t in of_type(simulator.events, ev.HazardPlaced) if t.time_ms])
    assert [move.hazard for move in moves[0]] == [move.hazard for move in moves[1]]
    assert sum(a == b for a, b in zip(*moves, strict=True)) > len(moves[0]) / 3
