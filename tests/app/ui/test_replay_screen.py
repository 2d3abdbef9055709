import pygame
import pytest

from app.analysis.recording import Recording
from app.common.errors import Refusal
from app.common.strings import Strings
from app.importers.java_logs import import_logs
from app.store.reader import snapshot
from app.store.writer import Writer
from app.ui.panels.base import Presentation
from app.ui.panels.timeline import TimelinePanel
from app.ui.run_trial import play_trial
from app.ui.screens.mission import MissionScreen
from app.ui.screens.replay import ReplayScreen
from app.ui.toolkit.window import Window
from tests.app.importers.java_logs import write_log
from tests.app.ui.driver import Driver, Mission
from tests.helpers import config_of, small


def replay(window, database):
    with snapshot(database) as reader:
        driver = Driver(window, ReplayScreen(Recording(reader, 1)))
    driver.frame()
    return driver


def panel_pixels(driver, name):
    area = driver.painter.rect_px(driver.screen.ui.layout.panels[name])
    return pygame.image.tobytes(driver.window.surface.subsurface(area), "RGB")


def test_replay_draws_what_was_drawn_live_and_its_controls_work(database, blank_scenes):
    config = config_of(small(duration_s=100, hazards={"count": 5}), assistant="expert")
    with Writer(database, config) as writer, Mission(config, skip_ready=False) as live:
        for earlier in live.tape:
            writer.add(earlier)
        live.trial.listeners.append(writer.add)
        live.press("start")
        live.frame(21_000)
        live.click(live.vehicle(2))
        live.frame(4000)
        live.press("tab:all")
        live.frame(200)
        live.post(pygame.MOUSEMOTION, pos=(200, 200))
        for _ in range(6):
            live.frame(200 if _ == 0 else 0)
        seen_ms = live.view.now_ms
        seen = {
            name: panel_pixels(live, name) for name in ("map", "sidebar", "timeline", "inference")
        }
        live.frame(100_000)

    with Window((1620, 1056)) as window:
        driver = replay(window, database)
        screen, recording = driver.screen, driver.screen.recording
        while not screen.ui.images.is_ready:
            driver.frame(0)
        for key in (pygame.K_UP, pygame.K_UP):
            driver.key(key)
        driver.frame(1000)
        assert recording.now_ms == 4000
        driver.key(pygame.K_RIGHT)
        assert (recording.view.selected, screen.playing) == (2, False)
        place, has_clicked = screen.their_pointer()
        assert has_clicked and place == pytest.approx(live.at(239, 200), abs=1.5)
        driver.click(driver.screen.seek_bar.move(300, 0).center)
        assert recording.now_ms == pytest.approx(90_000, abs=200)
        screen._panels[0].can_be_hidden, screen.ui.marks_outlook = True, False  # as it was live
        screen.seek(seen_ms)
        for _ in range(6):
            driver.frame(0)
        assert {name: panel_pixels(driver, name) == seen[name] for name in seen} == dict.fromkeys(
            seen, True
        )
        screen.ui.images.close()


def test_an_imported_trial_replays_as_actions_with_live_inference(database, tmp_path):
    import_logs([write_log(tmp_path / "1.1.txt")], database.path)
    with Window((1280, 720)) as window:
        driver = replay(window, database)
        before = panel_pixels(driver, "map")
        for _ in range(3):
            driver.press("forward")
        estimate = driver.screen.recording.estimate
        assert (estimate.last_action.symbol, estimate.actions_seen) == ("hale.engage", 3)
        assert panel_pixels(driver, "map") != before and driver.painter.cut_short == set()


def test_a_fault_in_drawing_is_stored_and_play_goes_on(blank_scenes, monkeypatch):
    monkeypatch.setattr(TimelinePanel, "draw", lambda *arguments: 1 / 0)
    with Mission(config_of(small())) as mission:
        for _ in range(9):
            mission.click(mission.vehicle(1))
        assert len(mission.symbols) == 9
        assert [note.data["part"] for note in mission.tape.notes("error")] == [
            "drawing the timeline"
        ]


def test_any_other_fault_ends_the_trial_with_its_data_kept(database, blank_scenes, monkeypatch):
    monkeypatch.setattr(
        MissionScreen, "shown", lambda screen, *times: 1 / (screen.phase == "ready")
    )
    with Window((640, 400)) as window, pytest.raises(Refusal, match="a fault stopped the trial"):
        play_trial(window, config_of(small()), Presentation(Strings(), skip_ready=True), database)
    with snapshot(database) as reader:
        assert reader.trials()[0].status == "interrupted" and reader.events(1)
        assert "ZeroDivisionError" in reader.rows("notes", 1)[-1].data["traceback"]
