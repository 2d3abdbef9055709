"""Who has been run, who is next, and where a study's sessions go."""

from types import SimpleNamespace

import pytest

from app.common.errors import Refusal
from app.study import whereabouts
from app.study.admission import SessionRequest
from app.study.dropouts import mark_dropout
from app.study.presenter import Rehearsal
from app.study.roster import Entry, finished_by_order, next_id, roster
from tests.app.study.studies import SHORT, rehearse, write_study
from tests.helpers import reschu, reschu_json


def entry(participant, kind="real", station=1, order=1, status="finished"):
    session = SimpleNamespace(
        participant=participant, kind=kind, station=station, order_number=order
    )
    return Entry(session, status)


@pytest.mark.parametrize(
    ("latest_first", "expected"),
    [
        ([], "001"),
        (["009"], "010"),
        (["P2", "P9", "Q40"], "P10"),
        (["anon", "s07b"], "s08b"),
        (["999"], "1000"),
    ],
)
def test_the_next_id_counts_on_from_the_last(latest_first, expected):
    assert next_id([entry("pilot-70", "pilot"), *map(entry, latest_first)]) == expected


def test_two_stations_are_offered_different_ids():
    assert next_id([entry("1-004")], station=1) == "1-005"
    assert next_id([entry("1-004")], station=2) == "2-001"


def test_only_real_people_who_finished_count_towards_balance():
    entries = [entry("a"), entry("b"), entry("c", order=2, status="dropped_out")]
    assert finished_by_order([*entries, entry("d", "pilot", order=3)], 3) == [2, 0, 0]


class Crashing(Rehearsal):
    def questionnaire(self, *arguments, **options):
        raise KeyboardInterrupt


def test_the_roster_follows_a_session_through_a_crash_a_dropout_and_a_return(database, tmp_path):
    def standing():
        return [(own.status, own.steps, own.can_go_on) for own in roster(database, "short")]

    study = write_study(tmp_path, SHORT)
    with pytest.raises(KeyboardInterrupt):
        rehearse(study, database, "a", Crashing(database, "a"))
    assert standing() == [("interrupted", "3 / 4", True)]
    mark_dropout(database, "a", "short", "simulated")
    assert standing() == [("dropped_out", "3 / 4", True)]
    rehearse(study, database, "a", confirmed=True)
    assert standing() == [("finished", "4 / 4", False)]


def test_a_study_keeps_to_its_database(own_pc, tmp_path):
    write_study(tmp_path, SHORT)
    run = "run", tmp_path / "study.toml", "--simulate", "--participant"
    reschu(*run, "a", "--db", tmp_path / "a.db")
    reschu(*run, "b")
    assert len(reschu_json("trials", "--db", tmp_path / "a.db")["trials"]) == 2
    assert whereabouts.database_for(tmp_path, "real", None).name == "reschu.db"
    (tmp_path / "a.db").unlink()
    with pytest.raises(Refusal, match="the file is gone"):
        whereabouts.database_for(tmp_path, "simulated", None)


def test_a_real_session_in_another_database_is_asked_about(own_pc, database, tmp_path):
    write_study(tmp_path, SHORT)
    whereabouts.remember(tmp_path, "real", database.path)
    refusing, request = SimpleNamespace(ask=lambda *question: "stop"), SessionRequest("1", "real")
    assert whereabouts.may_use(tmp_path, request, database.path, refusing)
    assert not whereabouts.may_use(tmp_path, request, tmp_path / "other.db", refusing)
