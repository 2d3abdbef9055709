from itertools import pairwise
from math import dist

import numpy as np
import pytest
import shapely
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

from app.scenarios.loading import load_scenario
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.geometry import Point
from tests.helpers import of_type, small, started

HEADLAND = {"shore": [[200, 0], [200, 100], [240, 130], [200, 160], [200, 450]]}


def where(simulator, number):
    return simulator.view.position(simulator.view.vehicles[number])


def refusal(simulator, command):
    before = dict(simulator.view.vehicles)
    assert not simulator.submit(command)
    assert simulator.view.vehicles == before
    return simulator.events[-1].event.reason


def test_vehicles_fly_straight_and_arrive_on_the_millisecond():
    simulator = started()
    simulator.advance(12_500)
    assert where(simulator, 1) == (45, 100)
    assert where(simulator, 2) == (247.5, 200)
    simulator.advance(100_000)
    arrivals = {t.event.vehicle: t.time_ms for t in of_type(simulator.events, ev.VehicleArrived)}
    assert arrivals == {3: 20_000, 1: 50_000, 2: 60_000}
    assert where(simulator, 1) == (120, 100)


def test_bundled_speeds_are_the_originals_real_pace():
    simulator = started(load_scenario("mit-4"))
    simulator.advance(10_000)
    assert dist(where(simulator, 1), (195, 16)) == pytest.approx(16, abs=1e-3)
    assert dist(where(simulator, 2), (321, 119)) == pytest.approx(8, abs=1e-3)


def test_a_goal_snaps_within_seven_cells_and_frees_the_old_target():
    simulator = started()
    simulator.submit(cmd.SetGoal(1, Point(107, 193)))
    assert simulator.view.vehicles[1].target == "C"
    assert simulator.view.targets["A"].vehicle is None
    simulator.submit(cmd.SetGoal(1, Point(108, 200)))
    assert simulator.view.vehicles[1].target is None
    assert simulator.world.free_targets == ["D", "F", "A", "C"]
    simulator.advance(200_000)
    assert (simulator.view.vehicles[1].status, where(simulator, 1)) == ("idle", (108, 200))


@pytest.mark.parametrize(
    ("number", "place", "reason"),
    [
        (1, (200, 200), "target_reserved"),
        (1, (150, 400), "target_grey"),
        (3, (100, 200), "target_red"),
        (2, (100, 200), "target_inland"),
        (2, (199, 300), "on_land"),
        (1, (396, 10), "off_map"),
        (9, (10, 10), "no_such_vehicle"),
    ],
)
def test_a_refused_goal_costs_nothing(number, place, reason):
    assert refusal(started(), cmd.SetGoal(number, Point(*place))) == reason


def test_a_waiting_vehicle_cannot_be_redirected():
    simulator = started()
    simulator.advance(50_000)
    assert refusal(simulator, cmd.SetGoal(1, Point(10, 10))) == "vehicle_waiting"
    assert refusal(simulator, cmd.AddWaypoint(1, Point(10, 10))) == "vehicle_waiting"


def test_waypoints_join_the_nearest_leg_and_outlive_a_change_of_goal():
    simulator = started()
    for place in ((70, 60), (110, 70), (30, 80)):
        simulator.submit(cmd.AddWaypoint(1, Point(*place)))
    simulator.submit(cmd.SetGoal(1, Point(100, 200)))
    simulator.submit(cmd.MoveWaypoint(1, Point(70, 60), Point(70, 40)))
    simulator.submit(cmd.DeleteWaypoint(1, Point(110, 70)))
    view = simulator.view
    assert view.leg_ends(view.vehicles[1]) == [(20, 100), (30, 80), (70, 40), (100, 200)]
    simulator.advance(12_000)
    assert refusal(simulator, cmd.DeleteWaypoint(1, Point(30, 80))) == "no_such_waypoint"


def test_a_draft_waypoint_is_flown_to_until_it_is_cancelled():
    simulator = started()
    simulator.submit(cmd.DraftWaypoint(1, Point(20, 50)))
    simulator.advance(5000)
    assert where(simulator, 1) == (20, 90)
    simulator.submit(cmd.CancelEdit(1, "add_waypoint"))
    assert [stop.place for stop in simulator.view.vehicles[1].route] == [(20, 90), (120, 100)]


def test_a_uuv_goes_round_a_headland():
    simulator = started(small(map=HEADLAND, fleet={"places": [[20, 100], [200, 170], [20, 300]]}))
    simulator.submit(cmd.SetGoal(2, Point(200, 50)))
    route = simulator.view.vehicles[2].route
    assert [stop.place for stop in route] == [(200, 170), (240, 130), (200, 50)]
    assert route[-1].at_ms == pytest.approx(1000 * (40 * 2**0.5 + 8000**0.5), abs=2)


wet = st.tuples(st.floats(0, 40), st.integers(0, 450))


@given(wet, wet)
def test_water_routes_are_as_short_as_a_visibility_graph_finds(one, other):
    coast = load_scenario("mit-4").map.coast
    start, end = (Point(coast.column(row) + out, row) for out, row in (one, other))
    assume(dist(start, end) > 1)
    path = [start, *coast.corners(start, end), end]
    inland = coast.land.buffer(-1e-4)
    assert not shapely.LineString(path).intersects(inland)

    nodes = [start, end, *coast.shore]
    edges = [
        [0 if shapely.LineString([a, b]).intersects(inland) else dist(a, b) + 1e-7 for b in nodes]
        for a in nodes
    ]
    shortest = shortest_path(np.array(edges), indices=0)[1]
    assert sum(dist(a, b) for a, b in pairwise(path)) == pytest.approx(shortest, abs=1e-3)


def test_the_default_coast_stays_within_a_step_of_the_originals():
    steps = {0: 240, 10: 235, 30: 230, 40: 225, 55: 220, 65: 215, 80: 210, 85: 205, 135: 210}
    steps |= {150: 215, 185: 210, 230: 215, 240: 220, 250: 225, 260: 230, 280: 235, 290: 240}
    steps |= {305: 245, 325: 250, 340: 255, 365: 260, 395: 265, 405: 270, 410: 275, 420: 280}
    steps |= {430: 285, 440: 290}
    coast = load_scenario("mit-1").map.coast
    for row in range(450):
        assert abs(coast.column(row) - steps[max(r for r in steps if r <= row)]) <= 5
