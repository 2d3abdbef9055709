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
from random import Random

import numpy as np

from app.recording import Recording
from app.records import Note, PointerMove, RawInput
from app.store.database import Database
from app.store.reader import snapshot
from app.store.writer import Writer
from app.trial import Trial, run_headless
from sim.operators.expert import Expert
from tests.benchmarks.measuring import report, spread, timed, whole_process
from tests.benchmarks.models import dynamax, hmmlearn, steps, training
from tests.end_to_end.kills import kill_once
from tests.end_to_end.x11 import Display
from tests.end_to_end.xserver import xvfb
from tests.helpers import command_line, reschu, setup_of


def in_window(env, measure):
    command = [sys.executable, "-m", "tests.benchmarks.in_window", measure]
    return json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout)


def window(folder):
    with xvfb(1920, 1080) as env:
        ours = in_window(env, "busiest")
        for name in ("work", "interval"):
            figure = f"{ours[f'{name}_median_ms']:.1f} / {ours[f'{name}_p99_ms']:.1f} ms"
            report(f"Frame {name}, median / p99", figure)
        report("Click stamp error, median / p99", spread(ours["errors_ms"]))
        report(
            "  the same in a plain 60 Hz loop", spread(in_window(env, "plain_loop")["errors_ms"])
        )
        display, times = Display(env["DISPLAY"]), []
        for _ in range(8):
            began = time.perf_counter()
            with subprocess.Popen(command_line("--db", folder / "unused.db"), env=env) as launcher:
                while display.pixel(200, 540) != 0xEEEEEE:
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
        setups = [setup_of(name, seed) for seed in range(1000, 1030)]
        times = [1000 * timed(lambda s=s: run_headless(s, Expert())) for s in setups]
        report(f"Headless expert trial, {name}, median", f"{np.median(times):.0f} ms")
    long = setup_of(setup_of("mit-4").scenario.model_copy(update={"duration_s": 6000}))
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


def with_pointer_traffic(database, seed):
    """A ten-minute trial with 300 clicks, and the pointer moving for a third of the time."""
    setup, random = (
        setup_of("mit-4", seed, participant=f"p{seed % 50}", assistant=["expert", None][seed % 2]),
        Random(seed),
    )
    with Writer(database, setup) as writer:
        writer.add(Note(0, "layout", {"window": [1620, 980], "map_area": [457, 20, 810, 923]}))
        run_headless(setup, Expert(2000, 12_000), writer)
        for time_ms in range(0, 600_000, 50):
            place = random.randrange(1280), random.randrange(980)
            writer.add(PointerMove(time_ms, *place))
            for kind in ("mouse_down", "mouse_up") if time_ms % 2000 == 0 else ():
                writer.add(
                    RawInput(
                        time_ms,
                        time_ms * 1000,
                        "mission",
                        kind,
                        "left",
                        None,
                        *place,
                        "map",
                        1,
                        1,
                        None,
                    )
                )


def start_ms(path):
    """From opening the database to the first commit of a new trial."""
    setup = setup_of("mit-4", participant="new")
    began = time.perf_counter()
    with Database(path, create=True) as database:
        with snapshot(database) as reader:
            reader.scenes_seen(setup.dataset, "new")
        with Writer(database, setup) as writer:
            Trial(setup, writer).start()
    return (time.perf_counter() - began) * 1000


def commands(folder):
    report("reschu --help", f"{min(timed(lambda: reschu('--help')) for _ in range(3)):.2f} s")
    report("reschu simulate --trials 100", whole_process("simulate", "--trials", 100, "--seed", 1))
    path, made = folder / "large.db", 0
    for count in (50, 500):
        with Database(path, create=True) as database:
            for made in range(made + 1, count + 1):  # noqa: B020
                with_pointer_traffic(database, made)
        out = folder / str(count)
        for name, arguments in {
            "trials": ("trials",),
            "export --no-pointer": ("export", "--no-pointer", "--out", out / "lean"),
            "export": ("export", "--out", out / "all"),
            "report": ("report", "--out", out / "report.html"),
            "verify": ("verify",),
            "evaluate": ("evaluate",),
        }.items():
            report(f"reschu {name}, {count} trials", whole_process(*arguments, "--db", path))
        report(
            f"reschu import, a database of {count} trials",
            whole_process("import", path, "--db", out / "merged.db"),
        )
        sizes = (file.stat().st_size / 2**20 for file in (path, out / "report.html"))
        report("  sizes of the database and the report", "{:.0f} and {:.1f} MiB".format(*sizes))
    with Database(path) as database, snapshot(database) as reader:
        recording = Recording(reader, 1)
    times = [
        1000 * timed(lambda n=n: recording.seek(Random(n).randrange(600_000))) for n in range(200)
    ]
    report("Replay's seek, to the world being ready, median / p99", spread(times))
    for name, where in (("an empty database", folder / "empty.db"), ("500 trials", path)):
        report(
            f"Starting a trial on {name}",
            f"{np.median([start_ms(where) for _ in range(7)]):.0f} ms",
        )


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
    for part in (window, memory, core, commands, kills, steps, training, hmmlearn, dynamax)
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or PARTS:
            if name in ("window", "memory", "kills") and not shutil.which("Xvfb"):
                report(name, "skipped: needs Xvfb")
            else:
                PARTS[name](Path(scratch))
