"""Typing, the keyboard, long labels and other scripts, through real pygame events."""

import numpy as np
import pygame
import pytest
from pygame import K_DOWN, K_END, K_HOME, K_LEFT, K_RETURN, K_RIGHT, K_SPACE, K_TAB, K_UP

from app.common.fonts import Fonts
from app.common.markup import Span, blocks_of
from app.common.strings import Strings
from app.study.questionnaire import Questionnaire, load_questionnaire
from app.ui.preview import screenfuls
from app.ui.screens.document import height_of
from app.ui.screens.gaze_screens import RestScreen
from app.ui.screens.pages import BODY, COLUMN, TextScreen
from app.ui.toolkit import theme
from app.ui.toolkit import window as window_module
from app.ui.toolkit.typesetter import Typesetter
from app.ui.toolkit.window import Window
from tests.app.ui.driver import Mission
from tests.app.ui.test_study_screens import form, shown
from tests.helpers import config_of, small

CTRL, SHIFT = pygame.KMOD_LCTRL, pygame.KMOD_LSHIFT


@pytest.fixture
def window():
    with Window((1280, 720)) as opened:
        yield opened


def asking(window, *items, **more):
    own = [{"id": f"q{number}", "text": "?"} | item for number, item in enumerate(items)]
    return form(window, Questionnaire(name="q", items=own, **more))


def test_a_text_box_has_a_caret_a_selection_a_clipboard_and_lines(window):
    driver, _ = asking(window, {"type": "text"})
    field = driver.screen.controls[0].field

    def after(*inputs):
        for given in inputs:
            driver.type(given) if isinstance(given, str) else driver.key(
                *np.atleast_1d(given).tolist()
            )
            driver.frame()
        return field.text

    assert after(K_TAB, "one to", K_LEFT, "w", K_END, K_RETURN, "three") == "one two\nthree"
    assert after(K_UP, K_HOME, "0 ", K_DOWN, pygame.K_DELETE) == "0 one two\nthee"
    assert after((K_END, CTRL), (K_LEFT, CTRL | SHIFT), (pygame.K_x, CTRL)) == "0 one two\n"
    assert after((pygame.K_v, CTRL), (pygame.K_v, CTRL)) == "0 one two\ntheethee"
    assert after((pygame.K_a, CTRL), "new") == "new" and after((pygame.K_z, CTRL)).startswith(
        "0 one"
    )
    box = driver.screen.controls[0].box
    driver.drag((box.left + 3, box.top + 20), (box.right - 5, box.top + 20))
    assert after("x") == "x\ntheethee"
    driver.post(pygame.TEXTEDITING, text="ni", start=0, length=0)
    assert after(K_RETURN, pygame.K_BACKSPACE, "你") == "x你\ntheethee"


def test_a_held_key_repeats_until_it_is_let_go(window, monkeypatch):
    driver, _ = asking(window, {"type": "text"})
    monkeypatch.setattr(window_module, "perf_counter_ns", lambda: driver.clock_ns)
    driver.key(K_TAB)
    driver.type("x" * 40)
    driver.post(pygame.KEYDOWN, key=pygame.K_BACKSPACE, mod=0)
    for frame in range(100):
        driver.frame(10, draw=False)
        driver.post(
            *([pygame.KEYUP] if frame == 74 else [pygame.USEREVENT]), key=pygame.K_BACKSPACE, mod=0
        )
    # The press, and then a repeat in every fourth frame from 400 to 720 ms.
    assert len(driver.screen.controls[0].field.text) == 40 - 1 - 9


def test_a_form_can_be_done_by_keyboard_alone(window):
    driver, pages = asking(
        window,
        {"type": "likert", "points": 7},
        {"type": "slider", "step": 5},
        {"type": "multiple", "options": ["a", "b", "c"]},
        {"type": "number"},
    )
    for key in (
        K_TAB,
        pygame.K_6,
        K_LEFT,
        K_TAB,
        K_RIGHT,
        K_RIGHT,
        K_RETURN,
        K_SPACE,
        K_DOWN,
        K_DOWN,
        K_SPACE,
        K_TAB,
    ):
        driver.key(key)
    driver.type("12")
    for key in (K_RETURN, K_RETURN):
        driver.key(key)
    assert [own[:2] for own in pages[0][0].values()] == [
        (5, None),
        (55, None),
        (None, "a | c"),
        (12, None),
    ]


def test_consent_by_keyboard_takes_a_choice(window):
    driver = shown(window, TextScreen(Strings(), "t", "Well?", {"agree": "Yes", "decline": "No"}))
    for key in (K_RETURN, K_SPACE, K_TAB, K_TAB):
        driver.key(key)
    assert driver.screen.chosen is None
    driver.key(K_RETURN)
    assert driver.screen.chosen == "decline"


@pytest.mark.parametrize("grid", [False, True])
@pytest.mark.parametrize("count", [5, 7, 11])
def test_long_labels_keep_their_words(window, count, grid):
    options = [f"Stimme größtenteils {number} unzufriedenstellend zu" for number in range(count)]
    item = {
        "type": "likert",
        "options": options,
        "low": "Außerordentlichkeitsgefühlslosigkeit",
        "high": "Best",
    }
    driver, _ = asking(window, item, item, grid=grid)
    for _ in screenfuls(driver.screen, (1280, 720)):
        assert all(BODY.contains(card) for own in driver.screen.controls for card in own.cards)
    assert driver.painter.cut_short == driver.painter.split_words == set()


def test_items_with_one_scale_form_a_grid_and_arabic_scales_run_from_the_right(window):
    driver, _ = form(window, load_questionnaire("trust"))
    first, *others = driver.screen.controls
    assert len(others) == 4 and first.ends and not any(row.ends for row in others)
    assert first.question_area.right < first.cards[0].left == others[0].cards[0].left
    driver, _ = asking(window, {"type": "likert", "points": 5, "text": "هل تثق؟"})
    driver.click((BODY.right - 60, driver.screen.controls[0].area.centery))
    assert driver.screen.controls[0].answer.number == 1


def test_every_script_has_real_glyphs_joins_and_runs_its_own_way(window):
    typesetter = Typesetter(Fonts())

    def pixels(text):
        return pygame.image.tobytes(typesetter.render((Span(text),), 30, theme.INK), "RGBA")

    def width(text):
        return typesetter.width((Span(text),), 30)

    characters = "żİЖ任ミ임←≥✓שعक\U000f0000"
    assert len(set(map(pixels, characters))) == len(characters)  # none is the box for a missing one
    assert pixels("\uf0b7") == pixels("•") and width("欢迎żółć") == width("欢迎") + width("żółć")
    assert width("ببب") < 0.7 * 3 * width("ب") and width("क्ष") < width("क") + width("ष")
    runs = typesetter._runs((Span("אב Tab 12 גד"),), 30, None)
    assert [run.text.strip() for run in runs] == ["גד", "", "Tab 12", "אב"]


@pytest.mark.parametrize("size", [(640, 400), (1280, 720), (3840, 2160)])
def test_a_long_page_is_split_with_nothing_lost_and_no_heading_left_behind(window, size):
    rows = "".join(f"| row {number} | some words here |\n" for number in range(30))
    text = (
        "## Heading\n\n" + "Some **words** here. " * 31 + "\n\n"
    ) * 7 + f"| a | b |\n|-|-|\n{rows}"
    screen = TextScreen(Strings(), "t", blocks_of(text, True), {"next": "Next"})
    screen.resize(size)
    pages = screen.document.pages(blocks_of(text, True))
    assert all(height_of(page) <= COLUMN.height and not page[-1].stays_with_next for page in pages)
    assert sum(bool(row.head) for page in pages for row in page) == 30
    assert pages[-1][0] == pages[-1][1].head


def test_a_rest_ends_by_itself_and_marks_both_ends(window):
    marks = []
    screen = RestScreen(Strings(), 30)
    screen.mark = marks.append
    driver = shown(window, screen)
    driver.key(K_RETURN)
    driver.frame(28_900)
    assert not driver.screen.done and window.surface.get_at((640, 360))[:3] == theme.BLACK
    driver.frame(100)
    assert driver.screen.done and marks == ["rest_started", "rest_ended"]


def test_advice_leaves_a_targets_letter_clear_and_a_waiting_tab_stays_readable(blank_scenes):
    def colours(mission, area):
        pixels = pygame.surfarray.array3d(
            mission.window.surface.subsurface(mission.painter.rect_px(area))
        )
        return set(map(tuple, pixels.reshape(-1, 3).tolist()))

    with Mission(config_of("mit-1", assistant="expert")) as mission:
        mission.frame(600)
        goal = mission.view.suggestion.advice.commands[-1].place
        assert theme.ADVICE not in colours(
            mission, pygame.FRect(0, 0, 24, 24).move_to(center=mission.at(*goal))
        )
    with Mission(config_of(small())) as mission:
        mission.frame(201_000)
        mission.from_menu(1, "engage")
        mission.frame()
        (tab,) = [button for button in mission.screen.buttons() if button.name == "tab:2"]
        assert {theme.VEHICLE_WAITING, theme.INK} <= colours(mission, tab.rect)
