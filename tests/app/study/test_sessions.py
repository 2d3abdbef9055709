import pytest

from app.api import read_table, read_tables
from app.common.errors import Refusal
from app.store.sessions import SessionReader
from app.store.writer import Writer
from app.study.presenter import Rehearsal, Stopped
from app.study.stored import stored_plan
from app.trial.runner import Trial
from tests.app.study.studies import SHORT, TWO_BY_THREE, rehearse, write_study


class Crashing(Rehearsal):
    """Stops in mid-trial."""

    def mission(self, step, config):
        with Writer(self._database, config) as writer:
            Trial(config, writer).start()
        raise Stopped


def test_ids_are_text_and_near_misses_are_queried(tmp_path, database):
    study = write_study(tmp_path, SHORT)
    for participant in ("007", "7", "p 1"):
        rehearse(study, database, participant)
    with pytest.raises(Refusal, match='differs only in case, spaces or encoding from "p 1"'):
        rehearse(study, database, "P1")
    with pytest.raises(Refusal, match="never overwritten"):
        rehearse(study, database, "007", confirmed=True)
    rehearse(study, database, "P1", confirmed=True)
    assert read_table(database.path, "sessions")["participant"].to_list() == [
        "007",
        "7",
        "p 1",
        "P1",
    ]


def test_rehearsals_pilots_and_refusals_take_no_real_slot(tmp_path, database):
    class Declining(Rehearsal):
        def page(self, step):
            return False

    study = write_study(
        tmp_path,
        TWO_BY_THREE.replace("[[steps]]", '[[steps]]\ntype = "consent"\ntext = "?"\n[[steps]]'),
    )
    rehearse(study, database, "a")
    rehearse(study, database, "a", kind="pilot")
    assert (
        rehearse(study, database, "secret-id", Declining(database, ""), "real")[0].status
        == "declined"
    )
    for participant in "ab":
        rehearse(study, database, participant, kind="real")
    tables = read_tables(database.path, "sessions", "trials")
    assert tables["sessions"].select("session_kind", "participant", "order", "status").rows() == [
        ("simulated", "a", 1, "finished"),
        ("pilot", "a", 1, "finished"),
        ("real", "a", 1, "finished"),
        ("real", "b", 2, "finished"),
        ("real", None, None, "declined"),
    ]
    assert tables["trials"]["pilot"].to_list() == [0] * 6 + [1] * 6 + [0] * 12
    assert not any(b"secret-id" in file.read_bytes() for file in tmp_path.glob("trials.db*"))


@pytest.mark.parametrize(
    ("choice", "trials"), [("repeat", ["interrupted", "complete"]), ("skip", ["interrupted"])]
)
def test_an_interrupted_trial_is_kept_and_repeated_or_skipped(tmp_path, database, choice, trials):
    study = write_study(tmp_path, SHORT)
    assert rehearse(study, database, "a", Crashing(database, "a"))[0].status == "stopped"
    result, told = rehearse(study, database, "a", interrupted=choice)
    assert result.status == "finished" and told[0] == "Step 3 of 4: trial"
    tables = read_tables(database.path)
    assert tables["trials"].select("attempt", "status").rows() == list(enumerate(trials, 1))
    assert tables["sessions"]["steps_skipped"].to_list() == [choice == "skip"]


def test_a_change_in_mid_study_is_shown_and_a_resume_keeps_its_own_version(tmp_path, database):
    (tmp_path / "s.toml").write_text('based_on = "mit-1"\n[hazards]\ncount = 3')
    text = SHORT.replace('"mit-1"', '"s.toml"')
    rehearse(write_study(tmp_path, text), database, "a", Crashing(database, "a"))
    assert "changed" not in str(
        rehearse(write_study(tmp_path, text.replace("\n", "\r\n")), database, "b")[1]
    )
    (tmp_path / "s.toml").write_text('based_on = "mit-1"\n[hazards]\ncount = 9')
    for participant in "ca":
        told = rehearse(write_study(tmp_path, text), database, participant)[1]
        assert "s.toml:\n-count = 3\n+count = 9" in told[0]
    with database.reading() as connection:
        sessions = SessionReader(connection)
        assert [stored_plan(sessions, n).steps[2].scenario.hazards.count for n in (1, 3)] == [3, 9]
        files = sessions.files(sessions.sessions()[0])
        assert files.text("s.toml").endswith("count = 3")
        assert "(bundled) questionnaires/nasa-tlx.toml" in files.checksums


def test_a_session_cannot_be_open_twice(tmp_path, database):
    study = write_study(tmp_path, SHORT)

    class Twice(Rehearsal):
        def mission(self, step, config):
            with pytest.raises(Refusal, match="open in another window"):
                rehearse(study, database, "a")

    assert rehearse(study, database, "a", Twice(database, "a"))[0].status == "finished"


def test_a_station_must_be_named_once(tmp_path, database):
    study = write_study(tmp_path, f"stations = 2\n{TWO_BY_THREE}")
    with pytest.raises(Refusal, match="--station"):
        rehearse(study, database, "a")
    rehearse(study, database, "a", station=2)
    rehearse(study, database, "b")
    assert read_table(database.path, "sessions").select("station", "order").rows() == [
        (2, 4),
        (2, 5),
    ]


def test_practice_ends_at_its_criterion_and_nothing_carries_over(tmp_path, database):
    practice = '[[steps]]\ntype = "practice"\nscenario = "pickett"\nuntil_score = 3\n'
    rehearse(
        write_study(
            tmp_path, practice + '[[steps]]\ntype = "trial"\nscenario = "pickett"\nduration_s = 1'
        ),
        database,
        "a",
    )
    trials = read_table(database.path, "trials")
    assert trials.select("purpose", "status", "score").rows() == [
        ("practice", "complete", 3),
        ("mission", "complete", 0),
    ]
