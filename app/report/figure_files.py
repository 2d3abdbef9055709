"""The report's charts, tables and methods, as files for a paper."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from app.analysis.export import write_csv
from app.analysis.findings import contrasts_table, effects_table
from app.analysis.results import Results
from app.analysis.study_tables import condition_columns
from app.common.codebook import Row
from app.common.files.writing import check_free, remove, writing
from app.report.drawing import MARK, PDF_MARK

Charted = Sequence[dict[str, Any]]  # each with a title and a chart


def write_figures(
    results: Results,
    measures: Charted,
    others: Mapping[str, Charted],
    texts: Mapping[str, str],
    folder: Path,
    force: bool,
) -> None:
    """Write them. `others` are by the word that begins their files' names."""
    # The number keeps two scales apart whose names differ only in odd characters.
    charts = {
        folder / f"{prefix}{number:02}-{_slug(own['title'])}.{suffix}": own["chart"]
        for prefix, group in (("", measures), *((f"{k}-", group) for k, group in others.items()))
        for number, own in enumerate(group, 1)
        for suffix in ("svg", "pdf")
    }
    findings = [own["finding"] for own in measures]
    excluded = [(row["trial_id"], row["who"], row["excluded"]) for row in results.excluded]
    tables = {
        "summary.csv": pl.DataFrame(list(_summary(results, measures)), infer_schema_length=None),
        "tests.csv": effects_table(findings),
        "contrasts.csv": contrasts_table(findings),
        "exclusions.csv": pl.DataFrame(
            excluded, {"trial_id": int, "participant": str, "reason": str}, orient="row"
        ),
    }
    # An earlier report's other charts must go, because they could pass for current.
    earlier = (path for path in folder.glob("*[0-9][0-9]-*.*") if path not in charts)
    stale = [path for path in earlier if _is_our_chart(path)]
    for path in (*charts, *stale, *(folder / name for name in (*tables, *texts))):
        check_free(path, force)
    for path, chart in charts.items():
        with writing(path) as partial:
            if path.suffix == ".pdf":
                chart.save_pdf(partial)
            else:
                partial.write_text(chart, encoding="utf-8")
    for name, table in tables.items():
        with writing(folder / name) as partial:
            write_csv(table.lazy(), partial)
    for name, text in texts.items():
        with writing(folder / name) as partial:
            partial.write_text(text, encoding="utf-8")
    for path in stale:
        remove(path)


def _slug(title: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")[:60]


def _is_our_chart(path: Path) -> bool:
    """Whether it still has both the name and the mark that we gave it."""
    mark = {".svg": MARK, ".pdf": f"/Creator ({PDF_MARK})"}.get(path.suffix)
    is_named = re.fullmatch(r"(phase-|minute-|order-)?\d\d+-[a-z0-9-]*", path.stem)
    return bool(mark and is_named and path.is_file() and mark.encode() in path.read_bytes())


def _summary(results: Results, measures: Charted) -> Iterator[Row]:
    levels = {row["condition"]: row["conditions"] for row in results.trials}
    for measure, own in ((each, own) for each in measures for own in each["rows"]):
        yield {
            "measure": measure["title"],
            "unit": measure["unit"] or None,
            "condition": own.condition,
            **condition_columns(levels[own.condition]),
            "people": own.people,
            "mean": own.mean,
            "sd": own.sd,
            "half_interval": own.half_width,
            "interval": "within" if own.is_within else "between",
            "people_in_interval": own.people_in_interval,
            "synthetic": int(results.is_synthetic),
        }
