"""Runs a whole session in the window with real LSL streams, and a pseudo-terminal as its port."""

import json
import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pygame
import pylsl
import pytest

from app import api
from app.common.errors import Refusal
from app.devices.device_check import check_devices
from app.devices.rig import Rig
from app.store.database import Database
from app.study.admission import SessionRequest
from app.study.session import Session
from app.trial import gaze_check
from app.trial.instruments import Instruments
from app.trial.viewing import Viewing
from app.ui import study_presenter
from app.ui.screens.gaze_screens import GazeCheckScreen
from app.ui.screens.mission import MissionScreen
from app.ui.screens.pages import TextScreen
from app.ui.toolkit.window import Window
from tests.app.study.studies import write_study
from tests.end_to_end.tracker import keep_to_loopback, tracker

STUDY = """
name = "eyes"
gaze = "Eye"
screen_cm = [40, 30]
distance_cm = 60
lsl = true
channels = [{ signal = "true_s", stream = "eye", channel = "true_s" }]
steps = [
    { type = "consent", text = "May we?" },
    { type = "gaze_check" },
    { type = "rest", duration_s = 1 },
    { type = "trial", scenario = "mit-1", duration_s = 18 },
]
"""


class Participant:
    """Acts once a frame. The tracker is upside down at first, and fails in mid-trial."""

    def __init__(self, window, folder, stack):
        self.window, self.file, self.stack = window, folder / "gaze", stack
        self.sender = self.start("booth 1")
        self.checks, self.asked, self.markers, self.deeds = [], [], None, 0

    def start(self, source_id):
        return self.stack.enter_context(tracker("Eye", source_id, 500, 1000, str(self.file)))

    def __call__(self, screen):
        if isinstance(screen, TextScreen):
            self.markers = self.markers or self.listen()
            self.asked += [screen] * (screen not in self.asked)
            screen.buttons()[0].press()
        elif isinstance(screen, GazeCheckScreen):
            self.checks += [screen] * (screen not in self.checks)
            place = screen.points_px[min(8, int(screen.elapsed_s / gaze_check.POINT_S))]
            x, y = np.add(place, self.window.place_px) / self.window.desktop_px
            self.file.write_text(f"{x} {y if self.checks[1:] else 1 - y}")
        elif isinstance(screen, MissionScreen):
            self.play(screen)

    def listen(self):
        inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", "reschu-events", timeout=20)[0])
        inlet.open_stream(20)
        return inlet

    def play(self, screen):
        if screen.phase != "mission":
            (screen.start if screen.phase == "ready" else screen.interruptions.leave)()
            screen.done = screen.phase == "end"
        elif screen.trial.now_ms > (2000, 3500, 99_000)[self.deeds]:
            if self.deeds:
                self.start("booth 1")
            else:
                pygame.event.post(pygame.Event(pygame.MOUSEBUTTONDOWN, pos=(9, 9), button=1))
                self.sender.kill()
                self.file.with_name("other").write_text("0.01 0.01")
                other = tracker("Eye", "booth 2", 500, 1000, str(self.file.with_name("other")))
                self.stack.enter_context(other)
            self.deeds += 1


def main(folder):
    keep_to_loopback()
    box, port = os.openpty()
    study = write_study(folder, STUDY)
    with ExitStack() as stack:
        database = stack.enter_context(Database(folder / "a.db", create=True))
        window = stack.enter_context(Window((800, 600)))
        person, run = Participant(window, folder, stack), study_presenter.loop.run

        def attended(window, screen):
            shown = screen.shown
            screen.shown = lambda *when: (shown(*when), person(screen))
            run(window, screen)

        study_presenter.loop.run = attended
        viewing = Viewing((1024, 768), (0, 0), (40, 30), 60)
        (finding,) = check_devices(Instruments(gaze="Eye"), viewing)
        assert finding.verdict == "ok" and "as tobii" in finding.says, finding
        with study_presenter.WindowPresenter(window, database) as presenter:
            request = SessionRequest("p", triggers=os.ttyname(port))
            assert Session(study, request, database, presenter).run().status == "finished"
            time.sleep(0.1)
            markers = [json.loads(own[0]) for own in person.markers.pull_chunk(0.5)[0]]
        with pytest.raises(Refusal, match='2 LSL streams are called "Eye"'):
            Rig(Instruments(gaze="Eye"))
    compare(database.path, [code for code in os.read(box, 999) if code], markers)
    print("matched")


def compare(path, codes, markers):
    names = "trials", "gaze", "channels", "gaze_checks", "triggers", "step_gaze"
    trials, gaze, channels, checks, triggers, step_gaze = api.read_tables(path, *names).values()
    assert checks["passed"].to_list() == [0, 1] and "flipped top to bottom" in checks["problem"][0]
    assert trials["gaze_accuracy_deg"][0] == checks["accuracy_deg"][1] < 0.1
    rest = step_gaze.filter(type="rest")
    assert abs(rest.height - 500) < 30
    assert trials["pupil"][0] - trials["pupil_change"][0] == pytest.approx(
        rest["pupil"].mean(), rel=1e-4
    )
    # Its own tracker came back, none of the other booth's came in, and no sample is missing.
    assert trials["devices_lost", "status"].row(0) == ("gaze true_s", "complete")
    assert gaze["x"].min() > 0 and gaze["time_s"].max() > 17.9 and trials["gaze_loss"][0] > 0.08
    assert (gaze["pupil"].diff().drop_nulls() != 1).sum() == 1
    assert np.ptp((channels["clock_s"] - channels["value"]).to_numpy()) < 0.01
    assert triggers["code"].to_list() == codes
    assert codes == [50, 51, 50, *[54] * 18, 51, 50, 52, 53, 51, 50, 40, 1, 41, 51], codes
    steps = [(m["type"], m["step"]) for m in markers if m["type"].startswith("step_")]
    assert steps == [(f"step_{what}", n) for n in (1, 2, 3, 4) for what in ("started", "ended")]


if __name__ == "__main__":
    main(Path(sys.argv[1]))
