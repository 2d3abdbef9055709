"""Where bundled files and the user's data live."""

from pathlib import Path

from platformdirs import user_data_path

import assets

ASSETS = Path(assets.__file__).parent


def default_database() -> Path:
    return user_data_path("reschu", appauthor=False) / "reschu.db"
