"""Carries out a page of the manual: writes the files that it shows, and runs its examples."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from tests.helpers import reschu

DOCS = Path(__file__).parents[1] / "docs"


def files_of(page):
    """The files that a page shows, by name."""
    return dict(
        re.findall(r'(?ms)^```\w+ title="(.+?)"\n(.*?)^```', (DOCS / page).read_text("utf-8"))
    )


def carry_out(page):
    """In the current folder. Return what each command and Python example printed."""
    printed = []
    text = (DOCS / page).read_text("utf-8")
    for language, title, body in re.findall(r'(?ms)^```(\w+)(?: title="(.+?)")?\n(.*?)^```', text):
        if title:
            Path(title).write_text(body, "utf-8")
        elif language == "sh":
            commands = (shlex.split(line, comments=True) for line in body.splitlines())
            printed += [reschu(*words[1:]).stdout for words in commands if words]
        elif language == "python":
            done = subprocess.run(
                [sys.executable, "-X", "utf8", "-c", body], capture_output=True, encoding="utf-8"
            )
            assert done.returncode == 0, done.stderr
            printed.append(done.stdout)
    return printed
