"""What `Start RESCHU.exe` runs. There is no console, so output goes to a log and faults to a box.

It leans on nothing of the product's, since that may be what is broken.
"""

import ctypes
import faulthandler
import msvcrt
import os
import sys
import tempfile
import time
import traceback
from pathlib import Path

LOGS_KEPT = 20
STD_OUTPUT, STD_ERROR, ERROR_ICON, DOCUMENTS = -11, -12, 0x10, 5


def start_log():
    folder = Path(os.environ.get("LOCALAPPDATA") or tempfile.gettempdir(), "reschu", "logs")
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.getpid()}.log"
    sys.stdout = sys.stderr = log = path.open("w", 1, "utf-8", "backslashreplace")
    faulthandler.enable(log)
    for stream in (STD_OUTPUT, STD_ERROR):  # for the processes that it starts
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(log.fileno()))
        ctypes.windll.kernel32.SetStdHandle(stream, handle)
    for old in sorted(folder.glob("*.log"))[:-LOGS_KEPT]:
        try:
            old.unlink()
        except PermissionError:  # its program is still running
            break
    return path


def leave_the_bundle():
    """So that no file with a relative name lands in a folder that an upgrade replaces."""
    documents = ctypes.create_unicode_buffer(260)
    ctypes.windll.shell32.SHGetFolderPathW(None, DOCUMENTS, None, 0, documents)
    os.chdir(documents.value or Path.home())


def run():
    log = None
    try:
        log = start_log()
        leave_the_bundle()
        from app.cli.main import main

        main()
    except SystemExit as leaving:
        if not leaving.code:
            return
        print(cause := str(leaving.code).removeprefix("reschu: "))
    except Exception as fault:
        traceback.print_exc()
        cause = f"{type(fault).__name__}: {fault}"
    text = f"RESCHU had to stop. What was recorded is kept.\n\n{cause}"
    text += f"\n\nThe details are in\n{log}" if log else ""
    ctypes.windll.user32.MessageBoxW(None, text, "RESCHU had to stop", ERROR_ICON)
    sys.exit(1)


if __name__ == "__main__":
    run()
