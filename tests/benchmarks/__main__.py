"""Prints the figures of docs/performance.md.

Run `python -m tests.benchmarks` on a quiet machine, or name some of the PARTS below.
Those in the window need Linux with Xvfb.
"""

import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from app.store.database import Database
from app.store.writer import Writer
from app.trial.records import PointerMove
from app.trial.runner import Trial, run_headless
from sim.operators.expert import Expert
from tests.benchmarks.bench import groups, gym
from tests.benchmarks.instruments import fixations, tracker
from tests.benchmarks.interfaces import interfaces
from tests.benchmarks.measuring import report, spread, timed
from tests.benchmarks.models import agreement, dynamax, hmmlearn, steps, training, unseen
from tests.benchmarks.policies import policies
from tests.benchmarks.release import release_data, release_window
from tests.benchmarks.statistics import statistics
from tests.benchmarks.users import assistants, users
from tests.end_to_end.kills import kill_once
from tests.end_to_end.x11 import Display
from tests.end_to_end.xserver import xvfb
from tests.helpers import command_line, config_of


def in_window(env, measure):
    command = [sys.executable, "-m", "tests.benchmarks.in_window", measure]
    return json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout)


def window(folder):
    with xvfb(1920, 1080) as env:
        ours = in_window(env, "busiest")
        for name in ("work", "interval"):
            figure = f"{ours[f'{name}_median_ms']:.1f} / {ours[f'{name}_p99_ms']:.1f} ms"
            report(f"Frame {name}, median / p99", figure)
        watched = in_window(env, "watched")
        report("  the same with the live view open, p99", f"{watched['interval_p99_ms']:.1f} ms")
        floor = in_window(env, "blank")
        report("  the same with nothing to draw, p99", f"{floor['interval_p99_ms']:.1f} ms")
        report("Click stamp error, median / p99", spread(ours["errors_ms"]))
        report(
            "  the same in a plain 60 Hz loop", spread(in_window(env, "plain_loop")["errors_ms"])
        )
        display, times = Display(env["DISPLAY"]), []
        for _ in range(8):
            began = time.perf_counter()
            with subprocess.Popen(command_line("--db", folder / "unused.db"), env=env) as launcher:
                while display.pixel(960, 110) != 0xEEEEEE:
                    time.sleep(0.003)
                times.append(time.perf_counter() - began)
                launcher.kill()
            time.sleep(0.3)
        report("Command to the launcher's first frame, warm", f"{np.median(times[1:]):.2f} s")


def memory(folder):
    with xvfb(1920, 1080) as env:
        result = in_window(env, "long_run")
    report("Memory after each of 12 trials (96 minutes), MiB", result["resident_mib"])
    report("  its peak", f"{result['peak_mib']} MiB")


def core(folder):
    for name in ("pickett", "mit-4", "duke-6"):
        configs = [config_of(name, seed) for seed in range(1000, 1030)]
        times = [1000 * timed(lambda s=s: run_headless(s, Expert())) for s in configs]
        report(f"Headless expert trial, {name}, median", f"{np.median(times):.0f} ms")
    long = config_of(config_of("mit-4").scenario.model_copy(update={"duration_s": 6000}))
    report(
        "  mit-4, ten times as long", f"{1000 * timed(lambda: run_headless(long, Expert())):.0f} ms"
    )

    with Database(folder / "lag.db", create=True) as database, Writer(database, long) as writer:
        Trial(long, writer).start()
        watcher, lags = sqlite3.connect(database.path), []
        for number in range(1, 301):
            time.sleep(np.random.default_rng(number).uniform(0, 0.02))
            began = time.perf_counter()
            writer.add(PointerMove(0, 0, 0))
            while watcher.execute("SELECT count(*) FROM pointer").fetchone()[0] < number:
                time.sleep(0.0005)
            lags.append((time.perf_counter() - began) * 1000)
        watcher.close()
    report("Record to commit, median / p99", spread(lags))


def kills(folder):
    with xvfb(1620, 980) as env:
        runs = [kill_once(env, folder, seed) for seed in range(100)]
    sound = sum(run.status == "interrupted" and not run.problems for run in runs)
    report("Kills that left a sound database, of 100", sound)
    report("  clicks injected", sum(run.clicks for run in runs))
    report("  oldest click lost", f"{max(run.oldest_lost_ms for run in runs):.0f} ms")
    report(
        "  the same for the file alone",
        f"{max(run.oldest_lost_from_copy_ms for run in runs):.0f} ms",
    )


PARTS = {
    part.__name__: part
    for part in (
        release_window,
        release_data,
        window,
        memory,
        core,
        steps,
        kills,
        interfaces,
        training,
        agreement,
        unseen,
        hmmlearn,
        dynamax,
        assistants,
        users,
        policies,
        tracker,
        fixations,
        statistics,
        gym,
        groups,
    )
}
_NEED_A_SCREEN = "release_window release_data window memory kills interfaces tracker"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or PARTS:
            if name in _NEED_A_SCREEN.split() and not shutil.which("Xvfb"):
                report(name, "skipped: needs Xvfb")
            else:
                PARTS[name](Path(scratch))
