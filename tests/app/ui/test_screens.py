from dataclasses import replace
from itertools import combinations

import numpy as np
import pygame
import pytest
from pygame import FRect

from app.models.operator_model import OperatorModel
from app.trial.records import RawInput
from app.ui.imagery.cache import paint_scene
from app.ui.imagery.props import PAINTS
from app.ui.imagery.terrain import paint_terrain
from app.ui.toolkit.painter import Painter
from app.ui.toolkit.window import Window
from hmm.alphabet import SYMBOLS
from hmm.learn.baum_welch import random_start
from hmm.naming import name_states
from sim.core.geometry import Point
from sim.core.scenario import SearchSettings
from sim.core.scene import lay_out
from sim.core.scene_kinds import GROUPS
from tests.app.ui.driver import Mission
from tests.helpers import config_of, model, small

SIZES = [(1280, 720), (1024, 768), (1280, 1024), (1920, 1080), (3440, 1440), (3840, 2160)]


@pytest.mark.parametrize("inference", [True, False])
@pytest.mark.parametrize("size", SIZES)
def test_twelve_vehicles_fit_every_screen_and_clicks_land(blank_scenes, size, inference):
    with Mission(
        config_of("duke-6", assistant="expert"), size, show_inference=inference
    ) as mission:
        mission.frame(600)
        layout = mission.tape.notes("layout")[-1].data
        assert layout["window"] == list(size) and ("inference" in layout) == inference
        panels = [pygame.Rect(layout[name]) for name in mission.screen.ui.layout.panels]
        assert all(mission.window.surface.get_rect().contains(panel) for panel in panels)
        assert not any(a.colliderect(b) for a, b in combinations(panels, 2))

        area = pygame.Rect(layout["map_area"])
        last = area.right - 1, area.bottom - 1
        for pos in (area.topleft, last, (area.right, last[1]), (size[0] - 1, size[1] - 1)):
            mission.post(pygame.MOUSEBUTTONDOWN, pos=pos, button=2)
        cells = [(given.cell_x, given.cell_y) for given in mission.tape.of(RawInput)]
        # A pixel of a small window covers most of a cell, so its middle may round up.
        assert max(cells[0]) <= 1 and cells[1:] == [(395, 450), (None, None), (None, None)]

        tab = next(button for button in mission.screen.buttons() if button.name == "tab:12")
        drawn = mission.painter.rect_px(tab.rect)
        for x, selected in ((drawn.left - 1, 11), (drawn.left, 12), (drawn.right - 1, 12)):
            mission.post(pygame.MOUSEBUTTONDOWN, pos=(x, drawn.bottom - 1), button=1)
            assert mission.view.selected == selected
        mission.frame(600_000)
        assert mission.painter.cut_short == set()


@pytest.mark.parametrize("count", range(1, 13))
def test_the_sidebar_fits_any_fleet(blank_scenes, count):
    scenario = small(fleet={"vehicles": ["male"] * count}, targets={"grey": []})
    with Mission(config_of(scenario), (1280, 720)) as mission:
        sidebar = mission.screen.sidebar
        areas = [mission.painter.rect_px(button.rect) for button in sidebar.buttons(mission.view)]
        assert len(areas) == 2 * count + 1
        assert all(mission.painter.rect_px(sidebar.rect).contains(area) for area in areas)
        assert not any(a.colliderect(b) for a, b in combinations(areas, 2))
        assert mission.painter.cut_short == set()


@pytest.mark.parametrize("states", [1, 15, 30])
def test_the_inference_panel_fits_any_model(blank_scenes, states):
    hmm = random_start(states, len(SYMBOLS), 0, 0)
    model = OperatorModel("m", hmm, name_states(hmm, SYMBOLS), {})
    with Mission(replace(config_of(small()), model=model), (1280, 720)) as mission:
        mission.click(mission.vehicle(1))
        panel = mission.screen.panels[-1]
        assert panel._top < panel.rect.bottom - 28  # above the footer


def test_text_without_spaces_wraps():
    with Window((640, 400)):
        painter = Painter((640, 400), (640, 400))
        lines = painter.wrap("任务开始了。" * 10, 100, 14)
        assert "".join(lines) == "任务开始了。" * 10 and not any(line[0] == "。" for line in lines)
        assert max(painter.text_width(line, 14) for line in lines) <= 100


def test_text_that_cannot_fit_is_cut_short_within_its_place():
    with Window((640, 400)) as window:
        painter = Painter((640, 400), (640, 400))
        painter.surface = window.surface
        painter.surface.fill("white")
        painter.text("Donaudampfschifffahrtsgesellschaft", FRect(100, 100, 60, 20))
        inked = np.flatnonzero(pygame.surfarray.array_red(window.surface).min(axis=1) < 255)
        assert 100 <= inked.min() < inked.max() < 160 and len(painter.cut_short) == 1


@pytest.mark.parametrize("name", ["context", "hsmm"])
def test_the_lecture_panel_is_wider_and_leaves_the_map_working(blank_scenes, name):
    with Mission(
        replace(config_of(small()), model=model(name)), (1024, 768), lecture=True
    ) as mission:
        mission.click(mission.vehicle(1))
        mission.frame(2000)
        assert mission.screen.ui.layout.panels["inference"].width > 600
        assert mission.symbols == ["male.select_map"] and not mission.trial.faults


def test_terrain_follows_the_scenarios_coast_and_stays_muted():
    coast = small(map={"shore": [[200, 0], [200, 210], [330, 450]]}).map.coast
    pixels = pygame.surfarray.array3d(paint_terrain(coast, 1, 1.5)).astype(int)
    looks_wet = pixels[..., 2] > pixels[..., 0] + 5
    cells = [Point(x, y) for x in range(5, 395, 10) for y in range(5, 450, 10)]
    clear = [cell for cell in cells if abs(cell.x - coast.column(cell.y)) > 8]
    agree = [looks_wet[int(c.x * 1.5), int(c.y * 1.5)] == coast.is_water(c) for c in clear]
    assert np.mean(agree) > 0.98 and np.percentile(pixels, 97) < 150


@pytest.mark.parametrize("setting", GROUPS)
def test_each_object_is_painted_in_its_colour_where_the_log_says(setting):

    for seed in range(3):
        scene = lay_out(SearchSettings(), seed, setting, 0)
        pixels = pygame.surfarray.array3d(paint_scene(scene)).astype(int)
        for item in scene.objects:
            x, y = map(int, item.place)
            patch = pixels[x - 30 : x + 30, y - 30 : y + 30]
            assert (np.abs(patch - PAINTS[item.colour]).max(axis=2) < 40).sum() > 120, item
