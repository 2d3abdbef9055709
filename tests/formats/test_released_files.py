"""Files that version 0.1.0 wrote, and the figures that it gave for them. All are synthetic."""

import shutil
from pathlib import Path

import pytest

from app import api
from app.common.errors import Refusal
from app.store.database import Database
from app.study.study import Study
from tests.app.study.studies import rehearse
from tests.app.study.test_edits import PAGE
from tests.helpers import reschu_json

FORMATS = Path(__file__).parent
SEEDS = [985788285, 914426290]


@pytest.fixture
def lab(tmp_path):
    """One participant has finished, one stopped before the trials, and one has withdrawn."""
    folder = shutil.copytree(FORMATS / "0.1.0", tmp_path / "lab")
    with Database(folder / "lab.db") as database:
        yield folder / "study", database


def seeds(database, participant):
    trials = api.read_table(database.path, "trials")
    return trials.filter(participant=participant)["seed"].to_list()


def test_a_study_that_is_under_way_goes_on_with_its_worlds_and_orders(lab):
    folder, database = lab
    assert "changed" not in str(rehearse(Study(folder), database, "next")[1])
    text = (folder / "study.toml").read_text()
    (folder / "study.toml").write_text(text.replace("[[steps]]", f"{PAGE}[[steps]]", 1))
    rehearse(Study(folder), database, "after an edit")
    assert [seeds(database, who) for who in ("finished", "next", "after an edit")] == [SEEDS] * 3
    assert api.read_table(database.path, "sessions")["order"].to_list() == [1, 2, 1, 2]
    assert reschu_json("verify", "--db", database.path)["ok"]
    assert set(api.read_table(database.path, "trials")["model"]) == {"context"}
    rehearse(Study(folder), database, "a pilot starts afresh", kind="pilot")
    assert api.read_table(database.path, "trials")["model"][-1] == "outlook"


def test_an_edit_that_comes_with_the_upgrade_changes_no_world_either(lab):
    folder, database = lab
    text = (folder / "study.toml").read_text().replace("[[steps]]", f"{PAGE}[[steps]]", 1)
    (folder / "study.toml").write_text(f"format = 2\n{text}")
    rehearse(Study(folder), database, "next")
    assert seeds(database, "next") == SEEDS


def test_a_new_station_of_that_study_gets_the_same_worlds(lab, database):
    rehearse(Study(lab[0]), database, "first")
    assert seeds(database, "first") == SEEDS


def test_its_stopped_session_resumes_with_its_stored_code(lab):
    folder, database = lab
    (folder / "mine.py").write_text((folder / "mine.py").read_text().replace("as stored", "edited"))
    assert rehearse(Study(folder), database, "stopped")[0].status == "finished"
    assert set(api.read_table(database.path, "suggestions")["rule"]) == {"as stored"}
    answers = api.read_table(database.path, "answers").select("factor_advice", "trial_id")
    assert answers.rows() == [("off", 1), ("on", 2), ("on", 5), ("off", 6)]


def test_its_withdrawal_stays_in_force(lab):
    with pytest.raises(Refusal, match="has withdrawn"):
        rehearse(Study(lab[0]), lab[1], "gone")


@pytest.mark.parametrize(
    ("kind", "bits"), [("hmm", 5.881651), ("hsmm", 6.287857), ("context", 0.224382)]
)
def test_its_models_forecast_as_they_did(tmp_path, kind, bits):
    db, model = shutil.copy(FORMATS / "0002.db", tmp_path), FORMATS / "0.1.0" / f"{kind}.json"
    figures = api.evaluate(db, model, include=["simulated"])
    assert figures["bits_per_action"] == pytest.approx(bits, abs=1e-6)


@pytest.mark.parametrize(
    ("kind", "played"), [("rich", [(13, 85), (10, 95)]), ("paper", [(12, 72), (11, 62)])]
)
def test_its_user_models_play_as_they_did(kind, played):
    trials = api.simulate("mit-4", FORMATS / "0.1.0" / f"user-{kind}.json", trials=2)
    assert trials.select("score", "commands").rows() == played
