import pytest

from app import api
from app.common.errors import Refusal
from app.trial.runner import run_headless
from sim.operators.expert import Expert
from tests.app.importers.java_logs import as_java_log, write_log
from tests.helpers import config_of, reschu, reschu_json

NAMES = "P1.2 6.12.2015.txt", "day 2/P1.3 6.13.2015.txt", "day 2/other.txt"
TABLE = """file,participant,fleet
P1.2 6.12.2015.txt,P1,Small
P1.3 6.13.2015.txt,P1,large
other.txt,007,Small
"""
KNOWN = [("P1", "Small"), ("P1", "large"), ("007", "Small")]


@pytest.fixture
def logs(tmp_path):
    for seed, name in enumerate(NAMES):
        events = run_headless(config_of("duke-4", seed), Expert(3000, 15_000)).events
        write_log(tmp_path / "logs" / name, as_java_log(events))
    return tmp_path / "logs"


def imported(logs, text):
    (table := logs / "table.csv").write_bytes(text.encode())
    return api.import_logs(logs.parent / "a.db", logs, table=table)


def labels(logs):
    return api.read_table(logs.parent / "a.db", "trials")["participant", "factor_fleet"].rows()


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeffOur 2015 study\r\n\r\nParticipant;File;Fleet;\r\nP1;p1.2 6.12.2015;Small;\r\n;;;\r\n"
        "p1;day 2\\P1.3 6.13.2015.TXT;large;\r\n007;other;small ;\r\n",
    ],
)
def test_a_table_gives_each_log_its_person_and_conditions(logs, text):
    assert imported(logs, text)["datasets"] == ["logs"] and labels(logs) == KNOWN


def test_a_column_of_remarks_is_no_factor(logs):
    imported(logs, TABLE.replace("fleet", "fleet,Remarks").replace("large", "large,came late"))
    assert labels(logs) == KNOWN


def test_it_labels_logs_that_are_there_already_and_withdrawal_follows(logs):
    db = logs.parent / "a.db"
    api.import_logs(db, logs, dataset="old")
    assert imported(logs, TABLE)["relabelled"] == 3 and labels(logs) == KNOWN
    assert reschu_json("import", logs, "--table", logs / "table.csv", "--db", db)["relabelled"] == 0
    reschu("withdraw", "P1", "--yes", "--db", db)
    with pytest.warns(UserWarning, match="has withdrawn"):
        imported(logs, TABLE)
    assert labels(logs) == KNOWN[2:]


def test_a_log_that_the_table_lacks_is_named_and_left_out(logs):
    with pytest.warns(UserWarning, match="other.txt: is not in"):
        assert imported(logs, TABLE.rpartition("other")[0])["added"] == 2


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("other.txt", "otter.txt", 'line 4: there is no file "otter.txt"; did you mean'),
        ("other.txt", NAMES[0], "line 4: .* is on line 2 too"),
        ("007", "", "line 4: participant: is empty"),
        ("large", "", "line 3: fleet: is empty"),
        ("participant", "who", "no heading for these columns: participant"),
    ],
)
def test_a_fault_in_the_table_imports_nothing(logs, old, new, cause):
    with pytest.raises(Refusal, match=cause):
        imported(logs, TABLE.replace(old, new))
    assert not (logs.parent / "a.db").exists()
