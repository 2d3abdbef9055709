"""The geometry of one measure's chart: a row per condition, a dot per participant."""

from math import ceil, floor, inf, log10
from random import Random
from typing import Any

from app.analysis.report.intervals import Cells, summarise

WIDTH, LEFT, _RIGHT, _ROW, _TOP = 520, 150, 16, 44, 8


def chart(cells: Cells, conditions: list[str], most: float = inf) -> dict[str, Any]:
    """`most` is the largest value that the measure can take."""
    met = [name for name in conditions if any(name in means for means in cells.values())]
    summaries = [summarise(cells, name) for name in met]
    values = [value for means in cells.values() for value in means.values()]
    reach = [s.mean + side * (s.half_width or 0) for s in summaries for side in (-1, 1)]
    # An interval from very few people can be vast. It is clipped rather than let squash the dots.
    span = (max(values) - min(values)) or 1
    ticks = ticks_for(
        max(min(*values, *reach), min(values) - span, min(0, *values)),
        min(max(*values, *reach), max(values) + span, most),
    )

    def x(value: float) -> float:
        share = (value - ticks[0]) / (ticks[-1] - ticks[0])
        return round(LEFT + (WIDTH - LEFT - _RIGHT) * min(1, max(0, share)), 1)

    rows = {name: _TOP + _ROW * (index + 0.5) for index, name in enumerate(met)}
    jitter, people = Random(0), []
    for who, means in cells.items():
        offset = jitter.uniform(-15, 1)
        dots = [
            (x(means[name]), round(y + offset, 1), means[name])
            for name, y in rows.items()
            if name in means
        ]
        people.append({"name": who, "dots": dots})
    return {
        "height": _TOP + _ROW * len(met) + 22,
        "ticks": [(x(tick), f"{tick:g}") for tick in ticks],
        "people": people,
        "rows": [
            summary._asdict()
            | {"y": rows[summary.condition], "x": x(summary.mean)}
            | {
                side: x(summary.mean + sign * (summary.half_width or 0))
                for side, sign in (("low", -1), ("high", 1))
            }
            for summary in summaries
        ],
    }


def ticks_for(low: float, high: float) -> list[float]:
    if high - low < 1e-9:
        low, high = min(0, low), max(0, high) or 1
    rough = (high - low) / 5
    step = next(s for factor in (1, 2, 5, 10) if (s := factor * 10 ** floor(log10(rough))) >= rough)
    return [round(index * step, 10) for index in range(floor(low / step), ceil(high / step) + 1)]
