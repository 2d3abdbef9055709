"""What editing, moving or breaking a study's files does to its sessions."""

import shutil

import pygame
import pytest

from app.api import read_table
from app.common.errors import Refusal
from app.common.strings import _english
from app.study.orders import order_for
from app.study.presenter import Rehearsal, Stopped
from app.study.study import Study
from tests.app.study.studies import SHORT, TWO_BY_THREE, rehearse, write_study
from tests.helpers import reschu

PAGE = '[[steps]]\ntype = "instructions"\ntext = "Please switch off your phone."\n'
TRIAL = '[[steps]]\ntype = "trial"\nscenario = "pickett"\nduration_s = 2\n'
ASSISTED = f'name = "s"\n{PAGE}{TRIAL}assistant = "code/mine.py:Mine"'
MINE = """
from sim.core.commands import Advice, Engage
from parts.words import FIRST
class Mine:
    def advise(self, view, state):
        from late import LAST
        yield Advice(f"{FIRST} old {LAST}", 1, None, (Engage(1),))
"""
PHOTOS = f"""name = "s"
{PAGE}
[[steps]]
type = "trial"
scenario = "mit-1"
duration_s = 2
settings.search.photos = "photos.csv"
"""


class StopsAtThePage(Rehearsal):
    def page(self, step):
        raise Stopped


def seeds(database, participant):
    return read_table(database.path, "trials").filter(participant=participant)["seed"].to_list()


@pytest.mark.parametrize("heading", ['name = "s"\n', 'name = "s"\nformat = 2\n'])
def test_added_pages_change_no_world(tmp_path, database, heading):
    rehearse(write_study(tmp_path, heading + TRIAL + TRIAL), database, "a")
    told = rehearse(write_study(tmp_path, heading + PAGE + TRIAL + TRIAL), database, "b")[1]
    assert told[0].endswith("The worlds and orders stay the same.")
    rehearse(write_study(tmp_path, heading + PAGE + TRIAL + PAGE + TRIAL * 2), database, "c")
    assert seeds(database, "a") == seeds(database, "b") == seeds(database, "c")[:2]
    assert len(set(seeds(database, "c"))) == 3


def test_a_new_studys_worlds_survive_an_edit_at_a_station_that_has_run_nobody(tmp_path):
    reschu("new", tmp_path)
    text = (tmp_path / "study.toml").read_text("utf-8")
    studies = (
        write_study(tmp_path, t) for t in (text, text.replace("[[steps]]", PAGE + "[[steps]]", 1))
    )
    before, after = (study.plan(order_for(study.protocol, 0), "a").steps for study in studies)
    assert [s.seed for s in before if not s.text] == [s.seed for s in after if not s.text]


@pytest.mark.parametrize(
    ("edit", "effect"),
    [
        (lambda text: f"seed = 2\n{text}", "changes the missions' seeds"),
        (lambda text: text.replace("count = 6", "count = 7"), "changes the missions' scenarios"),
        (lambda text: f'order = "fixed"\n{text}', "changes the orders"),
    ],
)
def test_the_notice_says_when_worlds_or_orders_change(tmp_path, database, edit, effect):
    text = TWO_BY_THREE.replace("duration_s = 5", "duration_s = 1")
    rehearse(write_study(tmp_path, text), database, "a")
    notice = rehearse(write_study(tmp_path, edit(text)), database, "b")[1][0]
    assert effect in notice and notice.count("This changes") == 1


@pytest.fixture
def assisted(tmp_path, database):
    """A session with the lab's own assistant, which was stopped before its trial."""
    (code := tmp_path / "study" / "code" / "parts").mkdir(parents=True)
    (code / "words.py").write_text('FIRST = "old"')
    (code.parent / "late.py").write_text('LAST = "old"')
    (code.parent / "mine.py").write_text(MINE)
    rehearse(
        write_study(tmp_path / "study", ASSISTED), database, "a", StopsAtThePage(database, "a")
    )
    return tmp_path / "study"


def edit_all(folder):
    for file in folder.rglob("*.py"):
        file.write_text(file.read_text().replace("old", "newer"))


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(edit_all, marks=pytest.mark.windows),
        lambda folder: (folder / "code" / "mine.py").write_text("def broken("),
        lambda folder: shutil.rmtree(folder / "code"),
    ],
)
def test_a_resumed_session_runs_the_code_that_it_stored(assisted, database, change):
    change(assisted)
    run = "run", assisted / "study.toml", "--simulate", "--db", database.path, "--participant"
    assert "has changed" in reschu(*run, "a").stderr
    assert set(read_table(database.path, "suggestions")["rule"]) == {"old old old"}
    if change is edit_all:
        reschu(*run, "b")
        assert read_table(database.path, "suggestions")["rule"][-1] == "newer newer newer"
    else:
        assert "mine.py" in reschu(*run, "b", fails=True).stderr


@pytest.fixture
def album(tmp_path):
    (folder := tmp_path / "study").mkdir()
    pygame.image.save(pygame.Surface((900, 800)), folder / "a.png")
    rows = "a.png,male,Find,100,100,40\na.png,uuv,Find,100,100,40"
    (folder / "photos.csv").write_text(f"file,vehicle,prompt,x,y,tolerance\n{rows}")
    return folder


def test_a_missing_or_altered_photograph_stops_the_session_before_the_trial(album, database):
    rehearse(write_study(album, PHOTOS), database, "a", StopsAtThePage(database, "a"))
    moved = album.rename(album.with_name("renamed"))
    with pytest.raises(Refusal, match=r"a\.png: there is no such picture.*before step 2"):
        rehearse(Study(moved), database, "a")
    moved.rename(album)
    original = (album / "a.png").read_bytes()
    pygame.image.save(pygame.Surface((900, 801)), album / "a.png")
    with pytest.raises(Refusal, match=r"a\.png: this picture has been altered"):
        rehearse(Study(album), database, "a")
    assert read_table(database.path, "trials").is_empty()
    (album / "a.png").write_bytes(original)
    assert rehearse(Study(album), database, "a")[0].status == "finished"


def test_photographs_are_stored_as_checksums_and_a_changed_one_is_noticed(album, database):
    rehearse(write_study(album, PHOTOS), database, "a")
    with database.reading() as connection:
        stored = connection.exec_driver_sql("SELECT content FROM files").scalars().all()
    assert not any(content.startswith(b"\x89PNG") for content in stored)
    pygame.image.save(pygame.Surface((900, 801)), album / "a.png")
    assert "a.png:\n(a picture)" in rehearse(Study(album), database, "b")[1][0]


def test_how_the_program_was_started_is_no_change_to_the_study(tmp_path, database):
    _english.cache_clear()  # as from the command line; the launcher has read its text already
    for participant in "ab":
        assert "changed" not in str(
            rehearse(write_study(tmp_path, SHORT), database, participant)[1]
        )


def test_a_study_named_after_its_folder_does_not_silently_start_afresh(tmp_path, database):
    rehearse(write_study(tmp_path / "one", PAGE), database, "a", StopsAtThePage(database, "a"))
    renamed = Study((tmp_path / "one").rename(tmp_path / "two"))
    with pytest.raises(Refusal, match='was run as "one", and would now start afresh as "two"'):
        rehearse(renamed, database, "a")
