"""Charts at a journal's column width, which can be read in greyscale."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from math import inf
from random import Random
from textwrap import fill, shorten
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from app.analysis.intervals import Cells, Summary
from app.report.drawing import FAINT, INK, LOOKS, Chart, Line, finished, styled, value_ticks

COLUMN_IN = 85 / 25.4
_LEFT_IN, _RIGHT_IN, _BELOW_IN, _PLOT_IN, _ROW_IN = 0.55, 0.06, 0.5, 1.75, 0.15
_LETTERS_ACROSS = 46


class Place(NamedTuple):
    """Where a condition goes in an interaction plot."""

    panel: str
    x: str
    line: str


def _key_shape(names: Sequence[str]) -> tuple[int, int]:
    across = max(1, _LETTERS_ACROSS // (max(map(len, names), default=0) + 5))
    return -(-len(names) // across), across


@contextmanager
def _axes(key: Sequence[str], is_synthetic: bool, heading_rows: int = 0) -> Iterator[Axes]:
    """Start a chart with room for its key. Fitting margins would take longer than drawing it."""
    rows = _key_shape(key)[0] + heading_rows + is_synthetic
    height_in = _BELOW_IN + _PLOT_IN + _ROW_IN * rows + 0.1
    with styled(7.5):
        figure = Figure((COLUMN_IN, height_in))
        if is_synthetic:
            figure.text(
                0.985, 1 - 0.03 / height_in, "Synthetic data", ha="right", va="top", weight="bold"
            )
        width_in = COLUMN_IN - _LEFT_IN - _RIGHT_IN
        box = (
            _LEFT_IN / COLUMN_IN,
            _BELOW_IN / height_in,
            width_in / COLUMN_IN,
            _PLOT_IN / height_in,
        )
        axes = figure.add_axes(box, frameon=False)
        axes.grid(axis="y")
        yield axes


def _add_key(axes: Axes, lines: Sequence[Artist], names: Sequence[str], rows_up: int = 0) -> None:
    if names:
        place = -0.03, 1.01 + rows_up * _ROW_IN / _PLOT_IN
        spacing = {"borderpad": 0, "labelspacing": 0.35, "columnspacing": 1.2, "handlelength": 2.6}
        short = [shorten(name, _LETTERS_ACROSS - 5, placeholder="…") for name in names]
        axes.legend(lines, short, loc=place, ncols=_key_shape(names)[1], frameon=False, **spacing)


def interaction_plot(
    cells: Cells,
    summaries: Sequence[Summary],
    places: Mapping[str, Place],
    labels: tuple[str, str],
    is_synthetic: bool,
    most: float = inf,
) -> Chart:
    """Draw each condition's mean and interval over its people. `places` gives the order too."""
    own = {s.condition: s for s in summaries}
    panels, xs, lines = (list(dict.fromkeys(part)) for part in zip(*places.values(), strict=True))
    looks = dict(zip(lines, cycle(LOOKS)))
    places = {name: place for name, place in places.items() if name in own}
    met = [set(part) for part in zip(*places.values(), strict=True)]
    panels, xs, lines = (
        [n for n in part if n in shown]
        for part, shown in zip((panels, xs, lines), met, strict=True)
    )
    lane = min(0.3, 0.7 / len(lines))

    def x_of(place: Place) -> float:
        shift = lane * (lines.index(place.line) - (len(lines) - 1) / 2)
        return panels.index(place.panel) * (len(xs) + 0.3) + xs.index(place.x) + shift

    key, tips, jitter = lines if len(lines) > 1 else [], list[str](), Random(0)
    offsets = {who: lane * jitter.uniform(-0.3, 0.3) for who in cells}
    with _axes(key, is_synthetic, len(panels) > 1) as axes:
        drawn: dict[str, Artist] = {}
        for line in lines:
            colour, dashes, marker = looks[line]
            for panel in panels:
                names = [
                    name for name, at in places.items() if (at.panel, at.line) == (panel, line)
                ]
                names.sort(key=lambda name: x_of(places[name]))
                paths = {
                    who: [(x_of(places[n]) + offsets[who], means[n]) for n in names if n in means]
                    for who, means in cells.items()
                }
                if not (dots := [(who, *dot) for who, path in paths.items() for dot in path]):
                    continue
                joined = [path for path in paths.values() if len(path) > 1]
                axes.add_collection(
                    LineCollection(joined, colors=FAINT, alpha=0.35, linewidths=0.4)
                )
                urls = [str(len(tips) + number) for number in range(len(dots))]
                tips += [f"{who}: {value:.3g}" for who, _, value in dots]
                _, x, y = zip(*dots, strict=True)
                faint: Any = {"alpha": 0.4, "linewidths": 0, "clip_on": False}
                axes.scatter(x, y, 7, colour, marker=marker, urls=urls, **faint)
                x, y = zip(*((x_of(places[n]), own[n].mean) for n in names), strict=True)
                reach = np.array([own[name].half_width or 0 for name in names])
                axes.vlines(x, y - reach, y + reach, INK, linewidth=0.9, zorder=3)
                (drawn[line],) = axes.plot(
                    x, y, color=colour, linestyle=dashes, marker=marker, ms=4.5, mec=INK, mew=0.7,
                    linewidth=1.3, zorder=4, clip_on=False,
                )  # fmt: skip
        _add_key(axes, [drawn[line] for line in key], key, len(panels) > 1)
        values = [
            value for means in cells.values() for name, value in means.items() if name in places
        ]
        means, reach = np.array([(s.mean, s.half_width or 0) for s in summaries]).T
        ticks = value_ticks(values, means, reach, most)
        axes.set(yticks=ticks, ylim=(ticks[0], ticks[-1]), ylabel=fill(labels[1], 34, max_lines=2))
        _name_levels(axes, panels, xs, labels[0])
        return finished(axes, f"{labels[1]} by {labels[0]}", tips)


def _name_levels(axes: Axes, panels: Sequence[str], xs: Sequence[str], label: str) -> None:
    starts = (len(xs) + 0.3) * np.arange(len(panels))
    letters = _LETTERS_ACROSS // (len(panels) * len(xs))
    is_tight = max(len(word) for name in xs for word in name.split() or [""]) > letters + 1
    names = [
        fill(name, 11 if is_tight else letters + 1, max_lines=2 - is_tight, placeholder="…")
        for name in xs
    ]
    slant: Any = {"rotation": 20, "ha": "right", "rotation_mode": "anchor"} if is_tight else {}
    axes.set_xticks(np.add.outer(starts, range(len(xs))).ravel(), names * len(panels), **slant)
    axes.set_xlim(-0.5, starts[-1] + len(xs) - 0.5)
    axes.set_xlabel(shorten(label, _LETTERS_ACROSS, placeholder="…"), labelpad=1 if is_tight else 4)
    for start, panel in zip(starts, panels, strict=True) if len(panels) > 1 else ():
        title = shorten(panel, _LETTERS_ACROSS // len(panels), placeholder="…")
        middle = start + (len(xs) - 1) / 2
        axes.text(middle, 1.02, title, ha="center", transform=axes.get_xaxis_transform())
        if start:
            axes.axvline(start - 0.65, color=FAINT, linewidth=0.6)


def time_course(
    series: Mapping[str, Line],
    y_label: str,
    phases: Sequence[tuple[str, float, float]],
    switches: Mapping[str, Sequence[float]],
    is_synthetic: bool,
) -> Chart:
    """Draw a line for each condition over minutes, with a tick below for each switch to on."""
    key = list(series) if len(series) > 1 else []
    with _axes(key, is_synthetic, bool(phases)) as axes:
        along, lines, rugs = axes.get_xaxis_transform(), [], 0
        for (name, line), (colour, dashes, marker) in zip(series.items(), cycle(LOOKS)):
            x, y = zip(*line, strict=True)
            lines += axes.plot(
                x, y, color=colour, linestyle=dashes, marker=marker, ms=3, linewidth=1.1
            )
            if times := switches.get(name):
                low, rugs = 0.045 * rugs, rugs + 1
                axes.vlines(times, low, low + 0.035, colour, linewidth=0.4, transform=along)
        for number, (name, start, end) in enumerate(phases):
            axes.axvspan(
                start, end, color="#ececec" if number % 2 else "none", linewidth=0, zorder=0
            )
            title = shorten(name, _LETTERS_ACROSS // len(phases) + 1, placeholder="…")
            axes.text((start + end) / 2, 1.02, title, ha="center", transform=along)
        _add_key(axes, lines, key, bool(phases))
        axes.margins(y=0.05 + 0.06 * rugs)
        axes.xaxis.set_major_locator(MaxNLocator(10, integer=True))
        axes.set_xlim(left=0, right=max(x for line in series.values() for x, _ in line) + 0.5)
        axes.set_xlabel("minute" + ("; ticks are switches to on" if rugs else ""))
        axes.set_ylabel(fill(y_label, 34, max_lines=2))
        return finished(axes, f"{y_label} by minute")
