import pytest

from app.store.database import Database
from app.study.presenter import Rehearsal
from tests.app.study.studies import rehearse, write_study

STUDY = """
name = "paper"
[analysis]
primary = ["Actions", "tlx_raw"]
effects = ["load", "-aid:Load", "load:phase"]
contrasts = [
    { factor = "load", levels = ["HIGH", "low"] },
    { factor = "load", levels = ["=mid", "low"], at = { "-aid" = "<b>ön</b>" } },
]
[[factors]]
name = "load"
varies = "within"
levels = [
    { name = "low", settings.hazards.count = 2 },
    { name = "=mid", settings.hazards.count = 8 },
    { name = "high", settings.hazards.count = 16 },
]
[[factors]]
name = "-aid"
varies = "between"
levels = [{ name = "無し" }, { name = "<b>ön</b>", assistant = "expert" }]
[[steps]]
type = "trial"
per_condition = true
scenario = "pickett"
duration_s = 90
settings.phases = [{ name = "calm", from_s = 0, vehicles = 3 }, { name = "rush", from_s = 30 }]
[[steps]]
type = "questionnaire"
per_condition = true
questionnaire = "nasa-tlx-raw"
"""


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A database of twelve synthetic people. Tests that change it work on a copy."""
    folder = tmp_path_factory.mktemp("paper")
    study = write_study(folder, STUDY)
    with Database(folder / "paper.db", create=True) as database:
        for number in range(12):
            rehearse(study, database, f"p{number}", Rehearsal(database, f"p{number}"))
    return database.path
