"""Probes, cues and automation in the window, through real pygame events."""

import pygame
import pytest

from app.common.errors import Refusal
from app.common.strings import Strings
from app.trial.runner import Trial
from app.ui.panels.base import Presentation
from app.ui.screens.mission import MissionScreen
from app.ui.toolkit import sounds, theme
from sim.core import events as ev
from tests.app.extensions.test_automation import AMBUSH
from tests.app.trial.test_policies import ON, policy
from tests.app.ui.driver import Mission
from tests.helpers import config_of, of_type, small

pytestmark = pytest.mark.usefixtures("blank_scenes")


def opened(*script, **more):
    return Mission(config_of(small(**AMBUSH | {"script": script}), **more))


def colour_at(mission, point):
    return tuple(mission.window.surface.get_at(mission.pixel(point)))[:3]


def test_a_rating_takes_a_key_during_a_search_or_a_click():
    with opened({"type": "rating", "every_s": 5}) as mission:
        mission.frame(1000)
        mission.from_menu(1, "engage")
        mission.key(pygame.K_3)
        mission.frame(4100)
        mission.key(pygame.K_2, pygame.KMOD_ALT)  # a tab's key
        mission.key(pygame.K_4)
        mission.frame(5000)
        mission.press("rating:1")
        assert [t.event.rating for t in of_type(mission.trial.events, ev.RatingClosed)] == [4, 1]
        assert mission.view.search and not of_type(mission.trial.events, ev.CommandRefused)


def test_the_lamp_lights_in_the_next_frame_and_its_key_works_while_typing():
    with opened({"type": "detection", "at_s": 5}) as mission:
        lamp = (489, 52)
        mission.frame(4990)
        mission.press("entry")
        assert colour_at(mission, lamp) == pytest.approx(theme.STRIP, abs=5)
        mission.frame(16)
        assert colour_at(mission, lamp) == pytest.approx(theme.LAMP, abs=5)
        mission.key(pygame.K_TAB)
        mission.frame(16)
        assert (
            colour_at(mission, lamp) == pytest.approx(theme.STRIP, abs=5)
            and mission.screen.board.entry.focused
        )
        (note,) = [n.data for n in mission.tape.notes("presented") if n.data["what"] == "light"]
        assert note["shown_ms"] == 5007


def test_sums_hide_the_mission_without_holding_its_clock():
    with opened({"type": "interruption", "at_s": 2, "lasts_s": 5}) as mission:
        mission.frame(1000)
        mission.from_menu(2, "add_waypoint")
        mission.frame(1000)
        mission.press("sum:5")  # meant for the map
        mission.frame(500)
        mission.key(pygame.K_0 + sum(mission.view.interruption.terms))
        assert colour_at(mission, mission.at(300, 400)) == theme.BACKGROUND
        mission.frame(5000)
        assert mission.trial.now_ms > 7500 and not mission.screen.map.gestures.current
        assert [t.event.correct for t in of_type(mission.trial.events, ev.SumAnswered)] == [True]
        shown = [note.data["what"] for note in mission.tape.notes("presented")]
        assert shown[-2:] == ["interruption", "return"]


def test_a_freeze_offers_the_labs_own_choices():
    entry = {"type": "freeze", "at_s": 1, "text": "Trust it?", "choices": ["Not at all", "Fully"]}
    with opened(entry) as mission:
        for _ in range(2):
            mission.frame(1000)
        for name in ("option:Fully", "next"):
            mission.press(name)
        assert mission.trial.events[-1].event.answer == "Fully"


def test_the_key_switches_automation_which_says_what_it_did_and_can_be_vetoed_in_a_search():
    named, rules = "expert level=off jobs=routes", policy({"key": "a"} | ON)
    with opened(*AMBUSH["script"], assistant=named, policy=rules) as mission:
        mission.frame(1000)
        mission.from_menu(1, "engage")
        mission.key(pygame.K_a)
        mission.frame(10_000)
        assert colour_at(mission, (670, 10)) == theme.ADVICE
        mission.key(pygame.K_x)
        assert mission.trial.events[-1].event.cause == "dismissed"
        mission.frame(36_000)
        mission.key(pygame.K_a)
        mission.frame(16)
        assert mission.view.search and mission.words_on_board()[-1] == "Automation is off."
        assert "Automation is on, and will act unless you stop it." in mission.words_on_board()
    with opened(*AMBUSH["script"], assistant="expert level=exception jobs=routes") as mission:
        mission.frame(16_000)
        assert "Automation added a waypoint for vehicle 2." in mission.words_on_board()


def test_vehicles_that_come_or_go_together_share_one_message():
    with Mission(config_of("surge"), (640, 400)) as mission:
        mission.frame(180_001)
        assert mission.words_on_board()[-1] == "Vehicles 4, 5, 6, 7, 8, 9 are now yours."
        mission.frame(180_000)
        assert sum("stood down" in words for words in mission.words_on_board()) == 1


def test_a_trial_with_tones_does_not_start_without_audio(monkeypatch):
    monkeypatch.setattr(sounds, "sounds", dict)
    config = config_of(small(script=[{"type": "detection", "every_s": 4, "stimulus": "tone"}]))
    with pytest.raises(Refusal, match="no audio device"):
        MissionScreen(Trial(config), Presentation(Strings()), 0)
