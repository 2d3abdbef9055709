"""Checks the data folder: its place, its space, and its speed as a scratch database finds it."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from app.common.errors import Refusal
from app.devices.pc_check import Finding, grade, is_shared
from app.store.database import Database
from app.store.rows import dataset_id

_GOOD_COMMIT_MS, _WORST_COMMIT_MS = 30, 200  # 30 keeps the promise of 50 ms from click to disk
_GOOD_SPACE, _WORST_SPACE = 2**30, 100 * 2**20


def check_storage(database_path: Path) -> list[Finding]:
    path = database_path.absolute()
    folder = next(parent for parent in path.parents if parent.exists())
    try:
        if path.exists():
            with Database(path, create=True) as database:
                database.check_writable()
        slowest_ms = sorted(commit_times_ms(folder))[-2]
    except Refusal as refusal:
        return [Finding("data file", "problem", str(refusal))]
    except OSError as error:
        return [Finding("data file", "problem", f"{folder} cannot be written: {error.strerror}.")]

    place = Finding("data file", "ok", f"{path} can be written.")
    if is_shared(path) or is_shared(path.resolve()):
        why = "is in a network or cloud-synced folder, which can damage a database in use"
        place = Finding("data file", "problem", f"{path} {why}. Use a local folder.")
    free = shutil.disk_usage(folder).free
    space = f"{free / 2**30:.1f} GiB free; an hour of trials takes under 20 MiB."
    speed = f"99 in 100 writes reached the disk within {slowest_ms:.1f} ms."
    return [
        place,
        Finding("space", grade(-free, -_GOOD_SPACE, -_WORST_SPACE), space),
        Finding("write speed", grade(slowest_ms, _GOOD_COMMIT_MS, _WORST_COMMIT_MS), speed),
    ]


def commit_times_ms(folder: Path, commits: int = 100) -> list[float]:
    times = []
    with (
        TemporaryDirectory(dir=folder, prefix=".reschu-doctor-") as scratch,
        Database(Path(scratch) / "probe.db", create=True) as database,
    ):
        for number in range(commits):
            began = perf_counter()
            with database.writing(checkpoint=False) as connection:  # as nearly all of a trial's are
                dataset_id(connection, str(number))
            times.append((perf_counter() - began) * 1000)
    return times
