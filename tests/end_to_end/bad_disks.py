"""Records onto a real file system that fills up or turns read-only."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from app.common.errors import Refusal
from app.store import writer as writer_module
from app.store.database import Database
from app.store.merge import merge
from app.store.reader import snapshot
from app.store.writer import Writer
from app.trial.runner import Trial
from tests.app.store.test_store import eventually
from tests.helpers import config_of, reschu


def fill(disk):
    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def in_trouble(database, disk):
    config = config_of("mit-4", participant="a")
    writer = Writer(database, config)
    trial = Trial(config, writer)
    trial.start()
    eventually(lambda: writer.trial_id)
    fill(disk)
    while not writer.trouble:  # the side file has room of its own at first
        trial.advance(trial.now_ms + 1000)
        eventually(lambda: not writer._queue)
        assert trial.running
    assert "full" in writer.trouble
    return writer, trial


def stored_events(database, trial_id):
    with snapshot(database) as reader:
        return reader.events(trial_id)


def main(folder):
    disk, spare = folder / "disk", folder / "spare"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", disk], check=True)
    writer_module.rescue_folders = lambda: [disk, spare]

    with Database(disk / "a.db", create=True) as database:
        writer, trial = in_trouble(database, disk)
        with pytest.raises(Refusal, match="disk is full"):
            Writer(database, config_of("mit-4"))
        (disk / "filler").unlink()
        eventually(lambda: not writer.trouble)
        trial.advance(600_000)
        writer.close()
        assert stored_events(database, 1) == trial.events and not writer.rescued_to
        print("resumed")

    for asked in (True, False):
        with Database(disk / "a.db") as database:
            writer, trial = in_trouble(database, disk)
            if asked:
                writer.save_elsewhere()
                eventually(lambda writer=writer: not writer.trouble)
            trial.advance(600_000)
            writer.close()
            (disk / "filler").unlink()
            with Database(writer.rescued_to) as rescued:
                assert merge(database, [rescued]).counts == {"updated": 1}
            assert stored_events(database, 3 - asked) == trial.events
    print("rescued")

    before = (disk / "a.db").read_bytes()
    subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
    for name in ("a.db", "new.db"):
        assert "read-only" in reschu("play", "--start", "--db", disk / name, fails=True).stderr
    assert (disk / "a.db").read_bytes() == before
    print("refused")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
