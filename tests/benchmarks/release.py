"""This code beside release 0.1.0, taking turns in one run. It needs uv and the git history.

Both read the same 500 synthetic trials, which the release records.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np

from app.store.database import Database
from tests.benchmarks.interfaces import LAYOUT
from tests.benchmarks.measuring import first_frame_s, report, spread, timed
from tests.end_to_end.xserver import xvfb

RELEASE = "b248ae8"
HERE = Path(__file__).parents[2]
RECORD = """
import sys
from pathlib import Path
from app.store.database import Database
from tests.benchmarks.interfaces import _record
with Database(Path(sys.argv[1]), create=True) as database:
    for seed in range(500):
        _record(database, seed)
"""
# Ten seconds after the replay opens, it jumps into each visual task until that picture is ready.
SEEK = """
import sys, time
from pathlib import Path
from app.store.database import Database
from app.store.reader import snapshot
from app.ui.screens.replay import Recording, ReplayScreen
with Database(Path(sys.argv[1])) as database, snapshot(database) as reader:
    screen = ReplayScreen(Recording(reader, 1))
images = screen.ui.images if hasattr(screen, "ui") else screen.desk.studio  # as 0.1.0 names it
screen.shown(0, 0)
time.sleep(10)
for time_ms, scene in screen.recording.scenes[::-1]:
    began = time.perf_counter()
    screen.seek(time_ms + 1)
    while not images.picture(scene):
        time.sleep(0.001)
    print(time.perf_counter() - began)
    time.sleep(1)
"""


def _interpreter(tree):
    return sys.executable if tree == HERE else tree / ".venv" / "bin" / "python"


def _python(tree, *arguments, env=None):
    done = subprocess.run(
        [_interpreter(tree), *map(str, arguments)],
        cwd=tree,
        env=env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def _check_out(folder):
    folder.mkdir()
    archive = subprocess.run(["git", "archive", RELEASE], cwd=HERE, capture_output=True, check=True)
    subprocess.run(["tar", "x"], cwd=folder, input=archive.stdout, check=True)
    subprocess.run(["uv", "sync", "--quiet", "--compile-bytecode"], cwd=folder, check=True)
    # Its benchmark must fill whichever screen it is given, as ours does.
    script = folder / "tests/benchmarks/in_window.py"
    script.write_text(script.read_text().replace("Window((1920, 1080))", "Window(fullscreen=True)"))
    return folder


def _both(name, figures):
    report(name, "0.1.0: {:<24}now: {}".format(*figures))


def _in_window(trees, size):
    runs = [[], []]
    with xvfb(*size) as env:
        for _ in range(3):
            for own, tree in zip(runs, trees, strict=True):
                output = _python(tree, "-m", "tests.benchmarks.in_window", "busiest", env=env)
                own.append(json.loads(output))
        blank = json.loads(_python(HERE, "-m", "tests.benchmarks.in_window", "blank", env=env))
    for key in ("work_median_ms", "work_p99_ms", "interval_p99_ms"):
        _both(f"{size}, {key}, middle of 3", [np.median([r[key] for r in own]) for own in runs])
    report("  interval_p99_ms with nothing to draw", blank["interval_p99_ms"])
    _both("  click stamp", [spread([e for r in own for e in r["errors_ms"]], 2) for own in runs])


def _trees(folder):
    old = folder / "release"
    trees = old if old.exists() else _check_out(old), HERE
    for tree in trees:
        _python(tree, "-m", "compileall", "-q", "app", "hmm", "sim")
    return trees


def release_window(folder):
    for size in ((1920, 1080), (3840, 2160)):
        _in_window(_trees(folder), size)


def release_data(folder):
    trees = _trees(folder)
    dbs = folder / "released.db", folder / "migrated.db"
    _python(trees[0], "-c", RECORD, dbs[0])
    with closing(sqlite3.connect(dbs[0])) as connection, connection:  # as a window would log it
        connection.execute("UPDATE notes SET data = ? WHERE kind = 'layout'", [json.dumps(LAYOUT)])
    Database(Path(shutil.copy(*dbs))).close()
    pairs = list(zip(trees, dbs, strict=True))
    with xvfb(1620, 980) as env:
        starts = [
            [
                first_frame_s(env, "play", "--db", db, python=_interpreter(tree), tree=tree)
                for tree, db in pairs
            ]
            for _ in range(7)
        ]
    _both("play, to the first frame", [f"{s:.2f} s" for s in np.median(starts, axis=0)])
    env = os.environ | {"SDL_VIDEODRIVER": "dummy"}
    seeks = (map(float, _python(tree, "-c", SEEK, db, env=env).split()) for tree, db in pairs)
    _both("Seek into a visual task", [f"{np.median(list(own)):.2f} s" for own in seeks])
    for name, arguments in {
        "export --no-pointer": lambda db: ("--db", db, "--out", db.with_suffix("")),
        "verify": lambda db: ("--db", db),
        "import": lambda db: (db, "--db", db.with_suffix(".merged.db")),
        "report": lambda db: ("--db", db, "--out", db.with_suffix(".html")),
        "users fit": lambda db: ("--db", db, "--out", db.with_suffix(".users")),
    }.items():
        commands = [(tree, "-m", "app", *name.split(), *arguments(db)) for tree, db in pairs]
        _both(name, [f"{timed(lambda own=own: _python(*own)):.1f} s" for own in commands])
