"""The launcher's pages, worked by real events. Its jobs are real processes."""

import time

import pygame
import pytest

from app.api import read_table
from app.common.strings import Strings
from app.common.this_pc import ThisPc
from app.store.database import Database
from app.ui.desk.notices import JobPage, NeutralPage, NoticePage
from app.ui.desk.page import Page
from app.ui.launch import launch
from app.ui.toolkit import loop
from tests.app.study.studies import SHORT, LeavesAtOnce, rehearse, write_study
from tests.app.ui.bench import NEXT, Over
from tests.app.ui.driver import Driver
from tests.end_to_end.test_real_window import SCENARIO
from tests.helpers import read_csv

STUDY = """name = "s"
steps = [
    { type = "consent", text = "Will you?" },
    { type = "trial", scenario = "pickett", duration_s = 2 },
]"""
GROUPS = """name = "s"
factors = [{ name = "help", varies = "between", levels = [{ name = "aided" }, { name = "alone" }] }]
steps = [{ type = "trial", scenario = "pickett", duration_s = 2 }]"""


@pytest.fixture
def work(bench, own_pc, monkeypatch):
    """Run the launcher by a script, which gets a driver for each page that it yields for."""
    run = loop.run
    ThisPc(fullscreen=False).save()

    def start(script, database=None):
        def run_screen(window, screen, *others, **options):
            if not isinstance(screen, Page):
                return run(window, screen, *others, **options)
            (driver := Driver(window, screen)).frame()
            while isinstance(screen, JobPage) and not screen.done:
                time.sleep(0.05)
                driver.frame()
            if not screen.done:
                assert screen.painter.cut_short <= {str(path) for path in own_pc.parent.rglob("*")}
                try:
                    steps.send(driver)
                except StopIteration:
                    raise Over from None
                assert screen.done
            return None

        monkeypatch.setattr(loop, "run", run_screen)
        next(steps := script())
        with pytest.raises(Over):
            launch(bench.window, Strings(), database)

    return start


def press(*names):
    """Press one button on each page, and give the page that follows."""
    for name in names:
        (yield).press(name)
    return (yield)


def open_study(folder):
    (yield).post(pygame.DROPFILE, file=str(folder))
    return (yield)


def fill(driver, field, text):
    driver.screen.fields[field][0].text = ""
    driver.press(field)
    driver.type(text)
    driver.frame()


def select(driver, row):
    driver.click(driver.screen.listing.row_area(row).center)


def keep_going(bench):
    """Agree and go on, in whatever session comes."""

    def act():
        bench.click(NEXT, bench.now_s + 0.1)
        pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.K_RETURN, mod=0))
        bench.agenda.append((bench.now_s + 1.5, act))

    bench.agenda.append((1.5, act))


def filled(folder, text, path, *people):
    study = write_study(folder, text)
    with Database(path, create=True) as database:
        for person in people:
            rehearse(study, database, person)
    return path


def test_a_session_ends_on_a_neutral_screen_and_is_backed_up(work, bench, tmp_path):
    write_study(tmp_path / "s", STUDY)
    ThisPc(fullscreen=False, backup_folders=[str(tmp_path / "stick")], backs_up=True).save()

    def script():
        roster = yield from open_study(tmp_path / "s")
        fill(roster, "participant", "P07")
        keep_going(bench)
        roster.press("run")
        neutral = yield
        assert isinstance(neutral.screen, NeutralPage)
        for key in (pygame.K_RETURN, pygame.K_ESCAPE, pygame.K_p):
            neutral.key(key)
        neutral.post(pygame.QUIT)
        assert not neutral.screen.done
        neutral.key(pygame.K_p, pygame.KMOD_LCTRL | pygame.KMOD_LSHIFT)
        roster = yield
        assert roster.screen.message == "The session of P07 is finished. It has been backed up."
        assert roster.screen.typed("participant") == "P08"
        assert roster.screen.listing.rows[0][:4] == ["P07", "real", "Finished", "2 / 2"]
        select(roster, 0)
        assert "run" not in roster.offered()
        roster.press("next_id")
        assert roster.screen.typed("participant") == "P08"

    work(script)
    (copy,) = (tmp_path / "stick").glob("*.db")
    for path in (copy, ThisPc.load().database_of(tmp_path / "s" / "study.toml")):
        trials = read_table(path, "trials").select("dataset", "participant", "status", "source")
        assert trials.rows() == [("s", "P07", "complete", "human")]


def test_enough_people_are_rehearsed_for_a_report(work, tmp_path):
    write_study(tmp_path, GROUPS)

    def script():
        (yield from open_study(tmp_path)).press("rehearse")
        roster = yield from press("rehearse", "11")
        assert [row[2] for row in roster.screen.listing.rows] == ["Finished"] * 12

    work(script)


def test_a_dropout_and_another_data_file_must_be_confirmed(work, tmp_path):
    study = write_study(tmp_path, STUDY)
    with Database(tmp_path / "a.db", create=True) as database:
        rehearse(study, database, "left", LeavesAtOnce(database, "left"), kind="real")

    def script():
        roster = yield from open_study(tmp_path)
        for answer, status in (("back", "Interrupted"), ("yes", "Dropped out")):
            select(roster, 0)
            roster.press("dropout")
            roster = yield from press(answer)
            assert roster.screen.listing.rows[0][2] == status
        for answer, sessions in (("back", 1), ("yes", 0)):
            roster.press("change")
            fill(browser := (yield), "path", str(tmp_path / "b.db"))
            browser.press("take")
            roster = yield from press(answer)
            assert len(roster.screen.entries) == sessions

    work(script, tmp_path / "a.db")


def test_a_new_study_is_made_rehearsed_and_remembered(work, own_pc):
    def script():
        new = yield from press("studies", "new")
        new.type("what/ever")
        new.press("create")
        new = yield
        assert new.screen.is_error
        fill(new, "name", "Étude 1")
        new.press("protocol:boussemart")
        new.press("create")
        roster = yield from press("rehearse")
        assert roster.screen.listing.rows[0][:3] == ["rehearsal-1", "rehearsal", "Finished"]
        assert roster.screen.typed("participant") == "001"

    def next_day():
        roster = yield from press("last")
        assert roster.screen.title == "Étude 1" and len(roster.screen.entries) == 1

    work(script)
    work(next_day)
    assert ThisPc.load().recent == [str(own_pc / "Étude 1" / "study.toml")]


def test_a_studys_mistakes_are_all_listed_and_can_be_checked_again(work, tmp_path):
    (file := tmp_path / "study.toml").write_text(
        STUDY.replace("duration_s", "duratoin_s").replace("text =", "txet =")
    )

    def script():
        notice = yield from open_study(file)
        assert "duratoin_s" in notice.screen.text and "txet" in notice.screen.text
        file.write_text(STUDY)
        notice.press("check_again")
        assert "run" in (yield).offered()

    work(script)


def test_groups_stay_hidden_until_asked_for(work, tmp_path):
    path = filled(tmp_path / "s", GROUPS, tmp_path / "a.db", "a", "b")

    def script():
        roster = yield from open_study(tmp_path / "s")
        assert len(roster.screen.listing._columns) == 5
        roster.press("groups")
        assert len(roster.screen.listing._columns) == 6
        assert {row[5].split()[0] for row in roster.screen.listing.rows} == {"aided", "alone"}

    work(script, path)


def test_no_session_starts_while_the_studys_data_file_is_gone(work, tmp_path):
    write_study(tmp_path, STUDY)
    (pc := ThisPc.load()).bind(tmp_path / "study.toml", tmp_path / "stick" / "a.db")
    pc.save()

    def script():
        (yield from open_study(tmp_path)).press("run")
        assert "data file is gone" in (yield).screen.message

    work(script)
    assert not list(tmp_path.rglob("*.db"))


def test_data_is_merged_exported_reported_and_withdrawn(work, tmp_path, own_pc):
    here = filled(tmp_path / "s", SHORT, tmp_path / "a.db", "1", "2")
    there = filled(tmp_path / "s", SHORT, tmp_path / "b.db", "3")
    results = own_pc / "RESCHU" / "a"

    def script():
        browser = yield from press("data", "merge")
        fill(browser, "path", f'"{there}"')  # as Explorer's "Copy as path" gives it
        browser.press("take")
        data = yield from press("yes", "back")
        assert len(data.screen.listing.rows) == 3
        data.press("withdraw")
        fill(who := (yield), "participant", "2")
        who.press("find")
        data = yield from press("erase", "back", "export", "back", "report")
        assert "tick the box" in data.screen.message
        data.press("with_tries")
        data.press("report")
        assert isinstance((yield).screen, NoticePage)

    work(script, here)
    assert {row["participant"] for row in read_csv(results / "tables" / "trials.csv")} == {"1", "3"}
    assert "synthetic" in (results / "report.html").read_text("utf-8").lower()


def test_free_play_stores_what_was_chosen(work, bench, tmp_path):
    (tmp_path / "brief.toml").write_text(SCENARIO.replace("= 300", "= 2"))

    def script():
        page = yield from press("try")
        page.press("assistant:expert")
        fill(page, "own_scenario", str(tmp_path / "brief.toml"))
        fill(page, "participant", "007")
        keep_going(bench)
        page.press("mission")
        assert (yield).screen.message.startswith("Stored as trial 1: complete")

    work(script, tmp_path / "a.db")
    (trial,) = read_table(tmp_path / "a.db", "trials").rows(named=True)
    assert (trial["participant"], trial["scenario"], trial["assistant"]) == (
        "007",
        "brief",
        "expert",
    )


def test_a_double_click_goes_one_folder_deep(work, own_pc):
    (own_pc / "outer" / "inner").mkdir(parents=True)

    def script():
        browser = yield from press("studies", "browse")
        for _ in range(2):
            select(browser, 0)
            browser.frame(120)
        assert browser.screen.typed("path") == str(own_pc / "outer")

    work(script)


def test_this_pcs_settings_are_remembered(work, tmp_path):
    write_study(tmp_path, STUDY)

    def script():
        (yield from open_study(tmp_path)).press("this_pc")
        page = yield
        page.press("fullscreen:True")
        assert page.offered("live_view") == ["live_view:0"]  # the only monitor is the participant's
        fill(page, "station", "2")
        page.press("back")
        yield

    work(script)
    pc = ThisPc.load()
    assert (pc.fullscreen, pc.station) == (True, "2")
