"""Stopwatches for the benchmarks."""

import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import psutil

from tests.end_to_end.x11 import Display
from tests.helpers import command_line


def report(name, figure):
    print(f"{name:<62}{figure}", flush=True)


def spread(values_ms, digits=1):
    return " / ".join(f"{value:.{digits}f}" for value in np.percentile(values_ms, [50, 99])) + " ms"


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def whole_process(*arguments):
    began = time.perf_counter()
    process = subprocess.Popen(
        command_line(*arguments), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    peak = 0
    with suppress(psutil.Error):
        while process.poll() is None:
            peak = max(peak, psutil.Process(process.pid).memory_info().rss)
            time.sleep(0.02)
    assert process.wait() == 0, arguments
    return f"{time.perf_counter() - began:.1f} s, {peak // 2**20} MiB"


def first_frame_s(env, *arguments, python=sys.executable, tree=None):
    """Time a command until its window shows. Without a window manager, full screen would wait."""
    display, began = Display(env["DISPLAY"]), time.perf_counter()
    command = [python, *command_line(*arguments, "--window", "1620x980")[1:]]
    with subprocess.Popen(command, env=env, cwd=tree, stderr=subprocess.DEVNULL) as program:
        while not display.pixel(200, 540):
            assert program.poll() is None, arguments
            time.sleep(0.003)
        seconds = time.perf_counter() - began
        program.kill()
    while display.pixel(200, 540):
        time.sleep(0.01)
    return seconds


def duke(folder):
    """The option that names a database of the Duke logs, or None without them."""
    if not (logs := os.environ.get("RESCHU_REFERENCE_LOGS")):
        report("this part", "skipped: needs RESCHU_REFERENCE_LOGS")
        return None
    db = ("--db", folder / "duke.db")
    if not db[1].exists():
        report("reschu import, the Duke logs", whole_process("import", logs, *db))
    return db


def tenfold(folder):
    """The same for ten copies of the logs, each with its own participants and clock."""
    db = ("--db", folder / "tenfold.db")
    if not db[1].exists():
        (folder / "logs").mkdir()
        for log, copy in product(
            Path(os.environ["RESCHU_REFERENCE_LOGS"]).glob("*.txt"), range(10)
        ):
            text = re.sub(
                r"(?m)^\d\d", lambda hour, c=copy: f"{(int(hour[0]) + c) % 24:02}", log.read_text()
            )
            (folder / "logs" / f"{copy}-{log.name}").write_text(text)
        report("reschu import, ten times the logs", whole_process("import", folder / "logs", *db))
    return db
