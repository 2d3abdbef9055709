"""Small worlds and shortcuts that many tests share."""

import csv
import json
import os
import subprocess
import sys
from functools import cache

import pytest

from app.common.files.reading import deep_merge
from app.extensions.assistants import parse_assistant
from app.models.operator_model import load_model
from app.scenarios.loading import load_scenario
from app.trial.config import TrialConfig
from sim.core.scenario import Scenario
from sim.core.simulator import Simulator

model = cache(load_model)

# A straight coast at column 200, round speeds, and nothing that moves by itself.
SMALL = {
    "name": "small",
    "map": {"shore": [[200, 0], [200, 450]]},
    "fleet": {
        "vehicles": ["male", "uuv", "hale"],
        "places": [[20, 100], [260, 200], [20, 300]],
        "aircraft_cells_per_s": 2,
        "uuv_cells_per_s": 1,
    },
    "targets": {
        "land": 4,
        "shore": 2,
        "land_places": [[120, 100], [60, 300], [100, 200], [150, 400]],  # A to D; B and D are grey
        "shore_places": [[200, 200], [200, 50]],  # E and F
        "grey": [2, 4],
        "grey_cycle": 6,
    },
    "hazards": {"count": 0, "move_every_s": 0},
}


def small(**changes):
    return Scenario.model_validate(deep_merge(SMALL, changes))


def started(scenario=None, seed=1):
    simulator = Simulator(scenario or small(), seed)
    simulator.start()
    return simulator


def config_of(scenario, seed=1, assistant=None, **more):
    scenario = load_scenario(scenario) if isinstance(scenario, str) else scenario
    return TrialConfig(scenario, seed, model(), assistant=parse_assistant(assistant), **more)


def seeds(count, quick):
    """Seeds for a property test. The first few go with the quick tests, and the rest are slow."""
    return [pytest.param(n, marks=[pytest.mark.slow] * (n >= quick)) for n in range(count)]


def of_type(events, kind):
    return [timed for timed in events if isinstance(timed.event, kind)]


def command_line(*arguments):
    return [sys.executable, "-m", "app", *map(str, arguments)]


def reschu(*arguments, fails=False, env=None, timeout=240):
    """Run the real command. It must succeed, or fail without a traceback, as `fails` says."""
    done = subprocess.run(
        command_line(*arguments),
        capture_output=True,
        encoding="utf-8",
        env=(env or os.environ) | {"PYTHONIOENCODING": "utf-8"},
        timeout=timeout,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert bool(done.returncode) == fails, done.stderr
    return done


def reschu_json(*arguments):
    return json.loads(reschu(*arguments, "--json").stdout)


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
