"""Times the disk under a folder, with a scratch database that is recorded to as a real one is."""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from app.store.database import Database
from app.store.rows import dataset_id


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
