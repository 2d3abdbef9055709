"""Regenerates the manual's pictures, the launcher's and the icon: `python -m tests.screenshot`.

The synthetic operator plays until the assistant and the outlook have something to show.
"""

import json
import os
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import pygame
from PIL import Image, ImageDraw

from app.common.paths import ASSETS
from app.common.strings import Strings
from app.models.track_record import TrackRecord
from app.store.database import Database
from app.study.roster import roster
from app.study.study import Study
from app.ui.demo.demo_driver import DemoDriver
from app.ui.desk.home import HomePage
from app.ui.desk.page import SIZE
from app.ui.desk.roster import RosterPage
from app.ui.run_replay import recording_of
from app.ui.screens.replay import ReplayScreen
from app.ui.toolkit.window import Window
from tests.app.study.studies import LeavesAtOnce, rehearse
from tests.app.ui.driver import Driver, Mission
from tests.helpers import config_of, reschu
from tests.manual import DOCS


def play_until(mission, is_time):
    driver = DemoDriver(mission.screen, mission.send)
    while mission.trial.running and not is_time(mission.trial):
        driver.tick(mission.clock_ns)
        mission.frame(80, draw=bool(mission.view.search))
    mission.await_pictures()
    for _ in range(6):
        mission.frame(0)
    return mission.window.surface


def worth_showing(trial):
    shown, outlook = trial.view.suggestion, trial.estimate.outlook
    is_busy = outlook.waits and max(outlook.risk.values(), default=0) > 0.3
    return trial.now_ms > 150_000 and is_busy and shown and not trial.view.search


def icon():
    """A vehicle in the forecast's ring, on its way to a target."""
    picture = Image.new("RGBA", (1024, 1024))
    draw = ImageDraw.Draw(picture)
    draw.rounded_rectangle((16, 16, 1008, 1008), 200, (26, 78, 142))
    draw.line((400, 620, 770, 250), "white", 36)
    draw.regular_polygon((770, 250, 160), 4, 45, (240, 80, 70))
    draw.circle((400, 620), 270, (26, 78, 142), "white", 56)
    draw.pieslice((260, 440, 540, 1040), 180, 360, (128, 224, 255))
    return picture.resize((256, 256), Image.Resampling.LANCZOS)


def has_come_true(ui):
    """Whether a forecast has just come true, with something to show in each of the cards."""
    trial, turns = ui.trial, ui.track_record.turns
    is_fresh = len(turns) > 8 and turns[-1].came_true and trial.now_ms - turns[-1].time_ms < 2000
    outlook = trial.estimate.outlook
    return is_fresh and outlook.waits and outlook.risk and not trial.view.search


def missions():
    with Mission(config_of("duke-6", seed=3, assistant="expert")) as mission:
        mission.screen.ui.marks_outlook = True
        pygame.image.save(busy := play_until(mission, worth_showing), DOCS / "mission.jpg")
        pygame.image.save(busy.subsurface(472, 34, 780, 909), ASSETS / "launcher.jpg")
        searching = play_until(mission, lambda trial: trial.view.search and trial.view.search.mark)
        pygame.image.save(searching.subsurface(0, 0, 452, 780), DOCS / "visual-task.jpg")
    with Mission(config_of("duke-4", seed=1), size=(1568, 800), lecture=True) as mission:
        mission.screen.ui.marks_outlook = True
        shown = play_until(mission, lambda trial: has_come_true(mission.screen.ui))
        pygame.image.save(shown, DOCS / "outlook.jpg")


def replay(folder):
    reschu("simulate", "--operator", _slow_user(folder), "--seed", 2, "--db", folder / "one.db")
    screen = ReplayScreen(recording_of(folder / "one.db", 1), lecture=True)
    warnings = TrackRecord().read(screen.recording.all_estimates).warnings
    with Window((1455, 800)) as window:
        driver = Driver(window, screen)
        screen.seek(max((w for w in warnings if w.came_true), key=_lead_ms).time_ms + 1000)
        screen.ui.images.wait()
        driver.frame(0)
        pygame.image.save(window.surface, DOCS / "replay.jpg")
        screen.ui.images.close()


def _lead_ms(verdict):
    return verdict.time_ms - verdict.forecast_ms


def _slow_user(folder):
    profile = {"kind": "rich", "diligence": {"detours": 0.05}}
    (file := folder / "user.json").write_text(
        json.dumps({"participant": "student", "profile": profile})
    )
    return file


def studies(folder):
    for name, people, chart, picture in (
        ("example", 12, "01-score.svg", "score.svg"),
        ("adaptive", 2, "minute-*automation-on.svg", "automation.svg"),
    ):
        on = "--db", folder / f"{name}.db"
        reschu("run", name, "--simulate", "--people", people, *on)
        files = "--out", folder / f"{name}.html", "--figures", folder / name
        reschu("report", "--include", "simulated", *files, *on)
        shutil.copy(next((folder / name).glob(chart)), DOCS / picture)
    reschu("check", "example", "--preview", folder / "pages")
    Image.open(min((folder / "pages").glob("*tlx*"))).convert("RGB").save(DOCS / "form.jpg")
    study = Study("example")
    with chdir(folder), Database(Path("fleet.db"), create=True) as database, Window(SIZE) as window:
        for who in ("001", "002", "003"):
            leaves = LeavesAtOnce(database, who) if who == "003" else None
            rehearse(study, database, who, leaves, "real", confirmed=True)
        entries = roster(database, study.protocol.name)
        listed = RosterPage(Strings(), "fleet-study", entries, 4, None, database.path)
        for page, picture in ((HomePage(Strings(), None), "launcher"), (listed, "sessions")):
            Driver(window, page).frame()
            pygame.image.save(window.surface, DOCS / f"{picture}.jpg")


def main():
    icon().save(ASSETS / "icon.png")
    os.environ["SDL_VIDEODRIVER"] = os.environ["SDL_AUDIODRIVER"] = "dummy"
    missions()
    with TemporaryDirectory() as folder:
        replay(Path(folder))
        studies(Path(folder))


if __name__ == "__main__":
    main()
