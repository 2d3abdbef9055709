"""Uses an installed copy as a lab would: read-only, from an awkward home, in a plain C locale."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.app.importers.java_logs import write_log
from tests.app.store.test_store import eventually
from tests.end_to_end.xserver import xvfb

OWN_ASSISTANT = """
from sim.operators.expert import expert_advice
class Own:
    def advise(self, view, state):
        return expert_advice(view)
"""


def main(environment, home):
    for arguments in (["--bind", environment], ["-o", "remount,ro,bind"]):
        subprocess.run(["mount", *arguments, environment], check=True)
    program = environment / "bin" / "reschu"
    headless = {"HOME": str(home), "PATH": os.environ["PATH"], "LC_ALL": "C", "PYTHONUTF8": "0"}

    def reschu(*arguments, env=headless, fails=False):
        command = [program, *map(str, arguments)]
        done = subprocess.run(command, env=env, cwd=home, capture_output=True, timeout=90)
        printed = (done.stdout + done.stderr).decode(errors="replace")
        assert fails in (None, bool(done.returncode)) and "Traceback" not in printed, (
            f"{arguments}\n{printed}"
        )
        return printed if fails else done.stdout

    for command in ("play", "demo"):
        assert "there is no display" in reschu(command, fails=True)
    (home / "own.py").write_text(OWN_ASSISTANT)
    with xvfb(1280, 800) as env:
        no_audio = headless | {"DISPLAY": env["DISPLAY"]}
        by_exception = "own.py:Own level=exception veto_s=0.5"
        for db, *arguments in (
            ((), "play", "--participant", "007", "--start", "--assistant", by_exception),
            (("--db", "demo.db"), "demo", "--speed", "4", "--scenario", "pickett"),
        ):
            command = [program, *arguments, *db, "--duration", "20" if db else "3"]
            with subprocess.Popen(command, env=no_audio, cwd=home) as window:
                try:  # its end screen waits for a click
                    eventually(
                        lambda db=db: b'"complete"' in reschu("trials", "--json", *db, fails=None)
                    )
                finally:
                    window.terminate()
    (trial,) = json.loads(reschu("trials", "--json"))["trials"]
    assert (trial["participant"], trial["status"]) == ("007", "complete")
    reschu("export", "--out", home / "tables")
    assert b"automatic" in (home / "tables" / "suggestions.csv").read_bytes()
    reschu("export", "--out", "demo", "--db", "demo.db")
    assert b",action," in (home / "demo" / "estimates.csv").read_bytes()

    logs = write_log(home / "Läufe" / "1.1.txt").parent
    reschu("import", logs, "--db", home / "java.db")
    reschu("new", home / "study")
    for participant in ("a", "b"):
        reschu("run", "study", "--participant", participant, "--simulate", "--db", "study.db")
    data = "--db", "study.db", "--include", "simulated"
    for method in ("hsmm", "context"):
        reschu("train", "--method", method, "--states", 2, "--out", f"{method}.json", *data)
    reschu("report", "--out", "report.html", "--figures", home / "figures", *data)
    assert b"<svg" in (home / "report.html").read_bytes()
    reschu("users", "fit", "--kind", "paper", *data)
    reschu("users", "sweep", "--assistant", "own.py:Own", "--p", "0,1", "--trials", 2)
    print("works")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
