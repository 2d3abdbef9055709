"""The command that puts the launcher in the applications menu."""

import re
import sys

from platformdirs import user_data_path

from app.common.errors import Refusal
from app.common.paths import ASSETS


def shortcut() -> None:
    """Put RESCHU in the applications menu (Linux). Run it again if you move the installation."""
    from app.common.files.writing import writing

    if not sys.platform.startswith("linux"):
        raise Refusal("this is for Linux; the Windows bundle has its own Start RESCHU")
    # The Desktop Entry Specification escapes twice: within the quotes, and then as a string.
    python = re.sub(r'(["`$\\])', r"\\\1", sys.executable).replace("\\", "\\\\").replace("%", "%%")
    entry = {
        "Type": "Application",
        "Name": "RESCHU",
        "Comment": "Supervise a team of unmanned vehicles",
        "Exec": f'"{python}" -P -m app',
        "Icon": ASSETS / "icon.png",
        "Terminal": "false",
        "Categories": "Science;Education;",
    }
    with writing(path := user_data_path("applications") / "reschu.desktop") as partial:
        lines = ("[Desktop Entry]", *(f"{key}={value}" for key, value in entry.items()), "")
        partial.write_text("\n".join(lines), "utf-8")
    print(f"RESCHU is in the applications menu. To take it out, delete {path}")
