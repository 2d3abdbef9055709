import shutil
import subprocess
from contextlib import ExitStack

import pytest

from app.api import read_table, read_tables
from app.common.errors import Refusal
from app.importers.java_logs import import_logs
from app.store.database import Database
from app.store.merge import merge
from app.store.withdrawal import candidates, erase
from app.store.writer import Writer
from app.study.items import Response
from app.study.presenter import Rehearsal
from app.trial.runner import Trial
from tests.app.cli.test_command_line import record
from tests.app.importers.java_logs import write_log
from tests.app.store.test_store import eventually
from tests.app.study.studies import SHORT, rehearse, write_study
from tests.app.study.test_sessions import Crashing
from tests.helpers import command_line, config_of, reschu, reschu_json, small


@pytest.fixture
def other(tmp_path):
    with Database(tmp_path / "elsewhere" / "other.db", create=True) as opened:
        yield opened


@pytest.fixture
def study(tmp_path):
    return write_study(tmp_path / "study", f"stations = 2\n{SHORT}")


def everything(database):
    return {name: frame.rows() for name, frame in read_tables(database.path).items()}


def test_a_merge_brings_everything_and_can_be_repeated_as_a_session_goes_on(database, other, study):
    rehearse(study, other, "b", Crashing(other, "b"), station=2)
    assert merge(database, [other]).counts == {"sessions_added": 1, "added": 1}
    rehearse(study, other, "b")
    assert merge(database, [other]).counts == {
        "sessions_updated": 1,
        "added": 1,
        "already_present": 1,
    }
    assert (
        merge(database, [other]).counts == merge(other, [database]).counts == {"already_present": 2}
    )
    assert everything(database) == everything(other)
    assert reschu_json("verify", "--db", database.path)["ok"]


def test_more_files_than_sqlite_can_attach_come_in_and_none_stays_locked(database, tmp_path):
    with ExitStack() as stack:
        others = [stack.enter_context(Database(tmp_path / f"{n}é.db", True)) for n in range(12)]
        for number, own in enumerate(others):
            record(own, participant=f"p{number}")
        assert merge(database, others).counts == {"added": 12}
        with database.writing(), others[0].writing():
            pass
    assert reschu_json("verify", "--db", database.path)["ok"]


def test_two_people_with_one_id_are_never_joined_silently(database, other, study):
    for station, where in enumerate((database, other), 1):
        rehearse(study, where, "a", station=station)
        record(where, participant="solo")
    record(other, participant="new")
    before = everything(database)
    with pytest.raises(Refusal, match='both databases have "a" in "short", "solo" in "free play"'):
        merge(database, [other])
    with pytest.raises(Refusal, match=r'have "a" in "short", so'):
        merge(database, [other], same_people=True)
    assert everything(database) == before

    reschu("import", other.path, "--db", database.path, "--suffix", "-2")
    record(other, participant="solo")
    merge(database, [other])  # the earlier choice stands
    people = read_table(database.path, "trials")["participant"].to_list()
    assert people == ["a", "solo", "a-2", "solo-2", "new", "solo-2"]


def test_a_merge_that_fails_half_way_leaves_nothing(database, other):
    for participant in "ab":
        record(other, participant=participant)
    with database.writing() as connection:
        connection.exec_driver_sql(
            "CREATE TRIGGER jam BEFORE INSERT ON events WHEN new.trial_id = 2 "
            "BEGIN SELECT RAISE(ABORT, 'jam'); END"
        )
    with pytest.raises(Refusal, match="jam"):
        merge(database, [other])
    assert read_table(database.path, "trials").is_empty()


def test_withdrawal_leaves_no_byte_names_the_copies_and_survives_a_merge(
    database, other, study, tmp_path
):
    class Talkative(Rehearsal):
        def questionnaire(self, step, items, store):
            remark = Response(text="my-private-remark")
            store({item.id: item.picked(0) if item.among else remark for item in items}, 1)

    rehearse(study, other, "kept", station=2)
    rehearse(study, other, "gone-4711", Talkative(other, "x"))
    merge(database, [other])
    uid = read_table(database.path, "trials")["uid"][1]
    database.close()  # on POSIX, opening the file by hand would drop this process's locks on it
    backup = shutil.copy(database.path, tmp_path / "trials.format-0000.backup.db")
    withdraw = ("withdraw", "gone-4711", "--db", database.path)

    for typed in ("n\n", ""):
        declined = subprocess.run(
            command_line(*withdraw), input=typed, capture_output=True, text=True
        )
        assert declined.returncode and "1 session, 1 trial, 21 answers" in declined.stderr
    assert read_table(database.path, "trials").height == 2

    assert reschu_json(*withdraw, "--yes")["still_in"] == [str(backup)]
    for file in tmp_path.glob("trials.db*"):
        assert not any(
            secret.encode() in file.read_bytes() for secret in ("gone-4711", "my-private", uid)
        )
    assert merge(database, [other]).counts == {"already_present": 1, "withdrawn": 2}
    assert read_table(database.path, "sessions")["participant"].to_list() == ["kept"]
    assert "has withdrawn at another station" in merge(other, [database]).notes[0]
    with pytest.raises(Refusal, match="has withdrawn"):
        rehearse(study, other, "gone-4711")
    assert reschu_json("verify", "--db", database.path)["ok"]


def test_withdrawal_keeps_to_one_dataset_and_outlasts_a_second_import(database, tmp_path):
    log = write_log(tmp_path / "logs" / "7.1.txt")
    import_logs([log], database.path)
    record(database, participant="7")
    assert "--dataset" in reschu("withdraw", "7", "--yes", "--db", database.path, fails=True).stderr
    erase(database, *candidates(database, "7", "logs"))
    assert "withdrawn" in import_logs([log], database.path, "renamed").skipped[0]["reason"]
    assert read_table(database.path, "trials")["dataset"].to_list() == ["free play"]


def test_someone_who_is_playing_cannot_be_erased(database):
    config = config_of(small(), participant="a")
    with Writer(database, config) as writer:
        Trial(config, writer).start()
        eventually(lambda: writer.trial_id)
        with pytest.raises(Refusal, match="still playing"):
            erase(database, *candidates(database, "a"))


def test_stations_that_ran_different_versions_are_pointed_out(database, other, study, tmp_path):
    longer = write_study(tmp_path / "copy", f"stations = 2\n{SHORT}".replace("= 5", "= 6"))
    rehearse(study, database, "a", station=1)
    rehearse(longer, other, "b", station=2)
    assert (
        "ran 2 different versions of it. Version 1: a. Version 2: b"
        in merge(database, [other]).notes[0]
    )
    reschu("report", "--db", database.path, "--include", "simulated", "--out", tmp_path / "r.html")
    assert "2 different versions" in (tmp_path / "r.html").read_text("utf-8")
