"""Fills a report's template. Every value is escaped, so users' text stays text."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from app.common.files.writing import writing
from app.common.paths import ASSETS
from app.common.version import code_version


def environment(**options: Any) -> Environment:
    own = Environment(
        loader=FileSystemLoader(ASSETS / "report"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        **options,
    )
    own.filters |= {"figure": _figure, "p": _p_value, "df": lambda df: f"{round(df, 2):g}"}
    return own


def write_page(template: str, path: Path, **values: Any) -> None:
    made = f"{datetime.now(UTC):%Y-%m-%d} by reschu {code_version()}"
    with writing(path) as partial:
        page = environment(autoescape=True).get_template(template).stream(made=made, **values)
        page.dump(str(partial), encoding="utf-8")


def _p_value(p: float | None) -> str:
    return "–" if p is None else "< .001" if p < 0.001 else f"{p:.3f}".removeprefix("0")


def _figure(value: float | None) -> str:
    if value is None:
        return "–"
    if isinstance(value, int) or abs(value) >= 100:
        return f"{value:.0f}"
    return f"{value:.1f}" if abs(value) >= 10 else f"{value:.2f}"
