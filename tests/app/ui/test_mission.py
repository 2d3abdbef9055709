from random import Random
from types import SimpleNamespace

import pygame
import pytest

from app.models.estimates import Estimate
from app.trial.records import PointerMove, RawInput
from app.ui.demo.demo_driver import DemoDriver
from app.ui.demo.screen import DemoScreen
from app.ui.imagery import cache
from app.ui.panels.camera import VIEWPORT
from app.ui.toolkit import sounds
from sim.core import events as ev
from tests.app.ui.driver import Mission
from tests.helpers import config_of, of_type, small


def area(mission, name):
    rect = mission.painter.rect_px(mission.screen.ui.layout.panels[name])
    return pygame.image.tobytes(mission.window.surface.subsurface(rect), "RGB")


def test_the_clock_waits_for_start_and_the_end_screen_locks_the_map(blank_scenes):
    with Mission(config_of(small(duration_s=5)), skip_ready=False) as mission:
        mission.click(mission.vehicle(1))
        mission.frame(9000)
        assert (mission.screen.phase, mission.view.now_ms) == ("ready", 0)
        mission.press("start")
        mission.frame(6000)
        mission.click(mission.vehicle(1))
        assert (mission.trial.outcome.status, mission.symbols) == ("complete", [])
        mission.press("close")
        assert mission.screen.done
        presses = [given.phase for given in mission.tape.of(RawInput) if given.kind == "mouse_down"]
        assert presses == ["ready", "ready", "end", "end"]
        assert len(mission.tape.notes("frames")) == 1


@pytest.mark.parametrize("how", ["escape", "close"])
def test_leaving_asks_first_and_marks_the_trial_aborted(mission, how):
    for answer in ("stay", "end"):
        assert mission.trial.running and not mission.screen.done
        mission.key(pygame.K_ESCAPE) if how == "escape" else mission.post(pygame.QUIT)
        mission.press(answer)
    assert mission.screen.done and mission.trial.outcome.status == "aborted"


@pytest.mark.parametrize("size", [(1280, 720), (3840, 2160)])
def test_a_mark_lands_on_the_picture_pixel_that_is_under_the_pointer(monkeypatch, size):
    def dotted(scene):
        picture = pygame.Surface((scene.width, scene.height), 0, 32)
        pygame.draw.circle(picture, "magenta", (1000, 700), 12)
        return picture

    monkeypatch.setattr(cache, "paint_scene", dotted)
    with Mission(config_of(small()), size) as mission:
        mission.frame(50_000)
        mission.press("engage:1")
        mission.click(VIEWPORT.move(60, -40).center)
        mission.post(pygame.MOUSEWHEEL, x=0, y=1)
        mission.frame(330)  # in mid-pan and mid-zoom, and shaking
        dot = pygame.mask.from_threshold(mission.window.surface, "magenta", (40, 40, 40))
        mission.post(pygame.MOUSEBUTTONDOWN, pos=dot.centroid(), button=3)
        assert mission.view.search.mark == pytest.approx((1000, 700), abs=4)
        assert mission.view.search.camera.level == 1


def test_the_visual_task_locks_the_rest_and_has_no_way_out_but_an_answer(mission):
    mission.frame(50_000)
    mission.from_menu(1, "engage")
    mission.frame()
    assert mission.screen.camera.shows_picture(mission.view)  # it was ready before Engage
    assert mission.words_on_board()[-1].startswith("[1] Find the")
    mission.click(mission.vehicle(3))
    assert mission.offered("tab") == mission.offered("engage") == []
    for dismiss in (
        lambda: mission.press("cancel"),
        lambda: mission.key(pygame.K_ESCAPE),
        lambda: mission.click(VIEWPORT.move(-90, 90).center),
    ):
        mission.click(VIEWPORT.center, "right")
        dismiss()
        assert mission.view.search.mark is None and "submit" not in mission.offered()
    mission.click(VIEWPORT.center, "right")
    mission.press("submit")
    assert mission.view.search is None
    assert mission.symbols == ["male.select_map", "male.engage"]
    (prompt,) = [n.data for n in mission.tape.notes("presented") if n.data["what"] == "prompt"]
    shown = mission.trial.events[prompt["event"]]
    assert isinstance(shown.event, ev.SceneShown) and 0 <= prompt["shown_ms"] - shown.time_ms < 17


def test_typing_goes_to_the_board_and_not_to_the_missions_keys(blank_scenes):
    hazards = {"count": 1, "places": [[70, 100]]}
    with Mission(config_of(small(hazards=hazards), assistant="expert")) as mission:
        mission.frame(600)
        mission.press("entry")
        mission.key(pygame.K_SPACE)
        mission.type("né 了!")
        mission.key(pygame.K_BACKSPACE)
        mission.key(pygame.K_RETURN)
        assert mission.words_on_board()[-1] == "You: né 了"
        assert mission.view.suggestion and mission.symbols == []


def test_the_panel_changes_in_the_frame_of_the_action_and_hiding_it_moves_nothing(mission):
    before = area(mission, "inference")
    mission.post(pygame.MOUSEBUTTONDOWN, pos=mission.pixel(mission.vehicle(2)), button=1)
    mission.frame(0)
    assert area(mission, "inference") != before
    assert mission.trial.estimate.last_action.symbol == "uuv.select_map"
    the_map = area(mission, "map")
    mission.key(pygame.K_F2)
    mission.frame(0)
    assert len(set(area(mission, "inference"))) == 1 and area(mission, "map") == the_map
    mission.click(mission.vehicle(1))
    assert [estimate.cause for estimate in mission.tape.of(Estimate)] == [
        "start",
        "action",
        "action",
    ]


@pytest.mark.slow
def test_drawing_only_what_changed_shows_the_same_as_drawing_everything(blank_scenes):
    config = config_of("mit-4", assistant="expert")
    with Mission(config, (810, 490)) as mission:
        driver = DemoDriver(mission.screen, mission.send)
        for step in range(1200):
            driver.tick(mission.clock_ns)
            mission.frame(70)
            if step % 7 == 0:
                for _ in range(6):  # every panel has had its turn
                    mission.frame(0)
                sparing = pygame.surfarray.array3d(mission.window.surface).astype(int)
                mission.screen.resize(mission.window.surface.size)
                mission.frame(0)
                # A line that is drawn in two halves is smoothed a shade differently.
                assert abs(pygame.surfarray.array3d(mission.window.surface) - sparing).max() <= 2
        assert mission.view.score


def test_pointer_motion_is_logged_at_no_more_than_60_hz(mission):
    for step in range(1000):
        mission.post(pygame.MOUSEMOTION, pos=(step, 5))
        mission.frame(1, draw=False)
        mission.screen.shown(0, mission.clock_ns)
    assert 58 <= len(mission.tape.of(PointerMove)) <= 61


def test_stalls_and_focus_losses_are_logged(mission):
    mission.frame(120)
    mission.post(pygame.WINDOWFOCUSLOST)
    assert [note.data for note in mission.tape.notes("stall")] == [{"length_ms": 120}]
    assert [note.time_ms for note in mission.tape.notes("focus_lost")] == [120]


def test_the_mission_pauses_while_its_data_cannot_be_saved(blank_scenes):
    saver = SimpleNamespace(trouble=None, save_elsewhere=lambda: setattr(saver, "trouble", None))
    with Mission(config_of(small()), saver=saver) as mission:
        saver.trouble = "the disk is full"
        mission.frame(1000)
        mission.frame(60_000)
        assert mission.screen.is_interrupted and mission.view.now_ms == 1000
        mission.press("save_elsewhere")
        mission.frame(499)  # the click took the other millisecond
        assert not mission.screen.is_interrupted and mission.view.now_ms == 1500


def test_sounds_differ_and_no_audio_device_is_no_error(monkeypatch):
    heard = [
        sounds.sound_for(e)
        for e in (
            ev.VehicleArrived(1, "A"),
            ev.VehicleArrived(1, None),
            ev.SearchAnswered(1, False),
        )
    ]
    assert heard == ["arrival", None, "wrong"]
    assert len({sound.get_raw() for sound in sounds.sounds().values()}) == 6
    pygame.mixer.quit()
    sounds.sounds.cache_clear()
    monkeypatch.setenv("SDL_AUDIODRIVER", "none such")
    assert sounds.sounds() == {}
    sounds.sounds.cache_clear()


@pytest.mark.parametrize("scenario", ["mit-4", "duke-6"])
def test_the_demo_scores_by_gestures_at_a_persons_pace(blank_scenes, scenario):
    with Mission(config_of(scenario, operator="expert (paced)"), (640, 400), DemoScreen) as demo:
        demo.click(demo.vehicle(1))
        assert demo.symbols == []  # an onlooker's click does nothing
        while demo.trial.running:
            demo.frame(80, draw=bool(demo.view.search) and demo.view.now_ms % 400 < 80)
        answers = [timed.event.correct for timed in of_type(demo.trial.events, ev.SearchAnswered)]
        assert len(answers) > 8 and all(answers)
        assert 60 < len(demo.symbols) < 300


@pytest.mark.parametrize(
    ("assistant", "duration_s"),
    [
        ("expert level=exception veto_s=1 false_advice=0.3", 900),
        pytest.param("expert", 3600, marks=pytest.mark.slow),
        pytest.param("planner level=exception veto_s=2 misses=0.5", 3600, marks=pytest.mark.slow),
    ],
)
def test_random_input_never_crashes_the_window_or_goes_unlogged(
    blank_scenes, assistant, duration_s
):
    fast = {"aircraft_cells_per_s": 2, "uuv_cells_per_s": 1, "disabling_damage": 12}
    config = config_of(
        small(duration_s=duration_s, fleet=fast, hazards={"count": 14, "move_every_s": 2}),
        assistant=assistant,
    )
    random, sent = Random(1), 0
    keys = [pygame.K_SPACE, pygame.K_x, pygame.K_F2, pygame.K_ESCAPE, pygame.K_2, pygame.K_n, 0]
    with Mission(config, (800, 500)) as mission:
        while mission.trial.running:
            view = mission.view
            spots = [mission.at(*s.place) for v in view.vehicles.values() for s in v.route[1:]]
            spots += [mission.vehicle(number) for number in view.vehicles]
            spots += [b.rect.center for b in mission.screen.buttons() if b.name != "end"]
            spots += [(random.uniform(0, 1620), random.uniform(0, 980)), VIEWPORT.center] * 4
            spots += [b.rect.center for b in mission.screen.map.buttons(view)] * 15
            spots += [mission.at(*p) for v in view.vehicles.values() for p in view.waypoints(v)] * 9
            spots += [b.rect.center for b in mission.screen.camera.buttons(view)[2:]] * 9
            spots += [mission.at(random.uniform(0, 395), random.uniform(0, 450)) for _ in range(9)]
            pos, roll = mission.pixel(random.choice(spots)), random.random()
            if roll < 0.08:
                mission.post(
                    pygame.KEYDOWN,
                    key=random.choice(keys),
                    mod=random.choice([0, pygame.KMOD_LALT]),
                )
            elif roll < 0.12:
                mission.post(pygame.MOUSEWHEEL, x=0, y=random.choice([-1, 1]))
            else:
                kind = random.choice([pygame.MOUSEBUTTONDOWN] * 2 + [pygame.MOUSEBUTTONUP])
                mission.post(kind, pos=pos, button=random.choice([1, 1, 3, 2]))
            sent += 1
            if random.random() < 0.002:
                mission.resize((random.randint(640, 1100), random.randint(400, 700)))
            if mission.screen.is_interrupted and mission.trial.running:
                mission.post(pygame.KEYDOWN, key=pygame.K_n, mod=0)
                sent += 1
            mission.frame(random.uniform(0, 600), draw=sent % 10 == 0)
        assert len(mission.tape.of(RawInput)) == sent
        assert not mission.trial.faults
        assert {"goal", "engage"} <= {symbol.split(".")[1] for symbol in mission.symbols}
