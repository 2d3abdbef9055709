"""What is remembered for this PC: its screens and devices, and each study's database."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Self

from app.common.errors import Refusal
from app.common.paths import default_database

_RECENT = 12


def _file() -> Path:
    return default_database().with_name("this-pc.json")


@dataclass
class ThisPc:
    fullscreen: bool = True  # in sessions that the launcher starts
    monitor: int = 1
    live_view: int = 0  # its monitor; 0 for none
    station: str = ""
    gaze: str = ""
    triggers: str = ""
    recent: list[str] = field(default_factory=list)  # studies, the latest first
    databases: dict[str, dict[str, str]] = field(default_factory=dict)  # by study and kind
    backup_folders: list[str] = field(default_factory=list)  # the latest first
    backs_up: bool = False  # after every session

    @classmethod
    def load(cls) -> Self:
        if not _file().exists():
            return cls()
        try:
            stored, usual = json.loads(_file().read_text("utf-8")), cls()
            known = {own.name: stored[own.name] for own in fields(cls) if own.name in stored}
            if any(type(value) is not type(getattr(usual, name)) for name, value in known.items()):
                raise ValueError("a setting is of the wrong kind")
        except (ValueError, TypeError) as error:
            advice = "delete it, and then choose each study's data file again"
            raise Refusal(f"{_file()}: is damaged ({error}); {advice}") from error
        return cls(**known)

    def save(self) -> None:
        """A data folder that cannot be written must not stop a session that is stored elsewhere."""
        from app.common.files.writing import writing

        with suppress(Refusal), writing(_file()) as partial:
            partial.write_text(json.dumps(asdict(self), indent=2), "utf-8")

    def note_study(self, study: Path) -> None:
        self.recent = list(dict.fromkeys([str(study.resolve()), *self.recent]))[:_RECENT]

    def database_of(self, study: Path, kind: str = "real") -> Path | None:
        """Pilots and rehearsals follow the real sessions, but real sessions never follow them."""
        known = self.databases.get(str(study.resolve()), {})
        found = known.get(kind) or known.get("real")
        return Path(found) if found else None

    def bind(self, study: Path, database: Path, kind: str = "real") -> None:
        self.databases.setdefault(str(study.resolve()), {})[kind] = str(database.resolve())
