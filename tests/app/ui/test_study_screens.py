import pygame
import pytest

from app.common.strings import Strings
from app.study.questionnaire import Questionnaire, load_questionnaire
from app.trial.config import StudyPlace
from app.ui.screens.form import FormScreen
from app.ui.screens.pages import BODY, BreakScreen, TextScreen
from app.ui.toolkit.window import Window
from sim.core import events as ev
from tests.app.ui.driver import Driver, Mission
from tests.helpers import config_of, of_type, small

PLACE = StudyPlace("s", 1, 1, {"advice": "on"}, False)
EXPERIMENTER = pygame.K_p, pygame.KMOD_LCTRL | pygame.KMOD_LSHIFT
MIXED = Questionnaire(
    name="mixed",
    items=[
        {"id": "a", "type": "likert", "text": "?", "points": 7, "low": "no", "high": "yes"},
        {"id": "b", "type": "number", "text": "?", "min": 18, "max": 99},
        {"id": "c", "type": "text", "text": "?", "optional": True},
        {"id": "d", "type": "choice", "text": "?", "options": list("uvwxyz")},
    ],
)


@pytest.fixture
def window():
    with Window((1280, 720)) as opened:
        yield opened


def shown(window, screen):
    driver = Driver(window, screen)
    driver.frame()
    driver.frame(1000)
    return driver


def form(window, questionnaire):
    pages = []
    screen = FormScreen(
        Strings(), questionnaire, list(questionnaire.items), lambda *page: pages.append(page)
    )
    return shown(window, screen), pages


def test_an_untouched_tlx_cannot_be_sent_and_sliders_move_in_fives(window):
    driver, pages = form(window, load_questionnaire("nasa-tlx-raw"))
    controls = driver.screen.controls
    assert len(controls) == 6 and all(control.answer is None for control in controls)
    for control, share in zip(controls, (0, 0.26, 0.5, 0.74, 1.005, 0.1), strict=True):
        assert "next" not in driver.offered()
        track = control.track
        driver.click((track.left + track.width * share, track.centery))
        driver.frame(2000)
    driver.press("next")
    ((answers, page_ms),) = pages
    assert [answer.number for answer in answers.values()] == [0, 25, 50, 75, 100, 10]
    assert [round(a.response_ms, -2) for a in answers.values()] == list(range(1000, 11_001, 2000))
    assert round(page_ms, -2) == 13_000 and driver.screen.done


def test_each_page_is_stored_as_it_is_answered(window):
    driver, pages = form(window, MIXED)
    driver.press("a:3")
    driver.press("a:6")
    driver.click(driver.screen.controls[1].area.move_to(width=200).center)
    driver.type("7")
    assert "next" not in driver.offered()
    driver.type("0")
    driver.press("next")
    assert {item: answer[:2] for item, answer in pages[0][0].items()} == {
        "a": (6, None),
        "b": (70, None),
        "c": (None, None),
    }
    driver.press("d:2")  # too soon: the second half of a double click
    assert not driver.screen.controls[0].answer
    driver.frame(1000)
    driver.press("d:2")
    driver.press("next")
    assert pages[1][0]["d"][:2] == (2, "v")


def test_consent_comes_only_after_the_last_page_and_long_text_stays_inside(window):
    text = "Einverständniserklärung zur Teilnahme. " * 150
    driver = shown(window, TextScreen(Strings(), "t", text, {"agree": "Ja", "decline": "Nein"}))
    assert driver.offered() == ["next"]
    while "next" in driver.offered():
        driver.press("next")
        driver.frame(1000)
    driver.key(pygame.K_RETURN)
    assert driver.screen.chosen is None and driver.painter.cut_short == set()
    driver.press("decline")
    assert driver.screen.chosen == "decline"


def test_a_break_must_be_waited_out(window):
    driver = shown(window, BreakScreen(Strings(), "t", "Rest", 30))
    driver.frame(28_000)
    assert driver.offered() == []
    driver.frame(1000)
    assert driver.offered() == ["next"] and not driver.screen.done


def test_the_largest_item_fits_its_page(window):
    words = "Lorem ipsum dolor sit amet " * 22
    options = [f"{number} {words[:90]}" for number in range(12)]
    largest = Questionnaire(
        name="q",
        instructions=words,
        items=[{"id": "a", "type": "choice", "text": words, "options": options}],
    )
    driver, _ = form(window, largest)
    assert (
        driver.screen.controls[0].area.bottom <= BODY.bottom and driver.painter.cut_short == set()
    )


def test_in_a_study_only_the_guarded_key_pauses_or_ends_a_trial(blank_scenes):
    with Mission(config_of(small(), in_study=PLACE), show_inference=False) as mission:
        for key in (pygame.K_ESCAPE, pygame.K_F2, pygame.K_p):
            mission.key(key)
        assert not (mission.screen.is_interrupted or mission.screen.inference_shown)
        mission.frame(2000)
        mission.key(*EXPERIMENTER)
        mission.frame(60_000)
        mission.type("sneezed")
        mission.key(pygame.K_RETURN)
        mission.frame(500)
        assert mission.view.now_ms == 2500
        mission.post(pygame.QUIT)
        mission.press("stop_session")
        notes = [note.data for note in mission.tape.notes("experimenter")]
        assert notes == [
            {"choice": "resume", "text": "sneezed"},
            {"choice": "stop_session", "text": ""},
        ]
        assert (mission.trial.outcome.status, mission.screen.interruptions.leaving_program) == (
            "aborted",
            True,
        )


def test_a_freeze_blanks_the_display_and_costs_no_mission_time(blank_scenes):
    freeze = {"type": "freeze", "at_s": 30, "ask": ["waiting", "position_of"], "vehicle": 1}
    with Mission(config_of(small(script=[freeze]), in_study=PLACE)) as mission:
        mission.frame(30_012)
        sidebar = mission.painter.rect_px(mission.screen.sidebar.rect).move_to(width=300)
        assert (
            len(set(pygame.image.tobytes(mission.window.surface.subsurface(sidebar), "RGB"))) == 1
        )
        assert "next" not in mission.offered()
        for answer in (
            lambda: mission.press("option:1"),
            lambda: mission.click(mission.at(85, 95)),
        ):
            mission.frame(3000)
            answer()
            mission.press("next")
            mission.frame(0)
        mission.frame(1000)
        assert mission.view.now_ms == pytest.approx(31_000, abs=2)
        closed = [timed.event for timed in of_type(mission.trial.events, ev.QuestionClosed)]
        assert [(e.answer, e.correct, round(e.took_ms, -2)) for e in closed] == [
            ("1", True, 3000),
            ("85,95", True, 3000),
        ]


def test_a_chat_question_stays_in_sight_until_it_is_answered(blank_scenes):
    chat = {"type": "chat", "at_s": 45, "ask": "waiting"}
    with Mission(config_of(small(script=[chat]))) as mission:
        mission.frame(61_000)
        assert mission.screen.board._last_lines(1)[0][1].endswith("target?")
        mission.press("entry")
        mission.type("3")
        mission.key(pygame.K_RETURN)
        assert of_type(mission.trial.events, ev.QuestionClosed)[0].event.correct
