"""The charts of models and sweeps, and of a measure whose conditions make no simple design."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from random import Random
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from app.analysis.intervals import Cells, Summary
from app.report.drawing import BLUE, FAINT, INK, LOOKS, Chart, Line, finished, styled, value_ticks
from hmm.model import Hmm

_LEAST_EDGE = 0.05
_CALIBRATIONS = {
    "next": ("The next vehicle", "chance given", "share that were next"),
    "wait": ("The wait", "median forecast, s", "median wait, s"),
    "fix": ("The fix", "chance given", "share fixed within 20 s"),
}
_WAITS_S = 1, 3, 10, 30, 100
_UNDER_THE_ROWS: Any = {"xycoords": "axes fraction", "textcoords": "offset points", "ha": "right"}
_ARROW = {
    "arrowstyle": "-|>", "connectionstyle": "arc3,rad=0.14", "color": "#8794a3", "shrinkA": 14,
    "shrinkB": 14,
}  # fmt: skip


@contextmanager
def _axes(height_in: float, left_in: float, top_in: float = 0.1) -> Iterator[Axes]:
    """Start a chart with fixed margins. Fitting them would take longer than drawing it."""
    with styled():
        figure = Figure((5.4, height_in))
        box = left_in / 5.4, 0.5 / height_in, (5.2 - left_in) / 5.4, 1 - (0.5 + top_in) / height_in
        yield figure.add_axes(box, frameon=False)


def measure_chart(
    cells: Cells, summaries: Sequence[Summary], x_label: str, y_label: str, most: float
) -> Chart:
    """Draw a row per condition and a dot per participant. `most` is the measure's maximum."""
    rows, jitter = {summary.condition: row for row, summary in enumerate(summaries)}, Random(0)
    people = {
        who: [(means[name], row + offset) for name, row in rows.items() if name in means]
        for (who, means), offset in (
            (entry, jitter.uniform(-0.34, 0.02)) for entry in cells.items()
        )
    }
    dots = [(who, *dot) for who, own in people.items() for dot in own]
    _, values, heights = zip(*dots, strict=True)
    means = np.array([summary.mean for summary in summaries])
    reach = np.array([summary.half_width or 0 for summary in summaries])
    with _axes(0.6 + 0.46 * len(rows), 1.6) as axes:
        lines = [own for own in people.values() if len(own) > 1]
        axes.add_collection(LineCollection(lines, colors=FAINT, alpha=0.4, linewidths=0.8))
        urls = list(map(str, range(len(dots))))
        axes.scatter(values, heights, 22, BLUE, alpha=0.55, linewidths=0, urls=urls, clip_on=False)
        axes.errorbar(means, np.arange(len(rows)) + 0.25, xerr=reach, fmt="o", color=INK, ms=4)
        ticks = value_ticks(values, means, reach, most)
        axes.set(xticks=ticks, xlim=(ticks[0], ticks[-1]), ylim=(len(rows) - 0.5, -0.5))
        axes.set_yticks(range(len(rows)), [fill(name, 20, max_lines=3) for name in rows])
        axes.set_xlabel(x_label)
        axes.annotate(fill(y_label, 22, max_lines=2), (0, 0), (-8, -24), **_UNDER_THE_ROWS)
        axes.grid(axis="x")
        return finished(axes, x_label, [f"{who}: {value:.3g}" for who, value, _ in dots])


def line_chart(
    series: Mapping[str, Line],
    x_label: str,
    y_label: str,
    faint: Sequence[Line] = (),
    band: Line = (),
    reach: Line = (),
) -> Chart:
    """Draw up to three lines. `band` outlines an area, and the axes also take in `reach`."""
    with _axes(3, 0.8, top_in=0.3) as axes:
        axes.add_collection(LineCollection(faint, colors=FAINT, alpha=0.7, linewidths=0.8))
        if band:
            axes.fill(*zip(*band, strict=True), color=BLUE, alpha=0.13, linewidth=0)
        for line, (colour, dashes, _) in zip(series.values(), cycle(LOOKS)):
            axes.plot(*zip(*line, strict=True), color=colour, linestyle=dashes)
        if len(series) > 1:
            axes.legend(axes.lines, list(series), loc=(0, 1), ncols=3, frameon=False)
        axes.update_datalim(reach)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=axes.dataLim.width > 1))
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.grid(axis="y")
        return finished(axes, f"{y_label} by {x_label}")


def numbered_points(
    points: Sequence[tuple[float, float, float, float]], x_label: str, y_label: str
) -> Chart:
    """Draw and number points, each given as a share, a value and the ends of its interval."""
    x, y, low, high = np.array(points, dtype=float).T
    with _axes(3.2, 0.8) as axes:
        axes.errorbar(x, y, (y - low, high - y), fmt="o", color=BLUE, ecolor=FAINT, clip_on=False)
        for number, place in enumerate(zip(x, y, strict=True), 1):
            axes.annotate(str(number), place, (6, 3), textcoords="offset points", color=INK)
        axes.update_datalim([(0, 0)])
        axes.set(xlim=(-0.03, 1.05), xlabel=x_label, ylabel=y_label)
        axes.grid()
        return finished(axes, f"{y_label} by {x_label}")


def calibration_charts(points: Mapping[str, Line], note: str = "") -> list[dict[str, Any]]:
    """Plot what came about against what was forecast, for each forecast that has enough cases."""
    charts = []
    for name, (title, x_label, y_label) in _CALIBRATIONS.items():
        if len(own := points[name]) < 2:
            continue
        with _axes(3.4, 0.8) as axes:
            ends = (0.5, 120) if name == "wait" else (0, 1)
            axes.plot(ends, ends, color=FAINT, linestyle="--")
            axes.plot(*zip(*own, strict=True), color=BLUE, marker="o", clip_on=False)
            if name == "wait":
                axes.set(xscale="log", yscale="log")
                axes.minorticks_off()
                axes.set(
                    xticks=_WAITS_S, xticklabels=_WAITS_S, yticks=_WAITS_S, yticklabels=_WAITS_S
                )
            axes.set(
                xlim=ends, ylim=ends, xlabel=x_label + (note and f", with {note}"), ylabel=y_label
            )
            axes.grid()
            charts.append({"title": title, "chart": finished(axes, f"Calibration: {title}")})
    return charts


def state_diagram(model: Hmm, names: Sequence[str]) -> Chart:
    """Draw the states on a ring. Each arrow bows to one side, so that a pair's two lie apart."""
    angles = 2 * np.pi * np.arange(model.states) / model.states
    places = np.column_stack([np.sin(angles), np.cos(angles)])
    with _axes(4.6, 0.2) as axes:
        axes.set(xlim=(-2.1, 2.1), ylim=(-1.6, 1.6), aspect="equal", xticks=[], yticks=[])
        for i, j in np.argwhere(
            (model.transition >= _LEAST_EDGE) & ~np.eye(model.states, dtype=bool)
        ):
            share, (dx, dy) = model.transition[i, j], places[j] - places[i]
            arrow = _ARROW | {"linewidth": 0.6 + 3 * share}
            axes.annotate("", places[j], places[i], arrowprops=arrow)
            x, y = places[i] + 0.42 * np.array([dx, dy]) + 0.07 * np.array([dy, -dx])
            plate = {"color": "white", "pad": 0.5}
            axes.text(x, y, f"{share:.0%}", ha="center", va="center", size=8, bbox=plate, zorder=4)
        axes.scatter(places[:, 0], places[:, 1], 560, color="#dae6f3", edgecolors="#2460a8")
        for number, (x, y) in enumerate(places):
            stays = model.transition[number, number]
            label = fill(names[number], 19) + (
                f"\nstays {stays:.0%}" if stays >= _LEAST_EDGE else ""
            )
            across = "center" if abs(x) < 0.3 else "left" if x > 0 else "right"
            up = "center" if abs(y) < 0.8 else "bottom" if y > 0 else "top"
            axes.text(x, y, str(number + 1), ha="center", va="center", weight="bold")
            axes.text(1.18 * x, 1.18 * y, label, ha=across, va=up, size=8)
        return finished(axes, "State diagram")
