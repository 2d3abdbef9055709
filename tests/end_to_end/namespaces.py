"""Runs a module in namespaces of its own, leaving the machine's network and mounts untouched."""

import os
import shutil
import subprocess
import sys

import pytest

# The network namespace has nothing but loopback.
_ISOLATE = [
    "unshare",
    "--net",
    "--mount",
    "--map-root-user",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "sh",
]


def run_in_isolation(command, timeout=120, env=None):
    has_tools = shutil.which("unshare") and shutil.which("ip")
    if not has_tools or subprocess.run([*_ISOLATE, "true"], capture_output=True).returncode:
        if os.environ.get("CI"):
            pytest.fail("CI must be able to make network and mount namespaces")
        pytest.skip("needs Linux namespaces")
    command = [*_ISOLATE, *map(str, command)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout, env=env)


def run_isolated(module, *arguments, timeout=120):
    done = run_in_isolation([sys.executable, "-m", module, *arguments], timeout)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout
