import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.end_to_end.namespaces import run_isolated

CHECKOUT = Path(__file__).parents[2]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works_outside_the_checkout(source, screen, tmp_path):
    """RESCHU_TEST_PYTHON names another interpreter to try. From git, it is the last commit."""
    if not (uv := os.environ.get("UV") or shutil.which("uv")):
        pytest.skip("needs uv")
    environment, home = tmp_path / "env", tmp_path / "Zoë à la maison"
    home.mkdir()
    package = f"reschu @ git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        subprocess.run([uv, "build", "-q", "--wheel", "--out-dir", tmp_path, CHECKOUT], check=True)
        (package,) = tmp_path.glob("*.whl")
    python = os.environ.get("RESCHU_TEST_PYTHON", sys.executable)
    subprocess.run([uv, "venv", "-q", "--no-project", "--python", python, environment], check=True)
    install = [uv, "pip", "install", "-q", "--compile-bytecode", "--python", environment, package]
    subprocess.run(install, cwd=tmp_path, check=True)
    assert "works" in run_isolated("tests.end_to_end.installed", environment, home, timeout=600)
