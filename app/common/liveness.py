"""Tells whether the process that opened a trial or a session is still running."""

import psutil


def this_process() -> str:
    """Name this process by its number and its start time, since numbers are reused."""
    process = psutil.Process()
    return f"{process.pid}@{process.create_time():.2f}"


def is_alive(name: str | None) -> bool:
    if not name:
        return False
    pid, _, started = name.partition("@")
    try:
        process = psutil.Process(int(pid))
        is_the_same = abs(process.create_time() - float(started)) < 2  # the clock may be adjusted
        return is_the_same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
