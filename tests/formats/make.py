"""Writes a small synthetic database in today's format: `python -m tests.formats.make`.

Run it once for each new format. The files of earlier formats are never changed.
"""

import os
import tempfile
from pathlib import Path

from app.store.database import Database
from app.store.schema import REVISION
from app.store.writer import Writer
from app.study.presenter import Rehearsal
from app.ui.demo.demo_driver import DemoDriver
from sim.core.commands import SendMessage
from tests.app.study.studies import rehearse, write_study
from tests.app.ui.driver import Mission

STUDY = """
name = "fixture"
[[steps]]
type = "trial"
scenario = "mit-1"
assistant = "expert"
duration_s = 22
settings.fleet = { vehicles = ["male"], places = [[112, 160]] }
settings.script = [{ type = "chat", at_s = 21, ask = "waiting" }]
[[steps]]
type = "questionnaire"
questionnaire = "workload"
"""


class ByPointer(Rehearsal):
    def mission(self, step, config):
        with Writer(self._database, config) as writer, Mission(config, skip_ready=False) as mission:
            for earlier in mission.tape:
                writer.add(earlier)
            mission.trial.listeners.append(writer.add)
            mission.press("start")
            driver = DemoDriver(mission.screen, mission.send)
            while mission.trial.running:
                driver.tick(mission.clock_ns)
                mission.frame(40)
                if mission.view.chat:
                    mission.screen.submit(SendMessage("0"))


if __name__ == "__main__":
    os.environ["SDL_VIDEODRIVER"] = os.environ["SDL_AUDIODRIVER"] = "dummy"
    path = Path(__file__).parent / f"{REVISION}.db"
    assert not path.exists()
    with tempfile.TemporaryDirectory() as folder, Database(path, create=True) as database:
        rehearse(write_study(Path(folder), STUDY), database, "007", ByPointer(database, "007"))
        database.scrub()
