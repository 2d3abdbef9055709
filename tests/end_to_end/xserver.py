"""A private X server, the real program in it, and a mouse that xdotool moves."""

import os
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager

from PIL import ImageGrab

from app.ui.desk.page import SIZE
from tests.end_to_end.win32 import Win32
from tests.helpers import command_line


@contextmanager
def xvfb(width, height):
    """Yield the environment in which programs use it."""
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-nolisten",
        "tcp",
        "-noreset",
        "-screen",
        "0",
        f"{width}x{height}x24",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            display = f":{int(server.stdout.readline())}"
            yield os.environ | {
                "DISPLAY": display,
                "SDL_VIDEODRIVER": "x11",
                "SDL_AUDIODRIVER": "dummy",
            }
        finally:
            server.terminate()


class Xdotool:
    def __init__(self, env):
        self._env = env

    def __call__(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=self._env, check=True, timeout=30)

    def drag(self, start, end, button):
        self("mousemove", *start, "mousedown", button, "mousemove", *end, "mouseup", button)

    def wheel_up(self):
        self("click", 4)

    def key(self, name):
        self("key", name)


def press_when_shown(env, point, colour, window=(0, 0, 1620, 980), patience_s=60):
    """Click a point of a launcher's page, as soon as it has the colour of what is to be there."""
    left, top, width, height = window
    scale = min(width / SIZE[0], height / SIZE[1])
    x = round(left + width / 2 + (point[0] - SIZE[0] / 2) * scale)
    y = round(top + height / 2 + (point[1] - SIZE[1] / 2) * scale)
    (hands := Xdotool(env))("mousemove", 0, 0)  # what is under the pointer changes colour
    deadline = time.monotonic() + patience_s
    while (found := ImageGrab.grab(xdisplay=env["DISPLAY"]).getpixel((x, y))) != colour:
        assert time.monotonic() < deadline, (point, found)
        time.sleep(0.2)
    hands("mousemove", x, y, "sleep", 0.2, "click", 1, "sleep", 0.4)


class Program:
    def __init__(self, env, db, *arguments):
        self.env, self.db, self.presses = env, db, []
        self.hands = Win32() if os.name == "nt" else Xdotool(env)
        self.process = subprocess.Popen(
            command_line(*arguments, "--db", db),
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.communicate()

    def finish(self):
        out, errors = self.process.communicate(timeout=30)
        assert self.process.returncode == 0, errors
        return out

    def keys(self, *names):
        for name in names:
            self.hands.key(name)
            time.sleep(0.08)

    def click(self, point, button=1):
        self.drag(point, point, button)

    def drag(self, start, end, button=1):
        start, end = tuple(map(int, start)), tuple(map(int, end))
        self.presses.append((*start, {1: "left", 3: "right"}[button]))
        self.hands.drag(start, end, button)
        time.sleep(0.08)

    def rows(self, query, *values):
        if not self.db.exists():
            return []
        with closing(sqlite3.connect(self.db)) as connection:
            if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                return []
            return connection.execute(query, values).fetchall()

    def wait_for(self, query, *values):
        deadline = time.monotonic() + 40
        while not (rows := self.rows(query, *values)):
            assert self.process.poll() is None, self.process.stderr.read()
            assert time.monotonic() < deadline, query
            time.sleep(0.03)
        return rows

    def wait_for_event(self, name, vehicle=None):
        query = "SELECT data FROM events WHERE type = ? AND (vehicle = ? OR ? IS NULL)"
        return self.wait_for(query, name, vehicle, vehicle)[-1][0]
