"""Writes tables and sidecars as BIDS has them."""

import gzip
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from app.analysis.export import as_plain_text
from app.common.codebook import Column, Row

VERSION = "1.11.0"


def as_tsv(table: pl.DataFrame, with_header: bool = True) -> bytes:
    one_line = table.lazy().with_columns(
        pl.col(pl.String).str.replace_all(r"[\t\r\n]+", " ").replace("", None)
    )
    plain = as_plain_text(one_line).collect()
    plain = plain.rename({name: " ".join(name.split()) for name in plain.columns})
    return plain.write_csv(separator="\t", null_value="n/a", include_header=with_header).encode()


def write(path: Path, content: pl.DataFrame | Row | str | bytes) -> None:
    if isinstance(content, pl.DataFrame):
        content = as_tsv(content)
    elif isinstance(content, dict):
        content = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def described(columns: Mapping[str, Column], names: Iterable[str]) -> Row:
    return {
        name: {"Description": own.meaning} | ({"Units": own.unit} if own.unit else {})
        for name in names
        if (own := columns.get(name))
    }


def write_gaze(stem: Path, gaze: pl.DataFrame, about: Mapping[str, Any]) -> None:
    """Write a run's gaze in the monitor's pixels, without the samples of its pauses."""
    left, top = about["window_at_px"]
    samples = gaze.filter(
        pl.col("time_s") > pl.col("time_s").cum_max().shift(fill_value=-1)
    ).select(
        timestamp="time_s",
        x_coordinate=(pl.col("x") + left).round(2),
        y_coordinate=(pl.col("y") + top).round(2),
        pupil_size="pupil",
    )
    step_s = samples.select(pl.col("timestamp").diff().median()).item()
    name = f"{stem.name}_recording-eye1_physio"
    write(stem.with_name(f"{name}.tsv.gz"), gzip.compress(as_tsv(samples, False), 4, mtime=0))
    sidecar = {
        "PhysioType": "eyetrack",
        "RecordedEye": "cyclopean",
        "SampleCoordinateSystem": "gaze-on-screen",
        "SamplingFrequency": round(1 / step_s, 1),
        "StartTime": samples["timestamp"][0],
        "Columns": samples.columns,
        "timestamp": {"Description": "Mission time, as in the events.", "Units": "s"},
        "x_coordinate": {"Description": "From the monitor's left.", "Units": "pixel"},
        "y_coordinate": {"Description": "From the monitor's top.", "Units": "pixel"},
        "pupil_size": {
            "Description": "Diameter or area, as the tracker sent it.",
            "Units": "arbitrary",
        },
    }
    write(stem.with_name(f"{name}.json"), sidecar)
    screen = {
        "ScreenDistance": about["distance_cm"] / 100,
        "ScreenOrigin": ["top", "left"],
        "ScreenResolution": about["monitor_px"],
        "ScreenSize": [round(side / 100, 5) for side in about["screen_cm"]],
    }
    write(stem.with_name(f"{stem.name}_events.json"), {"StimulusPresentation": screen})
