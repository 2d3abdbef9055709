import shlex
import shutil
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import pytest

from app.api import read_tables
from app.common.errors import Refusal
from app.common.files.reading import read_toml
from app.devices.lsl import load_pylsl
from tests.end_to_end.namespaces import run_isolated
from tests.end_to_end.xserver import Program
from tests.helpers import command_line, read_csv, reschu, reschu_json

STUDY = """
[[steps]]
type = "consent"
text = "Will you?"
[[steps]]
type = "trial"
scenario = "pickett"
duration_s = 7
[[steps]]
type = "questionnaire"
questionnaire = "three.toml"
"""
# Each of these fills a page.
ITEM = (
    '[[items]]\nid = "q{}"\ntype = "choice"\ntext = "?"\noptions = ["a", "b", "c", "d", "e", "f"]\n'
)
FIRST_CHOICE, OPTIONS = (1300, 907), [(700, 193 + 55 * row) for row in range(6)]


def repeat_until(game, act, query):
    """Screens do not say when they are up, so act until the database shows that one was."""
    deadline = time.monotonic() + 40
    while not game.rows(query):
        assert time.monotonic() < deadline and game.process.poll() is None, query
        act()
        time.sleep(0.25)


def answer(game, item, option):
    def act():
        game.click(OPTIONS[option])
        game.click(FIRST_CHOICE)

    repeat_until(game, act, f"SELECT 1 FROM answers WHERE item = '{item}'")


@pytest.mark.slow
@pytest.mark.windows
def test_a_session_killed_in_a_trial_and_in_a_questionnaire_resumes(screen, tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    (tmp_path / "three.toml").write_text("".join(map(ITEM.format, range(3))))
    db, run = (
        tmp_path / "a.db",
        ("run", tmp_path / "study.toml", "--participant", "007", "--window", "1620x980"),
    )

    with Program(screen, db, *run) as game:
        repeat_until(game, lambda: game.click(FIRST_CHOICE), "SELECT 1 FROM sessions")
        repeat_until(game, lambda: game.keys("space"), "SELECT 1 FROM trials")
        live = reschu_json("monitor", "--db", db)
        assert (live["session"]["step"], live["trial"]["status"], live["trial"]["logging"]) == (
            2,
            "running",
            "ok",
        )
        assert 0 < live["trial"]["time_left_s"] < 7 and sum(
            live["trial"]["states"].values()
        ) == pytest.approx(1)
    assert reschu_json("monitor", "--db", db)["trial"]["status"] == "interrupted"

    with Program(screen, db, *run) as game:

        def repeat_it():
            game.click(FIRST_CHOICE)
            game.keys("Return")

        repeat_until(game, repeat_it, "SELECT 1 FROM steps WHERE step = 3")
        answer(game, "q0", 1)
        game.click(OPTIONS[5])  # chosen, but its page is never sent

    with Program(screen, db, *run) as game:
        answer(game, "q1", 2)
        answer(game, "q2", 3)
        assert "session of 007 is finished" in game.finish()

    tables = read_tables(db)
    assert tables["answers"].select("item", "text", "trial_id").rows() == [
        ("q0", "b", 2),
        ("q1", "c", 2),
        ("q2", "d", 2),
    ]
    assert tables["trials"].select("attempt", "status").rows() == [
        (1, "interrupted"),
        (2, "complete"),
    ]


@pytest.mark.slow
def test_the_commands_of_the_first_study_page_work(tmp_path):
    docs = Path(__file__).parents[2] / "docs"
    page = (docs / "first-study.md").read_text("utf-8")
    lines = [
        line for block in page.split("```sh\n")[1:] for line in block.split("```")[0].splitlines()
    ]
    assert len(lines) >= 7
    for line in lines:
        program, *arguments = shlex.split(line, comments=True)
        assert program == "reschu"
        if arguments[0] == "run" and "--simulate" not in arguments:  # nobody is here to play
            arguments = [argument for argument in arguments if argument != "--pilot"] + [
                "--simulate"
            ]
        arguments += {
            "monitor": ["--once"],
            "doctor": ["--help"],
            "report": ["--include", "simulated"],
        }.get(arguments[0], [])
        done = subprocess.run(
            command_line(*arguments), cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, (line, done.stderr)
    assert (tmp_path / "tables" / "scores.csv").read_text("utf-8-sig").count("tlx_raw") == 8
    scores = [r for r in read_csv(tmp_path / "figures" / "summary.csv") if r["measure"] == "Score"]
    factors = read_toml(tmp_path / "fleet-study" / "study.toml")["factors"]
    levels = product(*([level["name"] for level in factor["levels"]] for factor in factors))
    assert [row["condition"] for row in scores] == [" / ".join(pair) for pair in levels]
    assert ElementTree.parse(tmp_path / "figures" / "01-score.svg").getroot().tag.endswith("}svg")

    charts = tmp_path / "figures"
    shutil.copy(charts / "01-score.svg", charts / "40-dropped-scale.svg")
    (charts / "41-my-own.svg").write_text("<svg/>")
    again = "--out", tmp_path / "report.html", "--figures", charts, "--db", tmp_path / "fleet.db"
    reschu("report", *again, "--include", "simulated", "--force")
    assert [path.name for path in charts.glob("4*")] == ["41-my-own.svg"]


def test_a_study_that_needs_lsl_says_so_if_it_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "pylsl", None)
    with pytest.raises(Refusal, match="--extra lsl"):
        load_pylsl()


@pytest.mark.slow
def test_an_lsl_inlet_gets_what_the_database_gets(tmp_path):
    """LSL multicasts, so it runs only in a network namespace that has nothing but loopback."""
    assert "matched" in run_isolated("tests.end_to_end.lsl_round_trip", tmp_path)


@pytest.mark.slow
def test_a_session_with_an_eye_tracker_and_a_trigger_port(tmp_path):
    assert "matched" in run_isolated("tests.end_to_end.with_instruments", tmp_path, timeout=240)
