"""The geometry of a line chart."""

from collections.abc import Mapping, Sequence
from typing import Any

from app.analysis.report.measure_chart import ticks_for

Line = Sequence[tuple[float, float]]


def line_chart(
    series: Mapping[str, Line], faint: Sequence[Line] = (), band: Line = (), reach: Line = ()
) -> dict[str, Any]:
    """`band` is the outline of an area. The axes also take in the points of `reach`."""
    points = [point for line in (*series.values(), *faint, band, reach) for point in line]
    xs, ys = (ticks_for(min(values), max(values)) for values in zip(*points, strict=True))

    is_fractional = any(x % 1 for x, _ in points)

    def at(x: float, y: float) -> tuple[float, float]:
        across, up = (x - xs[0]) / (xs[-1] - xs[0]), (y - ys[0]) / (ys[-1] - ys[0])
        return round(60 + 440 * across, 1), round(230 - 220 * up, 1)

    def drawn(line: Line) -> str:
        return " ".join("{},{}".format(*at(*point)) for point in line)

    return {
        "xs": [(at(x, ys[0])[0], f"{x:g}") for x in xs if is_fractional or x % 1 == 0],
        "ys": [(at(xs[0], y)[1], f"{y:g}") for y in ys],
        "lines": {name: drawn(line) for name, line in series.items()},
        "faint": [drawn(line) for line in faint],
        "band": drawn(band),
    }
