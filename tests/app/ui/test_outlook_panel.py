"""The outlook in the window: its two panels, and who sees its marks on the map."""

from dataclasses import replace

import numpy as np
import pygame
import pytest

from app.analysis.recording import Recording
from app.store.reader import snapshot
from app.store.writer import Writer
from app.trial.runner import run_headless
from app.ui.demo.screen import DemoScreen
from app.ui.panels.layout import MAP_AREA
from app.ui.panels.outlook import wait_text
from app.ui.screens.mission import MissionScreen
from app.ui.screens.replay import ReplayScreen
from app.ui.toolkit import theme
from app.ui.toolkit.painter import Painter
from app.ui.toolkit.window import Window
from sim.core.events import ExposureChanged
from sim.operators.expert import Expert
from sim.operators.interfaces import Decision
from tests.app.ui.driver import Driver, Mission
from tests.helpers import config_of, model, small


@pytest.fixture
def texts(monkeypatch):
    drawn, draw = [], Painter.spans

    def keeping(painter, spans, *how, **named):
        drawn.append(spans[0].text)
        draw(painter, spans, *how, **named)

    monkeypatch.setattr(Painter, "spans", keeping)
    return drawn


@pytest.mark.parametrize("lecture", [False, True])
@pytest.mark.parametrize("scenario", ["mit-1", "duke-6"])
def test_the_panel_shows_the_stored_outlook_and_all_of_it_fits(
    scenario, lecture, texts, blank_scenes
):
    with Mission(config_of(scenario), size=(1280, 720), lecture=lecture) as mission:
        mission.trial.attach_operator(Expert(20_000, 9000))
        while not ((outlook := mission.trial.estimate.outlook).waits and outlook.tally.turns > 3):
            mission.frame(5000, draw=False)
        texts.clear()
        mission.frame(0)
        assert f"Vehicle {outlook.forecast_vehicle}" in texts
        assert f"{outlook.tally.named} of {outlook.tally.turns} turns" in " ".join(texts)
        assert any(f"{wait_text(max(outlook.wait_s.values()))} s" in text for text in texts)
        assert mission.painter.cut_short == set() and not mission.trial.faults


def has_on_map(mission, colour):
    area = mission.window.surface.subsurface(mission.painter.rect_px(MAP_AREA))
    return pygame.mask.from_threshold(area, colour, (1, 1, 1, 255)).count() > 300


@pytest.mark.parametrize("kind", [DemoScreen, MissionScreen])
def test_an_audience_sees_marks_on_the_map_and_a_player_does_not(kind, blank_scenes):
    scenario = small(hazards={"count": 1, "places": [[38, 100]], "move_every_s": 0})
    with Mission(config_of(scenario), kind=kind) as mission:
        mission.frame(10)
        mission.frame(10)
        assert mission.trial.estimate.outlook.risk[1] > 0.5
        marked = [has_on_map(mission, colour) for colour in (theme.FORECAST, theme.RISK)]
        assert marked == [kind is DemoScreen] * 2
        mission.key(pygame.K_F2)
        mission.frame(10)
        assert not has_on_map(mission, theme.FORECAST)


@pytest.mark.parametrize("lecture", [False, True])
def test_a_model_without_an_outlook_keeps_the_panel_of_states(lecture, texts, blank_scenes):
    config = replace(config_of(small()), model=model("context"))
    with Mission(config, kind=DemoScreen, lecture=lecture) as mission:
        mission.frame(10)
        assert "All states" in texts and not has_on_map(mission, theme.FORECAST)
        assert not mission.trial.faults


def test_a_class_is_led_to_a_hazard_that_was_foreseen(database, texts, blank_scenes):
    scenario = small(duration_s=60, hazards={"count": 1, "places": [[38, 100]], "move_every_s": 0})
    with Writer(database, config := config_of(scenario)) as writer:
        events = run_headless(config, Idle(), writer).events
    entered_ms = next(t.time_ms for t in events if isinstance(t.event, ExposureChanged))
    with Window((1280, 720)) as window, snapshot(database) as reader:
        driver = Driver(window, ReplayScreen(Recording(reader, 1)))
        driver.key(pygame.K_F2)
        driver.key(pygame.K_f)
        assert driver.screen.recording.now_ms == max(0, entered_ms - 4000)
        driver.frame()
        driver.frame(4500)
        driver.screen.resize(window.surface.size)
        driver.frame(0)
        assert f"1: IN HAZARD, FORESEEN {round(entered_ms / 1000)} s AHEAD" in texts
        assert "Most likely to take damage" in texts and not driver.painter.cut_short
        driver.screen.ui.images.close()


class Idle:
    def act(self, view):
        return Decision()


def test_space_holds_a_demonstration_with_its_forecast_on_screen(texts, blank_scenes):
    with Mission(config_of(small()), kind=DemoScreen, lecture=True) as mission:
        mission.frame(2000)
        mission.key(pygame.K_SPACE)
        mission.frame(0)
        held_ms = mission.trial.now_ms
        mission.frame(5000)
        assert mission.trial.now_ms == held_ms and "PAUSED. Space goes on." in texts
        assert has_on_map(mission, theme.FORECAST)
        mission.key(pygame.K_SPACE)
        mission.frame(0)
        mission.frame(1000)
        assert mission.trial.now_ms == held_ms + 1000
        mission.key(pygame.K_ESCAPE)
        mission.frame(0)
        assert "not being recorded" in " ".join(texts)


def test_every_pixel_that_a_frame_changes_is_sent_to_the_display():
    with Mission(config_of("mit-4"), kind=DemoScreen, size=(811, 503)) as mission:
        mission.frame(0)
        partial_searches = 0
        for _ in range(250):
            before = pygame.surfarray.array2d(mission.window.surface)
            mission.frame(150)
            changed = before != pygame.surfarray.array2d(mission.window.surface)
            if (sent := mission.screen.changed_px) is not None:
                for area in sent:
                    changed[max(0, area.left) : area.right, max(0, area.top) : area.bottom] = False
                assert not np.any(changed)
                partial_searches += bool(mission.view.search)
        assert partial_searches > 10
