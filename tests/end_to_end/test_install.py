import os
import shlex
import shutil
import subprocess
import sys
from configparser import ConfigParser
from pathlib import Path

import pytest

from tests.end_to_end.namespaces import run_isolated
from tests.helpers import reschu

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


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has this menu")
def test_the_menu_entry_starts_the_program(own_pc):
    reschu("shortcut")
    entry = ConfigParser(interpolation=None)
    entry.read(own_pc.parent / "data" / "applications" / "reschu.desktop", "utf-8")
    command = [*shlex.split(entry["Desktop Entry"]["Exec"]), "--version"]
    assert subprocess.check_output(command, text=True, cwd=own_pc).startswith("reschu ")
    assert Path(entry["Desktop Entry"]["Icon"]).is_file()
