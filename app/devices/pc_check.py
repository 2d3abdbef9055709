"""Judges whether this PC is fit for a study. `app.ui` and `app.store` take the readings."""

import re
from pathlib import PurePath
from typing import Literal, NamedTuple

import psutil

Grade = Literal["ok", "warning", "problem"]

_SMALLEST_SCREEN = 1280, 720
_GOOD_INTERVAL_MS, _WORST_INTERVAL_MS = 20, 34  # at the 99th percentile; 34 is a dropped frame
_SYNCED_FOLDER = re.compile(
    r"onedrive|dropbox|google ?drive|icloud|cloudstorage|mobile documents|nextcloud|owncloud"
    r"|seafile|sciebo|pcloud|synology ?drive|[/\\](my drive|shared drives|box|box sync)[/\\]",
    re.IGNORECASE,
)
_NETWORK_SYSTEMS = ("nfs", "smb", "cifs", "afp", "webdav", "davfs", "sshfs", "rclone", "gvfs", "9p")


class Finding(NamedTuple):
    check: str
    verdict: Grade
    says: str


def grade(value: float, good: float, worst: float) -> Grade:
    """Grade a reading for which lower is better."""
    return "ok" if value <= good else "warning" if value <= worst else "problem"


def judge_display(width: int, height: int, monitors: int) -> Finding:
    says = f"{width} × {height} pixels, {monitors} monitor{'s' if monitors > 1 else ''}."
    if width < _SMALLEST_SCREEN[0] or height < _SMALLEST_SCREEN[1]:
        return Finding("display", "problem", f"{says} Below 1280 × 720 the text is too small.")
    return Finding("display", "ok", says)


def judge_frames(frames: dict[str, float]) -> Finding:
    interval_ms = frames["interval_p99_ms"]
    verdict = grade(interval_ms, _GOOD_INTERVAL_MS, _WORST_INTERVAL_MS)
    says = (
        f"99 in 100 frames came within {interval_ms:.1f} ms (16.7 is perfect) and took under "
        f"{frames['work_p99_ms']:.1f} ms to draw."
    )
    if verdict != "ok":
        says += " Close other programs, plug in the power, or use a smaller window."
    return Finding("frames", verdict, says)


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
