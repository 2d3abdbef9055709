"""Judges whether this PC is fit for a study. The checks that need a window are in `app.ui`."""

import re
import shutil
from pathlib import Path, PurePath
from typing import Literal, NamedTuple

import psutil

from app.errors import Refusal
from app.store.database import Database
from app.store.probe import commit_times_ms

Verdict = Literal["ok", "warning", "problem"]

_SMALLEST_SCREEN = 1280, 720
_GOOD_INTERVAL_MS, _WORST_INTERVAL_MS = 20, 34  # at the 99th percentile; 34 is a dropped frame
_GOOD_COMMIT_MS, _WORST_COMMIT_MS = 30, 200  # 30 keeps the promise of 50 ms from click to disk
_GOOD_SPACE, _WORST_SPACE = 2**30, 100 * 2**20
_SYNCED_FOLDER = re.compile(
    r"onedrive|dropbox|google ?drive|icloud|cloudstorage|mobile documents|nextcloud|owncloud"
    r"|seafile|sciebo|pcloud|synology ?drive|[/\\](my drive|shared drives|box|box sync)[/\\]",
    re.IGNORECASE,
)
_NETWORK_SYSTEMS = ("nfs", "smb", "cifs", "afp", "webdav", "davfs", "sshfs", "rclone", "gvfs", "9p")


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


def is_shared(path: PurePath) -> bool:
    """Whether it is on a network drive, or in a folder that a cloud service keeps in step."""
    if _SYNCED_FOLDER.search(str(path)) or path.drive.startswith("\\\\"):
        return True
    drives = [d for d in psutil.disk_partitions(all=True) if path.is_relative_to(d.mountpoint)]
    drive = max(drives, key=lambda drive: len(drive.mountpoint), default=None)
    if drive is None:
        return False
    is_mapped = "remote" in drive.opts.split(",")  # on Windows
    return is_mapped or any(name in drive.fstype.lower() for name in _NETWORK_SYSTEMS)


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
        Finding("space", _grade(-free, -_GOOD_SPACE, -_WORST_SPACE), space),
        Finding("write speed", _grade(slowest_ms, _GOOD_COMMIT_MS, _WORST_COMMIT_MS), speed),
    ]
