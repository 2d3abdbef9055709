"""The outlook in the window: its two panels, and who sees its marks on the map."""

from dataclasses import replace

import pygame
import pytest

from app.ui.demo.screen import DemoScreen
from app.ui.panels.layout import MAP_AREA
from app.ui.screens.mission import MissionScreen
from app.ui.toolkit import theme
from app.ui.toolkit.painter import Painter
from sim.operators.expert import Expert
from tests.app.ui.driver import Mission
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
        assert f"{outlook.tally.named} times in {outlook.tally.turns};" in " ".join(texts)
        assert any(f"{round(max(outlook.wait_s.values()))} s" in text for text in texts)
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
