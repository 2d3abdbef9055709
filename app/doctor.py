"""Judges whether this PC is fit for a study. The checks that need a window are in `app.ui`."""

import shutil
from pathlib import Path
from typing import Literal, NamedTuple

from app.errors import Refusal
from app.store.database import Database
from app.store.probe import commit_times_ms

Verdict = Literal["ok", "warning", "problem"]

_SMALLEST_SCREEN = 1280, 720
_GOOD_INTERVAL_MS, _WORST_INTERVAL_MS = 20, 34  # at the 99th percentile; 34 is a dropped frame
_GOOD_COMMIT_MS, _WORST_COMMIT_MS = 30, 200  # 30 keeps the promise of 50 ms from click to disk
_GOOD_SPACE, _WORST_SPACE = 2**30, 100 * 2**20
_SYNCED_FOLDERS = ("onedrive", "dropbox", "google drive", "googledrive", "icloud", "cloudstorage")


class Finding(NamedTuple):
    check: str
    verdict: Verdict
    says: str


def _grade(value: float, good: float, worst: float) -> Verdict:
    """Lower is better."""
    return "ok" if value <= good else "warning" if value <= worst else "problem"


def judge_display(width: int, height: int, monitors: int) -> Finding:
    says = f"{width} × {height} pixels, {monitors} monitor{'s' * (monitors > 1)}."
    if width < _SMALLEST_SCREEN[0] or height < _SMALLEST_SCREEN[1]:
        return Finding("display", "problem", f"{says} Below 1280 × 720 the text is too small.")
    return Finding("display", "ok", says)


def judge_frames(frames: dict[str, float]) -> Finding:
    interval_ms = frames["interval_p99_ms"]
    verdict = _grade(interval_ms, _GOOD_INTERVAL_MS, _WORST_INTERVAL_MS)
    says = (
        f"99 in 100 frames came within {interval_ms:.1f} ms (16.7 is perfect) and took under "
        f"{frames['work_p99_ms']:.1f} ms to draw."
    )
    advice = " Close other programs, plug in the power, or use a smaller window."
    return Finding("frames", verdict, says + advice * (verdict != "ok"))


def judge_audio(works: bool) -> Finding:
    if works:
        return Finding("audio", "ok", "A sound device is open; you should have heard a chime.")
    return Finding("audio", "warning", "No sound device. Trials run, but without their sounds.")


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
    if str(path).startswith("\\\\") or any(name in str(path).lower() for name in _SYNCED_FOLDERS):
        why = "is in a network or cloud-synced folder, which can damage a database in use"
        place = Finding("data file", "problem", f"{path} {why}. Use a local folder.")
    free = shutil.disk_usage(folder).free
    space = f"{free / 2**30:.1f} GiB free; an hour of trials takes under 20 MiB."
    speed = f"99 in 100 writes reached the disk within {slowest_ms:.1f} ms."
    return [
        place,
        Finding("space", _grade(-free, -_GOOD_SPACE, -_WORST_SPACE), space),
        Finding("write speed", _grade(slowest_ms, _GOOD_COMMIT_MS, _WORST_COMMIT_MS), speed),
    ]
