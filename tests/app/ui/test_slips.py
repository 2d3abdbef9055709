"""Double clicks, the wrong button, the Tab key, and a PC that freezes, in the real frame loop."""

import pygame
import pytest

from app.api import read_table
from app.common.strings import Strings
from app.study.questionnaire import Questionnaire
from app.ui import run_trial
from app.ui.panels.base import Presentation
from app.ui.study_presenter import WindowPresenter
from tests.app.study.studies import rehearse, write_study
from tests.app.ui.bench import DECLINE, NEXT, Over
from tests.app.ui.test_study_screens import form
from tests.helpers import config_of, small

PAGES = """steps = [
    { type = "information", text = "One." },
    { type = "consent", text = "Do you agree?" },
    { type = "instructions", text = "Three." },
    { type = "instructions", text = "Four." },
]"""


def steps_done(bench, tmp_path, database):
    """None if there is no session and no refusal."""
    with pytest.raises(Over):
        presenter = WindowPresenter(bench.window, database)
        rehearse(write_study(tmp_path, PAGES), database, "a", presenter, "real")
    sessions = read_table(database.path, "sessions")
    return sessions["steps_done"][0] or "declined" if sessions.height else None


@pytest.mark.parametrize("gap_s", [0.1, 0.4, 0.9, 1.5])
def test_no_run_of_clicks_gives_consent(bench, tmp_path, database, gap_s):
    bench.click(NEXT, *(1 + gap_s * number for number in range(8)))
    bench.end(2 + 8 * gap_s)
    assert steps_done(bench, tmp_path, database) is None


def test_a_slip_of_the_hand_does_not_decline(bench, tmp_path, database):
    bench.click(NEXT, 1)
    bench.click(DECLINE, 1.4)
    bench.end(2)
    assert steps_done(bench, tmp_path, database) is None


def test_a_double_click_turns_one_page(bench, tmp_path, database):
    bench.click(NEXT, 1, 1.4, 4, 4.4, 4.8)
    bench.end(5.5)
    assert steps_done(bench, tmp_path, database) == 2


@pytest.mark.parametrize("frozen_s", [10, 60])
def test_the_missions_clock_holds_while_the_program_cannot_run(bench, database, frozen_s):
    config = config_of(small(duration_s=20))

    def once_started():
        if read_table(database.path, "trials").height:
            bench.freeze(bench.now_s + 1, frozen_s)
            bench.end(bench.now_s + 2 + frozen_s)
        else:
            bench.agenda.append((bench.now_s + 0.1, once_started))

    bench.agenda.append((0, once_started))
    with pytest.raises(Over):
        run_trial.play_trial(
            bench.window, config, Presentation(Strings(), skip_ready=True), database
        )
    (trial,) = read_table(database.path, "trials").to_dicts()
    assert trial["status"] == "interrupted" and 1.5 < trial["length_s"] < 5
    assert trial["stalled_s"] == pytest.approx(frozen_s, abs=0.1) and trial["stalls"] == 1


def test_tab_and_enter_move_between_fields(bench):
    types = {"sleep": "number", "age": "number", "remark": "text"}
    items = [{"id": name, "type": kind, "text": "?"} for name, kind in types.items()]
    driver, pages = form(bench.window, Questionnaire(name="q", items=items))
    driver.click(driver.screen.controls[0].area.move_to(width=200).center)
    for text, key, mod in [
        ("7", pygame.K_TAB, 0),
        ("2", pygame.K_RETURN, 0),
        ("one", pygame.K_RETURN, 0),
        ("two", pygame.K_TAB, pygame.KMOD_LSHIFT),
        ("5", pygame.K_TAB, 0),
    ]:
        driver.type(text)
        driver.key(key, mod)
    driver.press("next")
    assert [answer[:2] for answer in pages[0][0].values()] == [
        (7, None),
        (25, None),
        (None, "one\ntwo"),
    ]
