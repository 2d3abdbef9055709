"""The exported tables and their columns, as `assets/codebook.toml` defines them."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from app.common.files.reading import read_toml
from app.common.paths import ASSETS

_WITH_FACTORS = ("trials", "answers", "scores")

Row = dict[str, Any]  # by column; one that is left out is empty


class Column(NamedTuple):
    type: str  # int, float or text
    unit: str
    meaning: str


@cache
def _book() -> dict[str, Any]:
    return read_toml(ASSETS / "codebook.toml")


def table_names() -> list[str]:
    return list(_book()["tables"])


def chart_titles() -> dict[str, str]:
    """List the measures that the report charts, in order."""
    return dict(_book()["charts"])


def measure_titles() -> dict[str, str]:
    """Name every measure of a trial. One that has no chart of its own goes by its column."""
    shared = _book()["shared"]
    return {name: name for name in (*shared["measures"], *shared["mission"])} | chart_titles()


def is_total(measure: str) -> bool:
    """Whether it grows with the time over which it is taken."""
    return columns("trials")[measure].type == "int" or measure in _book()["totals"]


def about(table: str) -> str:
    return str(_book()["tables"][table]["about"])


def columns(table: str, factors: Iterable[str] = ()) -> dict[str, Column]:
    entry, shared = _book()["tables"][table], _book()["shared"]
    levels = {
        f"factor_{name}": ("text", "", f"The level of the factor {name}.")
        for name in (factors if table in _WITH_FACTORS else ())
    }
    parts = [shared[name] for name in entry["uses"]]
    parts += [entry["columns"], levels, *(shared[name] for name in entry.get("then", ()))]
    return {name: Column(*spec) for part in parts for name, spec in part.items()}
