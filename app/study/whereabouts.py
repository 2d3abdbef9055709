"""Keeps a study's sessions in one database."""

from pathlib import Path

from app.common.errors import Refusal
from app.common.paths import default_database
from app.common.this_pc import ThisPc
from app.study.admission import SessionRequest
from app.study.presenter import Presenter
from app.study.study import BUNDLED, find_study


def database_for(study: str | Path, kind: str, given: Path | None) -> Path:
    """Give the one that was named, or else the one that this study last had on this PC."""
    if given or not (known := ThisPc.load().database_of(find_study(study), kind)):
        return given or default_database()
    if not known.is_file():
        raise Refusal(
            f"{known}: this study's sessions went here, and the file is gone. "
            "Put it back, or name the study's data file (--db)"
        )
    return known


def may_use(study: str | Path, request: SessionRequest, path: Path, presenter: Presenter) -> bool:
    """Ask before a real session goes into another database than the last one did."""
    known = ThisPc.load().database_of(find_study(study))
    is_elsewhere = known and known.is_file() and known != path.resolve()
    if not is_elsewhere or request.kind != "real" or request.confirmed or request.station:
        return True
    details = f"Until now: {known}\nThis time: {path.resolve()}"
    return presenter.ask("other_database", details, ("go_on", "stop")) == "go_on"


def remember(study: str | Path, kind: str, path: Path) -> None:
    if not (file := find_study(study)).is_relative_to(BUNDLED):
        pc = ThisPc.load()
        pc.bind(file, path, kind)
        pc.save()
