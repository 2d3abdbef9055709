"""Ten minutes in a real window with a 1,200 Hz stream and a trigger port. Run it isolated."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from app import api
from app.devices.rig import Rig
from app.store.database import Database
from app.trial.instruments import DEFAULT_CODES, Instruments
from app.ui.toolkit.timing import FrameStatistics
from app.ui.toolkit.window import Window
from tests.benchmarks.in_window import Played, errors_ms, inject, mission, status_mib
from tests.benchmarks.measuring import report, spread
from tests.end_to_end.tracker import keep_to_loopback, tracker
from tests.end_to_end.xserver import xvfb

RATE_HZ = 1200
TRIGGER_BOX = """
import os, time
while codes := os.read(0, 99):
    heard_ns = time.perf_counter_ns()
    print(*(f"{code} {heard_ns}" for code in codes), flush=True)
"""


class Tracked(Played):
    """Plays for eight minutes, and then stays in a search while clicks are injected."""

    injector, resident_mib = None, ()

    def play(self):
        if self.trial.now_ms >= 120_000 * (1 + len(self.resident_mib)):
            self.resident_mib += (status_mib("VmRSS"),)
        if self.injector or not self.trial.running:
            return
        if self.trial.now_ms < 480_000 or not self.trial.view.search:
            super().play()
        else:
            self.injector, self.log.frames = inject(), FrameStatistics()


def main(folder):
    keep_to_loopback()
    box, port = os.openpty()
    instruments = Instruments(
        gaze="Eye", triggers=os.ttyname(port), screen_cm=(53, 30), distance_cm=60
    )
    with xvfb(1920, 1080) as env, (folder / "codes").open("w") as codes:
        os.environ |= env
        with (
            subprocess.Popen(
                [sys.executable, "-c", TRIGGER_BOX], stdin=box, stdout=codes
            ) as reader,
            tracker("Eye", rate_hz=RATE_HZ, ahead_s=1000) as sender,
            Database(folder / "tracked.db", create=True) as database,
            Window((1920, 1080)) as window,
            Rig(instruments) as rig,
            mission(Tracked, window, database, 1, rig=rig) as screen,
        ):
            reader.kill()
    gaze, inputs = api.read_tables(database.path, "gaze", "inputs").values()
    numbers, opened_s = gaze["pupil"].to_numpy() - 1, screen.log.opened_ns / 1e9
    report("Samples stored; missing", f"{len(numbers)}; {np.ptp(numbers) + 1 - len(numbers):.0f}")
    report("  mission time from; to", f"{gaze['time_s'].min():.3f}; {gaze['time_s'].max():.3f} s")
    off_s = gaze["clock_s"].to_numpy() + opened_s - (sender.began_s + numbers / RATE_HZ)
    report("Gaze time against its true time, median / p99", spread(1000 * abs(off_s), 3))
    report("Memory every two minutes, MiB", screen.resident_mib)
    frames = screen.log.frames.summary()
    for name in ("work", "interval"):
        figure = f"{frames[f'{name}_median_ms']:.1f} / {frames[f'{name}_p99_ms']:.1f} ms"
        report(f"Frame {name}, median / p99", figure)
    stamps_ns = 1e9 * (inputs.filter(kind="mouse_down")["clock_s"].to_numpy() + opened_s)
    late_ms = np.array(errors_ms(screen.injector, stamps_ns))
    report("Click stamp error, median / p99", spread(late_ms))
    code, heard_ns = np.array((folder / "codes").read_text().split(), int).reshape(-1, 2).T
    delays_ms = (heard_ns[code == DEFAULT_CODES["click"]] - stamps_ns) / 1e6 + late_ms
    figure = "{:.1f} / {:.1f} ms".format(*np.percentile(delays_ms, [50, 95]))
    report("Injected click to its trigger byte, median / p95", figure)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
