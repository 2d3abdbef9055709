"""The report's charts and their means, as files for a paper."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from app.analysis.export import write_csv
from app.analysis.study_tables import condition_columns
from app.common.files.writing import check_free, remove, writing
from app.report.charts import MARK


def write_figures(
    measures: Sequence[dict[str, Any]],
    levels: Mapping[str, dict[str, str]],
    simulated: int,
    folder: Path,
    force: bool,
) -> None:
    """Write each chart and summary.csv. `levels` has each condition's level of each factor."""
    # The number keeps two scales apart whose names differ only in odd characters.
    slugs = (re.sub(r"[^a-z0-9]+", "-", m["title"].lower()).strip("-")[:60] for m in measures)
    charts = [folder / f"{number:02}-{slug}.svg" for number, slug in enumerate(slugs, 1)]
    # An earlier report's other charts must go, because they could pass for current.
    earlier = (path for path in folder.glob("[0-9][0-9]*-*.svg") if path not in charts)
    stale = [path for path in earlier if path.is_file() and MARK.encode() in path.read_bytes()]
    for path in (*charts, *stale, folder / "summary.csv"):
        check_free(path, force)
    for measure, path in zip(measures, charts, strict=True):
        with writing(path) as partial:
            partial.write_text(measure["chart"], encoding="utf-8")
    rows = []
    for measure, own in ((each, own) for each in measures for own in each["rows"]):
        row = {"measure": measure["title"], "unit": measure["unit"] or None}
        row |= {"condition": own.condition, **condition_columns(levels[own.condition])}
        row |= {"people": own.people, "mean": own.mean, "sd": own.sd}
        row |= {
            "half_interval": own.half_width,
            "interval": "within" if own.is_within else "between",
        }
        row |= {"people_in_interval": own.people_in_interval, "synthetic": int(simulated > 0)}
        rows.append(row)
    with writing(folder / "summary.csv") as partial:
        write_csv(pl.LazyFrame(rows, infer_schema_length=None), partial)
    for path in stale:
        remove(path)
