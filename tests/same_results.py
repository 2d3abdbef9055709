"""Checks that another checkout gives the same events, exports and model files as this one.

Run `python -m tests.same_results OTHER` after a change that should alter no result. OTHER needs its
own environment, as `uv sync` makes it. With RESCHU_REFERENCE_LOGS, the Duke logs are used too.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

SCRIPTED = """based_on = "mit-2"
script = [
    { type = "freeze", at_s = [20, 90], ask = ["waiting", "position_of"] },
    { type = "chat", at_s = 40, ask = "target_of" },
    { type = "hazard", at_s = 15 },
    { type = "targets", at_s = 50 },
    { type = "failure", at_s = 100 },
]"""
USER = '{{"participant": "{0}", "profile": {{"kind": "rich", "choices": {{"lapse": 0.{0}}}}}}}'
SYNTHETIC = "--db s.db --pool --include simulated --include assisted"
# Random identifiers, times of day, and the fingerprints of code and of trials.
VARYING = re.compile(
    r'\b[0-9a-f]{32}\b|\d{4}-\d\d-\d\dT[\d:.+]+|\d+\.\d+\.\d+\+\w{10}|"trained_on": "[^"]*"'
)


def commands():
    assistants = "none", "expert", "'planner level=exception'", "'state-aware false_advice=0.2'"
    scenarios = "pickett", "duke-6", "scripted.toml"
    for seed, (scenario, assistant) in enumerate(product(scenarios, assistants)):
        played = f"--scenario {scenario} --assistant {assistant} --operator {seed % 3}.json"
        yield f"simulate {played} --seed {seed} --duration 240 --db s.db"
    yield "new study"
    yield from (f"run study --participant {n} --simulate --db s.db" for n in range(2))
    yield "export --db s.db --out synthetic --format csv"
    yield f"report {SYNTHETIC} --out report.html --figures figures"
    yield f"users fit {SYNTHETIC} --out users"
    trials = SYNTHETIC
    if logs := os.environ.get("RESCHU_REFERENCE_LOGS"):
        trials = "--db duke.db"
        yield f"import {shlex.quote(logs)} {trials}"
        yield f"export {trials} --out duke --format csv"
    for method in ("baum-welch", "supervised", "smooth", "hsmm", "context"):
        quick = "--states 3-4 --restarts 4 --folds 2"
        yield f"train {trials} --method {method} {quick} --out {method}.json"


def results(checkout, folder):
    folder.mkdir()
    (folder / "scripted.toml").write_text(SCRIPTED)
    for number in range(3):
        (folder / f"{number}.json").write_text(USER.format(number))
    program = next(checkout.resolve().glob(".venv/*/reschu*"))
    for command in commands():
        subprocess.run(
            [program, *shlex.split(command)], cwd=folder, check=True, capture_output=True
        )
    files = (path for path in folder.rglob("*") if path.suffix in (".csv", ".json"))
    return {path.relative_to(folder): VARYING.sub("", path.read_text("utf-8")) for path in files}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        ours = results(Path(__file__).parents[1], Path(scratch, "ours"))
        theirs = results(Path(sys.argv[1]), Path(scratch, "theirs"))
    differing = sorted(name for name in {*ours, *theirs} if ours.get(name) != theirs.get(name))
    for name in differing:
        pairs = zip(*(side.get(name, "").splitlines() for side in (ours, theirs)), strict=False)
        first = next((pair for pair in pairs if pair[0] != pair[1]), ())
        print(name, *(line[:300] for line in first), sep="\n  ")
    print(f"{len(ours) - len(differing)} of {len(ours)} files are the same.")
    sys.exit(bool(differing))
