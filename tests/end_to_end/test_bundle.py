"""The Windows bundle in a fresh Wine with no Python, by mouse and keyboard alone.

Run it with `.ci/windows --beside .venv/bin/pytest -m bundle -n 0 -s`.
"""

import os
import re
import sqlite3
import subprocess
import time
import zipfile
from contextlib import closing, suppress
from pathlib import Path

import pytest
from PIL import ImageGrab

from app.ui.toolkit.theme import ACCENT, BACKGROUND, BUTTON, PAPER
from tests.end_to_end.xserver import Xdotool, press_when_shown
from tests.helpers import read_csv

pytestmark = pytest.mark.bundle

# In place of the example's 45 minutes, as its author would type them in Notepad.
BRIEF_STEPS = """
[[steps]]
type = "consent"
text = "Will you?"
[[steps]]
type = "trial"
per_condition = true
scenario = "mit-4"
duration_s = 5
[[steps]]
type = "debrief"
text = "Thank you."
"""
OWN_ASSISTANT = """
import numpy, scipy.stats, sklearn.linear_model

class Quiet:
    def advise(self, view, state):
        return ()
"""
FIRST_CHOICE = 1300, 907


def wait_until(condition, act=lambda: None, patience_s=180):
    deadline = time.monotonic() + patience_s
    while not (found := condition()):
        assert time.monotonic() < deadline
        act()
        time.sleep(0.25)
    return found


class Pc:
    def __init__(self, bundle):
        self.bundle, self.hands = bundle, Xdotool(os.environ)
        self.user = next(
            Path(os.environ["WINEPREFIX"], "drive_c", "users").glob("*/AppData")
        ).parent
        self.data = self.user / "AppData" / "Local" / "reschu"
        self.env = {name: text for name, text in os.environ.items() if not name.startswith("SDL_")}
        self.env["SDL_AUDIODRIVER"] = "dummy"

    def double_click(self):
        program = ["wine", self.bundle / "Start RESCHU.exe"]
        nothing = subprocess.DEVNULL
        return subprocess.Popen(
            program, env=self.env, stdin=nothing, stdout=nothing, stderr=nothing
        )

    def pull_the_plug(self):
        subprocess.run(["wineserver", "--kill"], check=False)
        subprocess.run(["wineserver", "--wait"], check=True)

    def window(self, title="^RESCHU$"):
        ask = [
            "xdotool",
            "search",
            "--onlyvisible",
            "--name",
            title,
            "getwindowgeometry",
            "--shell",
        ]
        said = subprocess.run(ask, capture_output=True, text=True).stdout
        return tuple(map(int, re.findall(r"^(?:X|Y|WIDTH|HEIGHT)=(-?\d+)", said, re.MULTILINE)))

    def press(self, point, colour):
        press_when_shown(os.environ, point, colour, wait_until(self.window), patience_s=180)

    def pixel(self, point):
        return ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).getpixel(point)

    def count(self, rows):
        for path in self.data.glob("studies/*.db"):
            with suppress(sqlite3.Error, OSError), closing(self._copy_of(path)) as connection:
                return connection.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]
        return 0

    def _copy_of(self, path):
        """Linux and Wine do not see each other's locks, so the file itself is never opened."""
        copy = self.bundle.parent / "seen.db"
        copy.with_suffix(".db-shm").unlink(missing_ok=True)
        for suffix in (".db-wal", ".db"):
            source = path.with_suffix(suffix)
            copy.with_suffix(suffix).write_bytes(source.read_bytes() if source.exists() else b"")
        return sqlite3.connect(copy)

    def take_part_until(self, rows, count):
        def go_on():
            self.hands("mousemove", *FIRST_CHOICE, "click", 1, "sleep", 0.3, "key", "Return")

        wait_until(lambda: self.window() == (0, 0, 1620, 980))
        wait_until(lambda: self.count(rows) >= count, go_on)

    def finish_session(self, number):
        self.take_part_until("sessions WHERE finished_utc IS NOT NULL", number)
        wait_until(lambda: self.pixel((20, 20)) == PAPER)
        wait_until(lambda: self.window()[:2] > (0, 0), lambda: self.hands("key", "ctrl+shift+p"))


@pytest.fixture(scope="module")
def pc(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pc") / "Étude à Zürich"
    with zipfile.ZipFile(os.environ["RESCHU_BUNDLE"]) as packed:
        packed.extractall(folder)
    yield (pc := Pc(folder / "RESCHU"))
    pc.pull_the_plug()


def test_a_day_of_sessions(pc):
    files = set(pc.bundle.rglob("*"))
    began_s = time.monotonic()
    pc.double_click()
    wait_until(lambda: pc.pixel((810, 90)) == BACKGROUND)
    print(f"To the first frame, with Wine's own start: {time.monotonic() - began_s:.1f} s")
    pc.press((620, 360), PAPER)  # Run a study
    pc.press((70, 598), ACCENT)  # New study
    pc.press((700, 290), PAPER)  # its name
    pc.hands("type", "Fleet one")
    pc.press((360, 466), ACCENT)  # Create it
    study = wait_until(lambda: next(pc.user.glob("Documents/Fleet one/study.toml"), None))
    pc.press((1200, 170), PAPER)  # the ID, once the study's page is up
    pc.press((60, 56), BUTTON)  # Back
    design = study.read_text("utf-8").partition("[[steps]]")[0].replace(', "tlx_raw"', "")
    study.write_text(design.replace(", least_actions = 1", "") + BRIEF_STEPS, "utf-8")
    pc.press((600, 163), PAPER)  # its row
    pc.press((970, 598), ACCENT)  # Open

    pc.press((940, 238), ACCENT)  # Start session
    pc.finish_session(1)
    pc.press((940, 238), ACCENT)
    pc.take_part_until("trials", 6)
    pc.pull_the_plug()

    pc.double_click()
    pc.press((408, 298), ACCENT)  # Go on with Fleet one
    pc.press((870, 163), PAPER)  # the latest row
    pc.press((940, 238), ACCENT)  # Resume
    pc.finish_session(2)

    pc.press((940, 510), BUTTON)  # Look at data
    pc.press((940, 328), BUTTON)  # Back up
    pc.press((970, 648), ACCENT)  # Use this folder
    pc.press((940, 244), BUTTON)  # Export tables
    pc.press((970, 682), BUTTON)  # OK
    pc.press((940, 140), ACCENT)  # Write the report
    pc.press((970, 682), BUTTON)

    trials = read_csv(study.parent / "results" / "tables" / "trials.csv")
    complete = [row["participant"] for row in trials if row["status"] == "complete"]
    assert complete == ["001"] * 4 + ["002"] * 4
    assert "Fleet one" in (study.parent / "results" / "report.html").read_text("utf-8")
    (backup,) = pc.user.glob("Documents/*backup*.db")
    with closing(sqlite3.connect(backup)) as copy:
        statuses = [status for (status,) in copy.execute("SELECT status FROM trials")]
    assert len(statuses) == 9 and statuses.count("complete") == 8
    assert {
        path for path in set(pc.bundle.rglob("*")) - files if "__pycache__" not in path.parts
    } == set()
    assert not any("Traceback" in log.read_text("utf-8") for log in pc.data.glob("logs/*.log"))
    pc.pull_the_plug()


def test_the_command_line_beside_it_runs_an_assistant_of_ones_own_and_trains(pc, tmp_path):
    (tmp_path / "mine.py").write_text(OWN_ASSISTANT + "import pylsl, serial\n")
    for arguments in (
        "simulate --trials 2 --assistant mine.py:Quiet --db a.db",
        "train --db a.db --states 2-3 --include simulated --out ours.json",
    ):
        command = ["wine", pc.bundle / "reschu.exe", *arguments.split()]
        done = subprocess.run(command, cwd=tmp_path, env=pc.env, input=b"", capture_output=True)
        assert done.returncode == 0, done.stderr
    assert (tmp_path / "ours.json").is_file()


def test_a_fault_at_start_up_shows_a_message_and_leaves_a_log(pc):
    (pc.bundle / "python" / "Lib" / "site-packages" / "pygame").rename(pc.bundle / "quarantined")
    pc.double_click()
    wait_until(lambda: pc.window("had to stop"))
    assert "No module named 'pygame'" in max(pc.data.glob("logs/*.log")).read_text("utf-8")
