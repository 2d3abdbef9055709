"""Finds and reads scenario files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from app.common.catalogue import SCENARIOS
from app.common.errors import Refusal
from app.common.files.reading import deep_merge, find_file, path_from, read_toml
from app.common.files.validation import validate
from app.scenarios.photos import load_photos
from sim.core.scenario import Scenario

_MAX_BASES = 10


def load_scenario(
    name_or_file: str | Path, changes: Mapping[str, Any] | None = None, folder: Path = Path()
) -> Scenario:
    """Read a bundled scenario by name, or a TOML file, and apply `changes` on top."""
    path = _find(str(name_or_file), folder)
    settings = {"name": path.stem} | _settings(path, _MAX_BASES)
    return validate(Scenario, deep_merge(settings, _with_photos(changes or {}, folder)), path)


def load_alone(name_or_file: str | Path, duration_s: float | None = None) -> Scenario:
    """Read a scenario outside a study, where nothing else can give its settings an effect."""
    scenario = load_scenario(name_or_file, {"duration_s": duration_s} if duration_s else {})
    path = _find(str(name_or_file), Path())
    if scenario.engagement == "instant" and "search" in read_toml(path):
        raise Refusal(f'{path}: search: has no effect, since engagement is "instant"')
    return scenario


def written_settings(name_or_file: str, folder: Path) -> dict[str, Any]:
    """What a lab's own files set, without what they take from a bundled scenario."""
    path = _find(name_or_file, folder)
    if path.parent == SCENARIOS:
        return {}
    own = read_toml(path)
    base = written_settings(str(own["based_on"]), path.parent) if "based_on" in own else {}
    return deep_merge(base, {k: v for k, v in own.items() if k not in ("based_on", "format")})


def _find(name_or_file: str, folder: Path) -> Path:
    return find_file(name_or_file, folder, SCENARIOS, "scenario")


def _settings(path: Path, bases_left: int) -> dict[str, Any]:
    own = _with_photos(read_toml(path), path.parent)
    if "based_on" not in own:
        return own
    if not bases_left:
        raise Refusal(f"{path}: based_on: the files refer to each other in a circle")
    try:
        base = _settings(_find(str(own.pop("based_on")), path.parent), bases_left - 1)
    except Refusal as refusal:
        if bases_left < _MAX_BASES:
            raise
        raise Refusal(f"{path}: based_on: {refusal}") from refusal
    # These two describe the base itself.
    return deep_merge({k: v for k, v in base.items() if k not in ("name", "description")}, own)


def _with_photos(settings: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Put the checked pictures in place of the name of the table that lists them."""
    search = settings.get("search")
    if isinstance(search, dict) and isinstance(table := search.get("photos"), str):
        return deep_merge(settings, {"search": {"photos": load_photos(path_from(folder, table))}})
    return dict(settings)
