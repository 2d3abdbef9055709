"""The report's charts and their means, as files for a paper."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from app.analysis.export import write_csv
from app.analysis.report import measure_chart
from app.analysis.report.page import write_page
from app.analysis.study_tables import condition_columns
from app.files.writing import check_free, remove, writing

_MARK = b"<!-- reschu report -->"  # in measure.svg


def write_figures(
    measures: Sequence[dict[str, Any]],
    factors: str,
    levels: Mapping[str, dict[str, str]],
    simulated: int,
    folder: Path,
    force: bool,
) -> None:
    """`levels` has each condition's level of each factor."""
    # The number keeps two scales apart whose names differ only in odd characters.
    slugs = (re.sub(r"[^a-z0-9]+", "-", m["title"].lower()).strip("-")[:60] for m in measures)
    charts = [folder / f"{number:02}-{slug}.svg" for number, slug in enumerate(slugs, 1)]
    # An earlier report's other charts must go, because they could pass for current.
    earlier = (path for path in folder.glob("[0-9][0-9]*-*.svg") if path not in charts)
    stale = [path for path in earlier if path.is_file() and _MARK in path.read_bytes()]
    for path in (*charts, *stale, folder / "summary.csv"):
        check_free(path, force)
    shared = {"chart": measure_chart, "simulated": simulated, "factors": factors}
    for measure, path in zip(measures, charts, strict=True):
        write_page("measure.svg", path, measure=measure, **shared)
    rows = [
        {"measure": measure["title"], "unit": measure["unit"] or None}
        | {"condition": row["condition"], **condition_columns(levels[row["condition"]])}
        | {key: row[key] for key in ("people", "mean", "sd")}
        | {
            "half_interval": row["half_width"],
            "interval": "within" if row["is_within"] else "between",
            "people_in_interval": row["people_in_interval"],
            "synthetic": int(simulated > 0),
        }
        for measure in measures
        for row in measure["rows"]
    ]
    with writing(folder / "summary.csv") as partial:
        write_csv(pl.LazyFrame(rows, infer_schema_length=None), partial)
    for path in stale:
        remove(path)
