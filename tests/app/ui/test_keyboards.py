"""Other keyboard layouts, input methods, mice and wheels."""

import os

import pygame
import pytest

from tests.app.ui.driver import Mission
from tests.app.ui.test_study_screens import PLACE
from tests.helpers import config_of, small

pytestmark = pytest.mark.usefixtures("blank_scenes")


def press(mission, label, scancode, mod=pygame.KMOD_LALT):
    key = ord(label) if isinstance(label, str) else label
    mission.post(pygame.KEYDOWN, key=key, scancode=scancode, mod=mod)


@pytest.mark.parametrize(
    ("label", "scancode", "mod", "vehicle"),
    [
        ("6", pygame.KSCAN_6, pygame.KMOD_RALT, 6),
        ("6", pygame.KSCAN_6, pygame.KMOD_RALT | pygame.KMOD_LCTRL, 6),
        (pygame.K_KP_7, pygame.KSCAN_KP_7, pygame.KMOD_LALT, 7),
        ("-", pygame.KSCAN_6, pygame.KMOD_LALT, 6),  # French
        (")", pygame.KSCAN_MINUS, pygame.KMOD_LALT, 11),
        ("ß", pygame.KSCAN_MINUS, pygame.KMOD_LALT, 11),  # German
        ("\xb4", pygame.KSCAN_EQUALS, pygame.KMOD_LALT, 12),
        ("-", pygame.KSCAN_SLASH, pygame.KMOD_LALT, None),
    ],
)
def test_a_vehicles_key_goes_by_position(label, scancode, mod, vehicle):
    with Mission(config_of("duke-6")) as mission:
        press(mission, label, scancode, mod)
        assert mission.view.selected == vehicle


@pytest.mark.parametrize(
    ("labels", "a_at"),
    [("\u0444\u0447\u0437", "A"), ("\u03b1\u03c7\u03c0", "A"), ("axp", "Q")],
    ids=["Russian", "Greek", "French"],
)
def test_letter_keys_work_on_other_layouts(labels, a_at):
    with Mission(config_of("pickett", assistant="expert", in_study=PLACE)) as mission:
        press(mission, "1", pygame.KSCAN_1)
        press(mission, labels[0], getattr(pygame, f"KSCAN_{a_at}"))
        assert mission.view.selected is None
        mission.frame(600)
        assert mission.view.suggestion
        press(mission, labels[1], pygame.KSCAN_X, 0)
        assert not mission.view.suggestion
        press(mission, labels[2], pygame.KSCAN_P, pygame.KMOD_LCTRL | pygame.KMOD_LSHIFT)
        assert mission.screen.is_interrupted


def test_text_is_taken_only_while_typing_and_what_is_being_composed_shows():
    with Mission(config_of(small())) as mission:
        assert not mission.screen.takes_text
        mission.press("entry")
        assert mission.screen.takes_text
        press(mission, "2", pygame.KSCAN_2, pygame.KMOD_RALT)  # an @ on some layouts
        assert mission.view.selected is None

        def picture():
            mission.frame(0)
            area = mission.painter.rect_px(mission.screen.board.rect)
            return pygame.image.tobytes(mission.window.surface.subsurface(area), "RGB")

        empty = picture()
        mission.post(pygame.TEXTEDITING, text="san", start=3, length=0)
        assert picture() != empty and mission.screen.caret_px
        mission.key(pygame.K_RETURN)  # which is the input method's
        mission.type("三")
        assert (mission.screen.board.entry.text, mission.screen.board.entry.composing) == ("三", "")
    assert (
        os.environ["SDL_IME_SHOW_UI"] == os.environ["SDL_MAC_CTRL_CLICK_EMULATE_RIGHT_CLICK"] == "1"
    )


def test_natural_scrolling_does_not_reverse_the_zoom():
    with Mission(config_of(small())) as mission:
        mission.frame(50_001)
        mission.from_menu(1, "engage")
        mission.post(pygame.MOUSEMOTION, pos=mission.pixel(mission.screen.camera.rect.center))
        before = mission.view.search.camera.level
        mission.post(pygame.MOUSEWHEEL, x=0, y=1, flipped=False)
        assert mission.view.search.camera.level == before + 1
        mission.frame(1000)
        mission.post(pygame.MOUSEWHEEL, x=0, y=-1, flipped=True)
        assert mission.view.search.camera.level == before + 2
