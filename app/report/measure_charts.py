"""Each measure's means and chart: by condition, by phase, and by place in the session."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, product
from math import inf
from statistics import fmean
from typing import Any

from app.analysis.intervals import Cells, summarise
from app.analysis.ratings import Series
from app.analysis.results import Results
from app.analysis.statistics.design import Factor
from app.report.charts import measure_chart
from app.report.print_charts import Place, interaction_plot

_MOST_TICKS, _MOST_LINES, _MOST_PANELS = 12, 6, 4


def person_means(observations: Iterable[tuple[str, str, float | None]]) -> Cells:
    """Average each person's values in each condition, so that everyone counts once."""
    values: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for who, condition, value in observations:
        if value is not None:
            values[who][condition].append(value)
    return {who: {name: fmean(seen) for name, seen in own.items()} for who, own in values.items()}


def leading_factors(results: Results) -> list[Factor]:
    """Order the factors for a plot. The first that varies within people goes along the axis."""
    first = [factor for factor in results.factors if factor.is_within][:1]
    return [*first, *(factor for factor in results.factors if factor not in first)]


def labelled(title: str, unit: str) -> str:
    return f"{title} ({unit})" if unit else title


def by_condition(results: Results, series: Series, heading: str) -> dict[str, Any]:
    """`heading` names the factors that make a condition."""
    cells = person_means((row["who"], row["condition"], v) for row, v in series.observations)
    met = {name for means in cells.values() for name in means}
    rows = [summarise(cells, name) for name in results.conditions if name in met]
    label, most = labelled(series.title, series.unit), 1 if series.unit == "share" else inf
    places = _places(results)
    if shown := [row for row in rows if row.condition in places]:
        labels = leading_factors(results)[0].name, label
        chart = interaction_plot(cells, shown, places, labels, results.is_synthetic, most)
    else:
        label += ", with synthetic data" if results.is_synthetic else ""
        chart = measure_chart(cells, rows, label, heading, most)
    about = {"title": series.title, "unit": series.unit, "meaning": series.meaning}
    return about | {"rows": rows, "chart": chart}


def _places(results: Results) -> dict[str, Place]:
    """Place the tested conditions, if they make a design that is small enough to draw."""
    if not (factors := leading_factors(results)):
        return {}

    def place(levels: Mapping[str, str]) -> Place:
        line = [_in_full(own.name, levels[own.name]) for own in factors[1:2]]
        panel = " / ".join(levels[own.name] for own in factors[2:])
        return Place(panel, levels[factors[0].name], "".join(line))

    # Every cell gets its place, so that an empty one changes no colour or order.
    names = {
        tuple(row["levels"][own.name] for own in factors): row["condition"]
        for row in results.tested
    }
    places = {
        names.get(cell, str(cell)): place(
            {own.name: level for own, level in zip(factors, cell, strict=True)}
        )
        for cell in islice(product(*(own.levels for own in factors)), _MOST_TICKS * _MOST_LINES + 1)
    }
    panels, xs, lines = (len({own[part] for own in places.values()}) for part in range(3))
    fits = panels * xs <= _MOST_TICKS and lines <= _MOST_LINES and panels <= _MOST_PANELS
    is_distinct = len({row["condition"] for row in results.tested}) == len(names)
    return places if fits and is_distinct else {}


def _in_full(factor: str, level: str) -> str:
    return level if level.startswith(factor) else f"{factor}: {level}"


def by_position(results: Results, measures: Iterable[Series]) -> Iterator[dict[str, Any]]:
    """Chart order effects, such as learning and tiring."""
    for series in measures:
        placed = [(row, value) for row, value in series.observations if row["position"]]
        cells = person_means((row["who"], str(row["position"]), value) for row, value in placed)
        names = sorted({name for means in cells.values() for name in means}, key=int)
        if 1 < len(names) <= 2 * _MOST_TICKS:
            chart = interaction_plot(
                cells,
                [summarise(cells, name) for name in names],
                {name: Place("", name, "") for name in names},
                ("trial's place in the session", labelled(series.title, series.unit)),
                results.is_synthetic,
            )
            yield {"title": series.title, "chart": chart}
