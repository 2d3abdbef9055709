import pytest
from pydantic import ValidationError

from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.geometry import Point
from sim.core.scenario import Scenario
from sim.core.world import fold
from tests.helpers import of_type, small, started

MALES = {"vehicles": ["male"] * 3, "places": [[20, 100], [20, 200], [20, 300]]}
PLAIN = {"fleet": MALES, "targets": {"grey": []}}


def phased(*phases, **changes):
    named = [{"name": f"p{number}"} | phase for number, phase in enumerate(phases)]
    return small(**PLAIN | changes, phases=named)


def times(simulator, kind):
    return [(t.time_ms, t.event.vehicle) for t in simulator.events if type(t.event) is kind]


def test_vehicles_join_with_a_target_and_leave_theirs_behind():
    simulator = started(
        phased({"from_s": 0, "vehicles": 1}, {"from_s": 10}, {"from_s": 20, "vehicles": 2})
    )
    assert [v.stands_by for v in simulator.view.vehicles.values()] == [False, True, True]
    assert not simulator.submit(cmd.SetGoal(2, Point(50, 50)))
    simulator.advance(15_000)
    assert all(v.status == "travelling" and v.target for v in simulator.view.vehicles.values())
    simulator.advance(30_000)
    assert times(simulator, ev.VehicleReturned) == [(10_000, 2), (10_000, 3)]
    assert times(simulator, ev.VehicleLeft) == [(0, 2), (0, 3), (20_000, 3)]
    assert {t.vehicle for t in simulator.view.targets.values()} == {1, 2, None}
    assert fold(simulator.world.scenario, simulator.events) == simulator.world


def test_a_vehicle_in_a_search_leaves_only_after_the_answer():
    simulator = started(small(**PLAIN))
    simulator.advance(200_000)
    simulator.submit(cmd.Engage(3))
    simulator.submit(cmd.SetFleetSize(1), "policy")
    simulator.advance(205_000)
    for command in (cmd.Mark(Point(5, 5)), cmd.SubmitMark()):
        simulator.submit(command)
    assert times(simulator, ev.VehicleLeft) == [(200_000, 2), (205_000, 3)]
    simulator.submit(cmd.SetFleetSize(None), "policy")
    assert times(simulator, ev.VehicleReturned) == [(205_000, 2), (205_000, 3)]


def test_targets_hazard_pace_and_search_follow_the_phase():
    busy = {
        "targets": {"land": 9},
        "hazards": {"move_every_s": 2},
        "search": {"distractors": 0, "other_objects": 3},
    }
    calm = {"from_s": 120, "targets": {"land": 1, "shore": 0}}
    scenario = phased(
        {"from_s": 0}, {"from_s": 100} | busy, calm, hazards={"count": 1, "move_every_s": 25}
    )
    simulator = started(scenario)
    simulator.advance(110_000)
    assert len(simulator.view.targets) == 11
    simulator.submit(cmd.Engage(1))
    assert len(simulator.view.search.camera.scene.objects) == 4
    for command in (cmd.Mark(Point(5, 5)), cmd.SubmitMark()):
        simulator.submit(command)
    simulator.advance(160_000)
    moves_s = [t.time_ms // 1000 for t in of_type(simulator.events, ev.HazardPlaced)]
    assert moves_s == [0, 25, 50, 75, *range(100, 120, 2), 125, 150]
    assert all(target.vehicle for target in simulator.view.targets.values())  # those in use stay
    assert len(simulator.view.targets) == 3


def test_a_failure_can_end_but_brings_back_no_vehicle_that_the_phase_has_sent_away():
    script = [{"type": "failure", "at_s": 5, "vehicle": n, "lasts_s": 10} for n in (1, 3)]
    simulator = started(
        phased({"from_s": 0}, {"from_s": 8, "vehicles": 2}, {"from_s": 30}, script=script)
    )
    simulator.advance(40_000)
    assert times(simulator, ev.VehicleDisabled) == [(5000, 1), (5000, 3)]
    assert times(simulator, ev.VehicleReturned) == [(15_000, 1), (30_000, 3)]


def test_a_failure_that_the_first_release_stored_never_ends():
    stored = small(script=[{"type": "failure", "at_s": 5, "lasts_s": 30}]).model_dump()
    assert Scenario.model_validate(stored).script[0].lasts_s == 30
    del stored["script"][0]["every_s"]
    assert Scenario.model_validate(stored).script[0].lasts_s is None


@pytest.mark.parametrize(
    ("phases", "message"),
    [
        ([{"from_s": 5}], "item 1: from_s must be 0"),
        ([{"from_s": 0}, {"from_s": 0}], "item 2: from_s must be 0 in the first phase, and later"),
        ([{"from_s": 0}, {"from_s": 600}], "before the end"),
        ([{"from_s": 0, "vehicles": 4}], "the fleet has only 3"),
        ([{"from_s": 0, "targets": {"land": 25}}], "over 26"),
    ],
)
def test_phases_that_could_not_work_are_refused(phases, message):
    with pytest.raises(ValidationError, match=message):
        phased(*phases)
