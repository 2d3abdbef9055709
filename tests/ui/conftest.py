import pygame
import pytest

from app.ui.imagery import studio
from tests.helpers import setup_of, small
from tests.ui.driver import Mission


@pytest.fixture
def blank_scenes(monkeypatch):
    """Painting takes a quarter of a second a scene, and most tests never look at one."""
    monkeypatch.setattr(studio, "paint_scene", lambda s: pygame.Surface((s.width, s.height), 0, 32))


@pytest.fixture
def mission(blank_scenes):
    with Mission(setup_of(small())) as opened:
        yield opened
