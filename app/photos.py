"""A lab's own photographs for the visual task. Each is opened and checked before the trial."""

import re
from hashlib import sha256
from pathlib import Path
from typing import Any

from app.errors import Refusal
from app.files.reading import read_bytes
from app.files.tables import read_table
from sim.core.camera import RIM_PX, smallest_picture

COLUMNS = ("file", "vehicle", "prompt", "x", "y", "tolerance")
_MAX_PHOTOS, _MAX_PROMPT, _MAX_SIDE_PX = 2000, 200, 8000
_MAX_PHOTO_BYTES = 64 * 2**20
_VEHICLES = {"male": "male", "uav": "male", "aircraft": "male", "uuv": "uuv"}


def load_photos(table: Path) -> list[dict[str, Any]]:
    rows = read_table(table, COLUMNS)
    if not 1 <= len(rows) <= _MAX_PHOTOS:
        raise Refusal(f"{table}: lists {len(rows)} pictures; it must list 1 to {_MAX_PHOTOS}")
    photos, problems = [], []
    for line, cells in rows:
        try:
            photos.append(_photo(table.parent, cells))
        except Refusal as refusal:
            problems.append(f"{table}: line {line}: {refusal}")
    if problems:
        raise Refusal("\n".join(problems))
    return photos


def _photo(folder: Path, cells: dict[str, str]) -> dict[str, Any]:
    from app.ui.imagery.photos import load_photo  # only scenarios with photographs need pygame

    vehicle = _VEHICLES.get(cells["vehicle"].lower())
    if vehicle is None:
        raise Refusal(f'vehicle: should be male or uuv, not "{cells["vehicle"]}"')
    prompt = " ".join(cells["prompt"].split())
    if not 1 <= len(prompt) <= _MAX_PROMPT:
        raise Refusal(f"prompt: should be 1 to {_MAX_PROMPT} characters")
    x, y, tolerance = (_pixels(name, cells[name]) for name in COLUMNS[3:])
    if tolerance < 1:
        raise Refusal("tolerance: should be at least 1")

    path = (folder / cells["file"].replace("\\", "/")).resolve()
    width, height = load_photo(path).size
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
        "sha256": sha256(read_bytes(path, _MAX_PHOTO_BYTES)).hexdigest(),
        "vehicle": vehicle,
        "prompt": prompt,
        "answer": [x, y],
        "tolerance_px": tolerance,
        "width": width,
        "height": height,
    }


def _pixels(column: str, text: str) -> int:
    # Three digits after a point or a comma could be thousands or a fraction.
    if not re.fullmatch(r"\d{1,5}([.,](\d{1,2}|\d{4,}))?([eE]\+?0?\d)?", text):
        raise Refusal(f'{column}: should be a number of pixels, such as 1250, not "{text}"')
    return round(float(text.replace(",", ".")))
