"""Runs a command in a process of its own for the launcher, which can follow and stop it.

They talk through small files: on Windows, a thread that waits on a pipe can hang a library's load.
"""

import _thread
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

_FOLDER = "RESCHU_JOB"
_POLL_S, _PATIENCE_S = 0.1, 5

is_job = _FOLDER in os.environ
state: list[tuple[str, float | None]] = []  # of the job that this process is: each bar, and how far


def serve() -> None:
    """If this process is a job, report its progress and heed a request to stop."""

    def attend(folder: Path) -> None:
        while folder.is_dir() and not (folder / "stop").exists():
            with suppress(OSError, IndexError):
                (folder / "progress").write_text("{}\t{}\n".format(*state[-1]), "utf-8")
            time.sleep(_POLL_S)
        _thread.interrupt_main()  # as Ctrl-C does, so that no file is left half written

    if folder := os.environ.pop(_FOLDER, None):
        Thread(target=attend, args=(Path(folder),), daemon=True).start()


class Job:
    def __init__(self, *arguments: object) -> None:
        self._scratch = TemporaryDirectory(prefix="reschu-", ignore_cleanup_errors=True)
        self._folder = folder = Path(self._scratch.name)
        self._stopped_s: float | None = None
        self._progress: tuple[str, float | None] = "", None
        with (folder / "out").open("wb") as out, (folder / "err").open("wb") as errors:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-X", "utf8", "-m", "app", *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=errors,
                env=os.environ | {_FOLDER: str(folder)},
            )

    @property
    def is_running(self) -> bool:
        if self._stopped_s and time.monotonic() - self._stopped_s > _PATIENCE_S:
            self._process.kill()
        return self._process.poll() is None

    @property
    def succeeded(self) -> bool:
        return self._process.poll() == 0

    @property
    def progress(self) -> tuple[str, float | None]:
        """What it is doing, and the share that is done if that is known."""
        with suppress(OSError, ValueError):  # it is just being written
            label, share = (self._folder / "progress").read_text("utf-8").split("\t")
            self._progress = label, None if share.strip() == "None" else min(1, float(share))
        return self._progress

    @property
    def output(self) -> str:
        return (self._folder / "out").read_text("utf-8", "replace").strip()

    @property
    def remarks(self) -> str:
        lines = (self._folder / "err").read_text("utf-8", "replace").splitlines()
        return "\n".join(line.removeprefix("reschu: ") for line in lines).strip()

    def stop(self) -> None:
        self._stopped_s = self._stopped_s or time.monotonic()
        (self._folder / "stop").touch()

    def close(self) -> None:
        self.stop()
        while self.is_running:
            time.sleep(_POLL_S / 5)
        self._scratch.cleanup()
