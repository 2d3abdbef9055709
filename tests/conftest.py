import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings

from app.importers.java_logs import import_logs
from app.store.database import Database

# Tests never touch the user's screen or speakers. Those that need a real window start an Xvfb.
os.environ["SDL_VIDEODRIVER"] = os.environ["SDL_AUDIODRIVER"] = "dummy"

# Nor the user's data folder, which also remembers this PC's studies.
DATA_FOLDER = "WIN_PD_OVERRIDE_LOCAL_APPDATA" if os.name == "nt" else "XDG_DATA_HOME"
_data = TemporaryDirectory(ignore_cleanup_errors=True)
os.environ[DATA_FOLDER] = _data.name

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def own_pc(tmp_path, monkeypatch):
    """A PC that remembers nothing yet, with Documents in the test's folder."""
    monkeypatch.setenv(DATA_FOLDER, str(tmp_path / "data"))
    (documents := tmp_path / "Documents").mkdir()
    monkeypatch.setattr("app.ui.desk.browser.user_documents_path", lambda: documents)
    return documents


@pytest.fixture
def database(tmp_path):
    with Database(tmp_path / "trials.db", create=True) as opened:
        yield opened


@pytest.fixture(scope="session")
def duke_logs():
    folder = os.environ.get("RESCHU_REFERENCE_LOGS")
    if not folder:
        pytest.skip("RESCHU_REFERENCE_LOGS does not name a folder of the Duke logs")
    return Path(folder)


@pytest.fixture(scope="session")
def duke_db(duke_logs, tmp_path_factory):
    """Shared between tests, so none may change it."""
    path = tmp_path_factory.mktemp("duke") / "duke.db"
    import_logs([duke_logs], path)
    return path


@pytest.fixture
def blank_scenes(monkeypatch):
    """Painting takes a quarter of a second a scene, and most tests never look at one."""
    import pygame

    from app.ui.imagery import cache

    monkeypatch.setattr(cache, "paint_scene", lambda s: pygame.Surface((s.width, s.height), 0, 32))
