"""A lab's own photographs for the visual task. Each is opened and checked before the trial."""

import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from app.common.errors import Refusal
from app.common.files.reading import path_from
from app.common.files.tables import read_table
from sim.core.camera import RIM_PX, smallest_picture
from sim.core.scenario import Photo

COLUMNS = ("file", "vehicle", "prompt", "x", "y", "tolerance")
_MAX_PHOTOS, _MAX_PROMPT, _MAX_SIDE_PX = 2000, 200, 8000
_THREADS = 4  # each holds one picture in memory
_VEHICLES = {"male": "male", "uav": "male", "aircraft": "male", "uuv": "uuv"}


def load_photos(table: Path) -> list[dict[str, Any]]:
    rows = read_table(table, COLUMNS)
    if not 1 <= len(rows) <= _MAX_PHOTOS:
        raise Refusal(f"{table}: lists {len(rows)} pictures; it must list 1 to {_MAX_PHOTOS}")

    def checked(line: int, cells: dict[str, str]) -> dict[str, Any] | str:
        try:
            return _photo(table.parent, cells)
        except Refusal as refusal:
            return f"{table}: line {line}: {refusal}"

    with ThreadPoolExecutor(_THREADS) as pool:
        results = list(pool.map(checked, *zip(*rows, strict=True)))
    if problems := [result for result in results if isinstance(result, str)]:
        raise Refusal("\n".join(problems))
    return [result for result in results if isinstance(result, dict)]


def check_unchanged(photos: Iterable[Photo]) -> None:
    """Refuse unless each picture is still where it was, and as it was, when it was listed."""
    for photo in photos:
        if _inspect(Path(photo.file))[0] != photo.sha256:
            raise Refusal(f"{photo.file}: this picture has been altered")


def _inspect(path: Path) -> tuple[str, int, int]:
    """A picture's checksum, width and height."""
    if not path.is_file():
        raise Refusal(f"{path}: there is no such picture")
    facts = path.stat()
    return _inspect_version(path, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)


@lru_cache(maxsize=4 * _MAX_PHOTOS)  # a study reads the same table for each step and condition
def _inspect_version(path: Path, *version: int) -> tuple[str, int, int]:
    from app.common.files.pictures import (
        checked_size,
        picture_bytes,  # most scenarios need no Pillow
    )

    data = picture_bytes(path)
    return sha256(data).hexdigest(), *checked_size(data, path, _MAX_SIDE_PX)


def _photo(folder: Path, cells: dict[str, str]) -> dict[str, Any]:
    vehicle = _VEHICLES.get(cells["vehicle"].lower())
    if vehicle is None:
        raise Refusal(f'vehicle: should be male or uuv, not "{cells["vehicle"]}"')
    prompt = " ".join(cells["prompt"].split())
    if not 1 <= len(prompt) <= _MAX_PROMPT:
        raise Refusal(f"prompt: should be 1 to {_MAX_PROMPT} characters")
    x, y, tolerance = (_pixels(name, cells[name]) for name in COLUMNS[3:])
    if tolerance < 1:
        raise Refusal("tolerance: should be at least 1")

    path = path_from(folder, cells["file"]).resolve()
    checksum, width, height = _inspect(path)
    least_width, least_height = smallest_picture(under_water=vehicle == "uuv")
    if not (least_width <= width <= _MAX_SIDE_PX and least_height <= height <= _MAX_SIDE_PX):
        raise Refusal(
            f"{path.name} is {width} × {height} pixels; for this camera it must be from "
            f"{least_width} × {least_height} to {_MAX_SIDE_PX} × {_MAX_SIDE_PX}"
        )
    if not (RIM_PX <= x <= width - RIM_PX and RIM_PX <= y <= height - RIM_PX):
        raise Refusal(
            f"x, y: {x}, {y} is out of the camera's reach, which ends {RIM_PX} pixels inside "
            f"this {width} × {height} picture"
        )
    return {
        "file": str(path),
        "sha256": checksum,
        "vehicle": vehicle,
        "prompt": prompt,
        "answer": [x, y],
        "tolerance_px": tolerance,
        "width": width,
        "height": height,
        "upright": True,
    }


def _pixels(column: str, text: str) -> int:
    # Three digits after a point or a comma could be thousands or a fraction.
    if not re.fullmatch(r"\d{1,5}([.,](\d{1,2}|\d{4,}))?([eE]\+?0?\d)?", text):
        raise Refusal(f'{column}: should be a number of pixels, such as 1250, not "{text}"')
    return round(float(text.replace(",", ".")))
