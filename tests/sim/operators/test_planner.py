from itertools import permutations, product
from math import dist, log1p
from statistics import mean

import pytest
import shapely

from app.common.catalogue import bundled_scenarios
from app.scenarios.loading import load_scenario
from app.trial.runner import run_headless
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.geometry import Point
from sim.operators.assistants.planner import PlannerAssistant
from sim.operators.expert import Expert, expert_advice
from sim.operators.planning.matching import Matching
from sim.operators.planning.routing import COMMAND_S, Navigator, Trip
from tests.helpers import config_of, of_type, small, started


def males(starts, targets, hazards=(), fleet=None, hazard_settings=None, **more):
    """Aircraft at 2 cells/s. The first is given target A, the second B, and so on."""
    return small(
        fleet={"vehicles": ["male"] * len(starts), "places": starts} | (fleet or {}),
        targets={"land": len(targets), "shore": 0, "grey": [], "land_places": targets},
        hazards={"count": len(hazards), "places": list(hazards)} | (hazard_settings or {}),
        **more,
    )


def advice_now(simulator, planner=None):
    return list((planner or PlannerAssistant()).advise(simulator.view, None))


def follow(simulator):
    """Take the planner's advice until it has no more, without letting time pass."""
    planner = PlannerAssistant()
    for _ in range(20):
        if not (ideas := advice_now(simulator, planner)):
            return
        assert all(map(simulator.submit, ideas[0].commands))
    raise AssertionError("the advice never ends")


def goals(simulator):
    return [vehicle.target for vehicle in simulator.view.vehicles.values()]


def track(simulator):
    return shapely.LineString([stop.place for stop in simulator.view.vehicles[1].route])


def played(scenario, seed=1):
    return run_headless(config_of(scenario, seed), Expert(advice=PlannerAssistant().advise))


@pytest.mark.parametrize("seed", range(8))
def test_the_joint_assignment_is_the_cheapest_of_all(seed):
    scenario = load_scenario("pickett").model_copy(update={"hazards": small().hazards})
    view = started(scenario, seed).view
    vehicles = view.vehicles.values()

    def cost_s(letters):
        return sum(
            60 * log1p(dist(view.position(vehicle), view.targets[letter].place) / 1.83 / 60)
            + COMMAND_S * (letter != vehicle.target)
            for vehicle, letter in zip(vehicles, letters, strict=True)
        )

    best = min(permutations(view.targets, len(vehicles)), key=cost_s)
    assert tuple(Matching(view, Navigator()).cheapest().values()) == best


def test_the_closest_pair_is_split_when_that_suits_the_fleet():
    # Trips of 60 and 60 cells, where the closest pair, at 50, would leave one of 170.
    simulator = started(males([[50, 100], [50, 210]], [[50, 160], [50, 270]]))
    assert next(expert_advice(simulator.view)).rule == "swap"
    assert not advice_now(simulator)


def test_crossed_vehicles_swap_in_one_piece_of_advice():
    simulator = started(males([[50, 300], [50, 100]], [[100, 100], [100, 300]]))
    assert [advice.rule for advice in advice_now(simulator)] == ["swap"]
    follow(simulator)
    assert goals(simulator) == ["B", "A"]


@pytest.mark.parametrize(("row", "goal"), [(106, "A"), (160, "B")])
def test_a_goal_changes_only_for_a_gain_that_is_worth_a_command(row, goal):
    simulator = started(males([[50, 200]], [[50, 300], [50, row]]))
    assert next(expert_advice(simulator.view)).target == "B"
    follow(simulator)
    assert goals(simulator) == [goal]


@pytest.mark.parametrize(("duration_s", "goal"), [(49, "B"), (40, "A")])
def test_near_the_end_only_arriving_in_time_counts(duration_s, goal):
    # A is 50 s away and B 47 s.
    simulator = started(males([[50, 200]], [[50, 300], [50, 106]], duration_s=duration_s))
    follow(simulator)
    assert goals(simulator) == [goal]


def test_a_target_is_left_to_the_vehicle_that_will_soon_be_beside_it():
    # Vehicle 2 is 90 cells from C and 100 from D, but vehicle 1 will be 30 from C in 5 s.
    targets = [[50, 100], [190, 440], [50, 130], [50, 320]]
    simulator = started(males([[50, 90], [50, 220]], targets))
    assert next(expert_advice(simulator.view)).target == "C"
    follow(simulator)
    assert goals(simulator) == ["A", "D"]


def test_a_target_inside_a_hazard_loses_to_a_further_one():
    simulator = started(males([[50, 200]], [[50, 260], [50, 120]], [[50, 260]]))
    follow(simulator)
    assert goals(simulator) == ["B"]


@pytest.mark.parametrize(
    "hazards", [[[100, 200]], [[100, 190], [100, 215]], [[60, 205], [140, 195], [100, 235]]]
)
def test_a_detour_is_clear_and_near_the_best_with_one_waypoint(hazards):
    start, goal = (10, 200), (190, 200)
    simulator = started(males([list(start)], [list(goal)], hazards))
    follow(simulator)
    centres = shapely.MultiPoint(hazards)
    bends = product(range(10, 190, 3), range(140, 260, 2))
    lines = shapely.linestrings([[start, bend, goal] for bend in bends])
    shortest = shapely.length(lines[shapely.distance(lines, centres) > 15]).min()
    assert track(simulator).distance(centres) > 15
    assert track(simulator).length < 1.05 * shortest


def test_a_uuv_rounds_a_headland_and_a_hazard_through_water():
    shore = [[200, 0], [200, 150], [260, 200], [200, 250], [200, 450]]
    simulator = started(
        small(
            map={"shore": shore},
            fleet={"vehicles": ["uuv"], "places": [[210, 100]]},
            targets={"land": 0, "shore": 1, "shore_places": [[200, 300]], "grey": []},
            hazards={"count": 1, "places": [[265, 200]]},
        )
    )
    follow(simulator)
    assert not track(simulator).intersects(
        shapely.Polygon([*shore, (0, 450), (0, 0)]).buffer(-0.01)
    )
    assert track(simulator).distance(shapely.Point(265, 200)) > 15


def test_damage_is_priced_from_the_time_in_rim_and_core():
    view = started(males([[10, 200]], [[190, 200]], [[100, 200]])).view
    way = Trip(view, view.vehicles[1], Point(190, 200)).unaided
    # With the margin: 6 s in the rim at 0.1 a second, and 10 s in the core at a sixth.
    assert way.harm_s == pytest.approx(30 + 30 * (0.6 + 10 / 6))
    assert (way.travel_s, way.clear_s) == pytest.approx((90, 37))


@pytest.mark.parametrize(
    ("damage_per_s", "disabling_damage", "goes_round"),
    [(0.001, 0, False), (0.1, 0, True), (0.001, 0.05, True)],
)
def test_a_long_detour_is_weighed_against_the_damage(damage_per_s, disabling_damage, goes_round):
    settings = {"radius_cells": 70, "core_radius_cells": 0, "damage_per_s": damage_per_s}
    fleet = {"disabling_damage": disabling_damage}
    simulator = started(males([[100, 110]], [[100, 290]], [[100, 200]], fleet, settings))
    follow(simulator)
    assert simulator.view.vehicles[1].threatened != goes_round


def test_a_distant_hazard_that_may_move_gets_no_waypoint_yet():
    for hazard, rules in (([50, 380], []), ([50, 60], ["detour"])):
        scenario = males([[50, 10]], [[50, 440]], [hazard], hazard_settings={"move_every_s": 5})
        assert [advice.rule for advice in advice_now(started(scenario))] == rules


def test_steering_comes_before_a_search_that_locks_the_map():
    simulator = started(males([[50, 98], [10, 300]], [[50, 100], [190, 300]], [[60, 300]]))
    simulator.advance(1000)
    assert [advice.rule for advice in advice_now(simulator)] == ["detour", "engage"]


def test_ignored_advice_stays_the_same_and_can_still_be_taken():
    starts, targets = [[10, 50], [50, 420], [50, 250]], [[190, 50], [150, 250], [150, 420]]
    simulator, planner = started(males(starts, targets, [[100, 50]])), PlannerAssistant()
    first = advice_now(simulator, planner)
    assert [advice.rule for advice in first] == ["swap", "detour"]
    for time_ms in range(500, 15_000, 500):
        simulator.advance(time_ms)
        assert advice_now(simulator, planner) == first
    assert all(simulator.submit(command) for advice in first for command in advice.commands)
    assert not advice_now(simulator, planner)


def test_a_waypoint_is_replaced_once_it_would_no_longer_clear_the_hazard():
    simulator, planner = started(males([[10, 50]], [[190, 50]], [[100, 50]])), PlannerAssistant()
    first = advice_now(simulator, planner)
    simulator.advance(34_000)  # 22 cells from the centre
    [late] = advice_now(simulator, planner)
    assert [late] != first
    assert all(map(simulator.submit, late.commands))
    follow(simulator)
    assert track(simulator).distance(shapely.Point(100, 50)) > 15


@pytest.mark.parametrize("name", bundled_scenarios())
def test_the_planner_plays_every_scenario_without_a_refusal_or_damage(name):
    trial = played(load_scenario(name).model_copy(update={"duration_s": 200}))
    assert not of_type(trial.events, ev.CommandRefused)
    assert trial.outcome.score > 0
    assert trial.outcome.damage == 0


def test_the_planner_matches_the_expert_with_a_fifth_fewer_commands():
    def means(trials):
        counts = [sum(not isinstance(c.command, cmd.Select) for c in t.commands) for t in trials]
        return mean(trial.outcome.score for trial in trials), mean(counts)

    seeds = range(12)
    expert_score, expert_commands = means(
        [run_headless(config_of("pickett", seed), Expert()) for seed in seeds]
    )
    score, commands = means([played("pickett", seed) for seed in seeds])
    assert score >= expert_score
    assert commands <= 0.8 * expert_commands


@pytest.mark.parametrize(("column", "rules"), [(190, ["swap"]), (196, [])])
def test_a_vehicle_that_is_about_to_arrive_keeps_its_target(column, rules):
    # The UUV can take only the shore target, which the aircraft is 5 s or 2 s from.
    scenario = small(
        fleet={"vehicles": ["male", "uuv"], "places": [[column, 200], [220, 200]]},
        targets={"land": 1, "shore": 1, "grey": []},
        assignment="nearest",
    )
    assert [advice.rule for advice in advice_now(started(scenario))] == rules
