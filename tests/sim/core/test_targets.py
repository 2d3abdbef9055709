import pytest

from app.scenarios.loading import load_scenario
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.geometry import Point
from tests.helpers import of_type, small, started


def searching(scenario=None):
    simulator = started(scenario)
    simulator.advance(51_000)
    simulator.submit(cmd.Engage(1))
    return simulator


def answer(simulator, off_x=0, off_y=0):
    scene = simulator.view.search.camera.scene
    x, y = scene.answer.place
    simulator.submit(cmd.Mark(Point(x + off_x, y + off_y)))
    simulator.submit(cmd.SubmitMark())


@pytest.mark.parametrize(
    ("name", "first_targets", "grey"),
    [
        ("mit-1", "ABCDE", ""),
        ("mit-2", "AEBFC", ""),
        ("mit-3", "ABCDE", "BDG"),
        ("mit-4", "AEBCF", "BG"),
        ("duke-4", "AIBCJ", "BDFL"),
        ("duke-6", "AIBCJDEKFGHL", ""),
    ],
)
def test_openings_match_the_java_programs(name, first_targets, grey):
    view = started(load_scenario(name)).view
    assert "".join(vehicle.target for vehicle in view.vehicles.values()) == first_targets
    assert "".join(letter for letter, target in view.targets.items() if target.grey) == grey


def test_designation_turns_the_target_red_and_moves_the_hale_on():
    simulator = started()
    assert not simulator.submit(cmd.Engage(3))
    simulator.advance(20_000)
    simulator.submit(cmd.Engage(3))
    view = simulator.view
    assert (view.targets["B"].grey, view.targets["B"].vehicle) == (False, None)
    assert (view.vehicles[3].target, view.score, view.search) == ("D", 0, None)
    assert simulator.world.free_targets == ["C", "F", "B"]


def test_designating_the_last_grey_target_leaves_the_hale_idle():
    simulator = started(small(targets={"grey": [2]}))
    simulator.advance(20_000)
    assert simulator.submit(cmd.Engage(3))
    assert len(of_type(simulator.events, ev.TargetDesignated)) == 1
    assert simulator.view.vehicles[3].status == "idle"


def test_a_hale_is_assigned_only_while_a_red_target_is_free():
    scenario = small(targets={"land": 2, "shore": 1, "grey": [2]})
    assert [v.target for v in started(scenario).view.vehicles.values()] == ["A", "C", None]


@pytest.mark.parametrize(("off", "score"), [((75, -75), 1), ((76, 0), 0), ((0, -76), 0)])
def test_an_answer_is_scored_against_the_objects_true_place(off, score):
    simulator = searching()
    answer(simulator, *off)
    view = simulator.view
    assert (view.score, view.search, view.targets["A"].finished) == (score, None, True)
    assert view.vehicles[1].target == "C"


def test_the_map_is_locked_during_a_search_while_the_mission_runs_on():
    simulator = searching()
    for command in (cmd.Engage(1), cmd.Engage(3), cmd.Select(2, "tab"), cmd.SubmitMark()):
        assert not simulator.submit(command)
    reasons = [t.event.reason for t in of_type(simulator.events, ev.CommandRefused)]
    assert reasons == ["map_locked"] * 3 + ["no_mark"]
    simulator.advance(61_000)
    assert simulator.view.vehicles[2].status == "waiting"


def test_the_camera_glides_zooms_and_stops_inside_the_picture():
    simulator = searching()
    simulator.submit(cmd.Pan(Point(829, 0)))
    simulator.advance(52_000)
    assert simulator.view.search.camera.centre(52_000) == pytest.approx((829, 583), abs=0.1)
    assert simulator.view.search.camera.centre(60_000) == (829, 742 / 2 + 25)
    assert not simulator.submit(cmd.Zoom(-1))
    assert simulator.submit(cmd.Zoom(1))
    assert not simulator.submit(cmd.Zoom(1))
    camera = simulator.view.search.camera
    assert [camera.visible_height(52_000 + ms) for ms in (0, 250, 500)] == [742, 692.5, 643]
    shake = [camera.shaken_centre(ms).x - 829 for ms in range(60_000, 70_000, 50)]
    assert 3 < max(map(abs, shake)) < 13


def test_the_sweep_replaces_every_finished_target_in_kind():
    simulator = started()
    simulator.advance(61_000)
    for number in (1, 2):
        simulator.submit(cmd.Engage(number))
        answer(simulator)
    simulator.advance(65_000)
    created = [t for t in of_type(simulator.events, ev.TargetCreated) if t.time_ms]
    assert [(t.time_ms, t.event.target, t.event.on_shore, t.event.grey) for t in created] == [
        (65_000, "A", False, False),
        (65_000, "E", True, True),  # the eighth created is the second of its cycle
    ]
    assert created[0].event.place.x <= 200 == created[1].event.place.x


def test_instant_engagement_scores_and_replaces_at_once():
    simulator = searching(small(engagement="instant", targets={"replace_every_s": 0}))
    assert (simulator.view.score, simulator.view.search) == (1, None)
    assert not any(target.finished for target in simulator.view.targets.values())


def test_assignment_can_be_nearest_or_random():
    changes = {"fleet": {"places": [[100, 220], [260, 60], [140, 420]]}}
    nearest = started(small(assignment="nearest", **changes)).view
    assert [vehicle.target for vehicle in nearest.vehicles.values()] == ["C", "F", "D"]
    drawn = {
        started(small(assignment="random"), seed).view.vehicles[1].target for seed in range(40)
    }
    assert drawn == {"A", "C", "E", "F"}


def test_nothing_can_be_done_after_time_out():
    simulator = started(small(duration_s=10))
    simulator.advance(99_000)
    assert simulator.events[-1] == (10_000, "system", ev.MissionEnded("complete", 0, 0), False)
    assert not simulator.submit(cmd.SetGoal(1, Point(5, 5)))
