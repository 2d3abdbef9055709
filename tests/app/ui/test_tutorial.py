import re
from dataclasses import replace
from random import Random

import pygame
import pytest
from pygame import FRect

from app.analysis.verify import verify
from app.common.catalogue import bundled_scenarios
from app.common.strings import Strings
from app.store.reader import snapshot
from app.store.writer import Writer
from app.study.orders import order_for
from app.trial import modes
from app.trial.config import StudyPlace
from app.trial.tutorial import steps_for
from app.ui.demo.demo_driver import DemoDriver
from app.ui.panels.camera import VIEWPORT
from app.ui.screens.tutorial import TutorialScreen
from sim.core import commands as cmd
from sim.core.geometry import Point
from tests.app.study.studies import write_study
from tests.app.ui.driver import Mission
from tests.helpers import config_of, small

BASICS = [
    "goal_by_menu",
    "goal_by_drag",
    "add_waypoint",
    "move_waypoint",
    "add_another",
    "delete_waypoint",
    "engage",
]


def lesson_for(scenario):
    return Mission(modes.tutorial(config_of(scenario)), (1280, 720), TutorialScreen)


def rings(lesson):
    screen = lesson.screen
    foci = screen.coach.foci(
        lesson.view, screen.tutorial.guidance(), screen.map.gestures.current, screen.buttons()
    )
    return [focus.center if isinstance(focus, FRect) else focus for focus in foci]


def follow_the_coach(lesson):
    """Do what is asked once, using only what the coach says and where it points."""
    say, gesture = lesson.screen.tutorial.guidance().say, lesson.screen.map.gestures.current
    if "next" in lesson.offered():
        lesson.press("next")
    elif say.startswith("try_"):
        do_the_drill(lesson, say)
    elif say == "await":
        lesson.frame(2000)
    elif say in ("pan", "zoom", "submit") or (gesture and gesture.menu_at and rings(lesson)):
        lesson.click(rings(lesson)[0])
    elif say.startswith("mark"):
        lesson.frame(16_000)  # until the hint shows where it is
        in_view = VIEWPORT.inflate(-34, -34).collidepoint(rings(lesson)[0])
        lesson.click(rings(lesson)[0], "right" if in_view else "left")
    elif gesture and gesture.is_placing:
        x, y = lesson.view.leg_ends(lesson.view.vehicles[gesture.vehicle])[-1]
        lesson.click((rings(lesson) or [lesson.at(x + 14 + lesson.view.now_ms % 9, y + 12)])[0])
    elif say == "goal_by_drag":
        lesson.drag(*rings(lesson))
    elif say == "move_waypoint":
        x, y = rings(lesson)[0]
        lesson.drag((x, y), (x + 20, y - 50))
    else:
        lesson.click(rings(lesson)[0], "right")
    lesson.frame(400)


def do_the_drill(lesson, say):
    view = lesson.view
    if view.suggestion:
        lesson.key(pygame.K_SPACE if say == "try_consent" else pygame.K_x)
    elif view.rating:
        lesson.key(pygame.K_2)
    elif view.now_ms < view.lit_until_ms:
        lesson.key(pygame.K_TAB)
    elif view.chat:
        lesson.press("entry")
        lesson.type("1")
        lesson.key(pygame.K_RETURN)
    elif view.freeze:
        lesson.frame(500)
        lesson.press("option:0")


def finish(lesson):
    for _ in range(500):
        if lesson.screen.done:
            return
        follow_the_coach(lesson)
    pytest.fail(f"stuck at {lesson.screen.tutorial.guidance()}")


@pytest.mark.parametrize(
    ("scenario", "extra"),
    [("mit-1", []), ("mit-4", ["designate", "uuv"]), ("pickett", []), ("duke-6", ["uuv"])],
)
def test_the_whole_tutorial_can_be_done_with_the_pointer(blank_scenes, scenario, extra):
    with lesson_for(scenario) as lesson:
        finish(lesson)
        steps = list(dict.fromkeys(note.data["step"] for note in lesson.tape.notes("tutorial")))
        assert steps[5:-3] == BASICS + extra
        assert (lesson.trial.config.purpose, lesson.trial.outcome.status) == (
            "tutorial",
            "complete",
        )
        assert lesson.painter.cut_short == set()


def test_a_step_waits_hints_and_recovers_when_the_vehicle_arrives_first(blank_scenes):
    with lesson_for("mit-4") as lesson:
        lesson.frame(60_000)
        assert lesson.view.now_ms == 0  # the mission waits while the participant reads
        while lesson.screen.tutorial.step.is_only_read:
            lesson.key(pygame.K_RETURN)
        for wait_ms in (0, 14_000, 2000, 300_000):
            lesson.frame(wait_ms)
        asked = [(note.data["say"], note.data["hint"]) for note in lesson.tape.notes("tutorial")]
        assert asked[-3:] == [
            ("goal_by_menu", False),
            ("goal_by_menu", True),
            ("engage_first", False),
        ]
        finish(lesson)


@pytest.mark.parametrize("seed", range(3))
def test_a_participant_who_plays_ahead_can_still_finish(blank_scenes, seed):
    with lesson_for("mit-4") as lesson:
        for _ in range(Random(seed).randint(5, 20)):
            follow_the_coach(lesson)
        driver = DemoDriver(lesson.screen, lesson.send)
        for frame in range(1500 + 700 * seed):
            driver.tick(lesson.clock_ns)
            lesson.frame(100, draw=frame % 10 == 0)
        lesson.screen.map.gestures.cancel()
        finish(lesson)
        assert lesson.trial.outcome.status == "complete"


def test_leaving_early_aborts_a_tutorial_but_completes_practice(blank_scenes):
    with lesson_for("mit-1") as lesson:
        lesson.key(pygame.K_ESCAPE)
        lesson.press("end")
        assert lesson.trial.outcome.status == "aborted"
    with Mission(modes.practice(config_of("mit-1", participant="a"))) as practice:
        practice.frame(700_000)
        practice.key(pygame.K_ESCAPE)
        practice.press("end")
        assert (practice.trial.config.purpose, practice.trial.outcome.status) == (
            "practice",
            "complete",
        )


def test_the_tutorial_takes_one_vehicle_of_each_kind():
    odd = small(fleet={"vehicles": ["uuv", "uuv", "hale"], "places": [[300, 9]]})
    for scenario in (*bundled_scenarios(), odd):
        config = config_of(scenario)
        taught = modes.tutorial(config).scenario.fleet.vehicles
        assert sorted(taught) == sorted(set(config.scenario.fleet.vehicles))


EVERYTHING = """
[[factors]]
name = "group"
varies = "between"
levels = [
    { name = "a", assistant = "expert" },
    { name = "b", assistant = "planner level=off", policy = "overload" },
    { name = "c", policy = "risk-cues" },
]
[[steps]]
type = "tutorial"
scenario = "mit-1"
[[steps]]
type = "trial"
scenario = "surge"
settings.script = [
    { type = "rating", every_s = 60 },
    { type = "detection", every_s = 4 },
    { type = "chat", at_s = 90, ask = "waiting" },
    { type = "freeze", at_s = 99, ask = "threatened" },
    { type = "interruption", at_s = 200, lasts_s = 3 },
]
"""


def test_it_teaches_all_that_the_study_uses_and_the_same_to_every_group(
    blank_scenes, tmp_path, database
):
    study = write_study(tmp_path, EVERYTHING)
    plans = [study.plan(order_for(study.protocol, slot), "p") for slot in range(3)]
    configs = [
        plan.config(StudyPlace("s", 1, 1, {}, False), "p", None, study.files) for plan in plans
    ]
    assert len({(c.scenario, c.syllabus, c.assistant, c.policy) for c in configs}) == 1
    config = replace(configs[0], in_study=None)
    with Writer(database, config) as writer, Mission(config, (1280, 720), TutorialScreen) as lesson:
        for earlier in lesson.tape:
            writer.add(earlier)
        lesson.trial.listeners.append(writer.add)
        finish(lesson)
        steps = list(dict.fromkeys(note.data["step"] for note in lesson.tape.notes("tutorial")))
        assert steps[12:-3] == [
            "try_consent", "try_exception", "switched", "cues", "fleet_changes", "try_rating",
            "try_light", "try_chat", "before_freeze", "try_freeze", "before_interruption",
            "try_interruption",
        ]  # fmt: skip
        assert lesson.painter.cut_short == set() and not lesson.trial.faults
    with snapshot(database) as reader:
        assert verify(reader, reader.trial(1)).problems == []


@pytest.mark.parametrize(
    ("scenario", "said", "unsaid"),
    [
        ("mit-1", "does not stop a vehicle or lower your score", "out of action"),
        ("pickett", "out of action", "while you search"),
        (small(assignment="nearest"), "find their own way", "azard|do not choose well"),
    ],
)
def test_it_says_only_what_holds_in_the_scenario(scenario, said, unsaid):
    config = modes.tutorial(config_of(scenario))
    lessons = steps_for(config.scenario, config.syllabus)
    words = " ".join(Strings()(f"tutorial.{own.name}", vehicle=1, target="A") for own in lessons)
    assert said in words and not re.search(unsaid, words)


def test_a_wrong_mark_gets_another_try(blank_scenes):
    with lesson_for("mit-1") as lesson:
        while lesson.screen.tutorial.guidance().say != "mark":
            follow_the_coach(lesson)
        x, y = lesson.view.search.camera.scene.answer.place
        for command in (cmd.Mark(Point((x + 500) % 1500, y)), cmd.SubmitMark()):
            lesson.screen.submit(command)
        lesson.frame()
        assert lesson.screen.tutorial.guidance().say == "mark_again"
        finish(lesson)
        assert lesson.view.score == 1
