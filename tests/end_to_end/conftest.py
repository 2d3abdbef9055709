import os
import shutil

import pytest

from tests.end_to_end.xserver import xvfb


@pytest.fixture(scope="session")
def screen():
    """The window fills this screen, so layout units are its pixels."""
    if os.name == "nt":
        yield os.environ | {"SDL_VIDEODRIVER": "windows"}
        return
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        if os.environ.get("CI"):
            pytest.fail("CI must install Xvfb and xdotool")
        pytest.skip("needs Xvfb and xdotool")
    with xvfb(1620, 980) as env:
        yield env
