"""Kills the real program in mid-click, and compares its database with what was injected."""

import shutil
import sqlite3
import time
from contextlib import closing
from random import Random
from typing import NamedTuple

from app.analysis.verify import verify
from app.store.database import Database
from app.store.integrity import file_problems
from app.store.reader import snapshot
from tests.end_to_end.x11 import Display
from tests.end_to_end.xserver import Program


class Aftermath(NamedTuple):
    clicks: int
    oldest_lost_ms: float  # how long before the kill the first lost click was sent
    oldest_lost_from_copy_ms: float  # the same for a copy of the database file alone
    status: str
    problems: list[str]


def kill_once(env, folder, seed):
    random, db, display, sent = (
        Random(seed),
        folder / f"kill-{seed}.db",
        Display(env["DISPLAY"]),
        [],
    )
    arguments = ("play", "--scenario", "pickett", "--start", "--seed", seed, "--window", "1620x980")
    with Program(env, db, *arguments, "--assistant", "expert") as game:
        game.wait_for("SELECT 1 FROM trials")
        kill_at = time.perf_counter() + random.uniform(0.2, 3.2)
        while time.perf_counter() < kill_at:
            place = random.randint(460, 1260), random.randint(25, 930)
            display.move(*place)
            sent.append((display.button(True), place))
            display.button(False)
            time.sleep(max(0, min(random.uniform(0.002, 0.02), kill_at - time.perf_counter())))
        killed_ns = time.perf_counter_ns()
        game.process.kill()
    display.close()
    copy = shutil.copy(db, folder / f"copy-{seed}.db")

    def oldest_lost_ms(path):
        with closing(sqlite3.connect(path)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)
            kept = connection.execute(
                "SELECT x, y FROM inputs WHERE kind = 'mouse_down'"
            ).fetchall()
        assert kept == [place for _, place in sent[: len(kept)]]
        return (killed_ns - sent[len(kept)][0]) / 1e6 if len(kept) < len(sent) else 0

    lost, lost_from_copy = oldest_lost_ms(db), oldest_lost_ms(copy)
    with Database(db) as database, snapshot(database) as reader:
        (trial,) = reader.trials()
        problems = file_problems(reader.database) + verify(reader, trial).problems
    return Aftermath(len(sent), lost, lost_from_copy, trial.status, problems)
