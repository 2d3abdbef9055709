"""One trial's figures, as a few SVG paths each, so that hundreds of trials stay quick to open."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from math import floor
from typing import Any

from app.analysis.trial_data import TrialData
from hmm.alphabet import MODES
from hmm.grammar.actions import actions
from sim.core import events as ev
from sim.core.geometry import Point

TIME_WIDTH, LANE = 640, 14
_BINS_ACROSS_MAP, _HEAT_LEVELS = 27, (1, 2, 4, 8)  # the least clicks of each shade
_DWELL_LEVELS_S = 0, 0.5, 2, 8
_PANELS = {
    "camera": "camera",
    "board": "messages",
    "sidebar": "sidebar",
    "timeline": "time line",
    "map": "map",
}


def figures(data: TrialData) -> dict[str, Any]:
    def x(time_ms: int) -> str:
        return f"{TIME_WIDTH * time_ms / max(1, data.length_ms):.1f}"

    marks, spells = defaultdict[str, str](str), defaultdict[int, str](str)
    for action in actions(data.events):
        mode = action.symbol.partition(".")[2]
        marks[mode] += f"M{x(action.time_ms)} {MODES.index(mode) * LANE + 2}v{LANE - 4}"
    for start_ms, end_ms, state in data.spells():
        spells[state] += f"M{x(start_ms)} {(state + 0.5) * LANE:g}H{x(end_ms)}"
    lanes = data.model.state_names
    if data.trial.policy and data.trial.assistant:
        for start_ms, end_ms in data.automated:
            spells[len(lanes)] += f"M{x(start_ms)} {(len(lanes) + 0.5) * LANE:g}H{x(end_ms)}"
        lanes += ("automation on",)
    return {
        "actions": "".join(marks.values()),
        "states": dict(spells),
        "state_names": lanes,
        "minutes": [
            (x(ms), ms // 60_000)
            for ms in range(0, data.length_ms + 1, 60_000 * (1 + data.length_ms // 900_000))
        ],
        "map": _map(data),
        "heat": _heat(data, _clicks(data), _HEAT_LEVELS),
        "gaze": _heat(data, _dwells(data), _DWELL_LEVELS_S) if data.fixations else None,
    }


def _path(points: Iterable[Point]) -> str:
    return "M" + "L".join(cell for cell, _ in groupby(f"{x:.0f} {y:.0f}" for x, y in points))


def _map(data: TrialData) -> dict[str, Any] | None:
    if (scenario := data.reader.scenario(data.id)) is None:
        return None
    places = (t.event.place for t in data.events if isinstance(t.event, ev.TargetCreated))
    return {
        "land": _path([Point(0, 0), *scenario.map.shore, Point(0, 450)]),
        "targets": "".join(f"M{x:.0f} {y - 5:.0f}l5 5-5 5-5-5z" for x, y in places),
        "tracks": [
            (number, _path(t.track), t.track[0])
            for number, t in data.measured.vehicles.items()
            if t.track
        ],
    }


Weighted = tuple[int, float, float, float]  # time, x, y and weight


def _clicks(data: TrialData) -> Iterator[Weighted]:
    columns = "time_ms", "kind", "phase", "x", "y"
    for time_ms, kind, phase, x, y in data.reader.tuples("inputs", data.id, columns):
        if (kind, phase) == ("mouse_down", "mission"):
            yield time_ms, x, y, 1


def _dwells(data: TrialData) -> Iterator[Weighted]:
    return ((own.time_ms, own.x, own.y, (own.duration_ms or 0) / 1000) for own in data.fixations)


def _heat(
    data: TrialData, points: Iterable[Weighted], levels: Sequence[float]
) -> dict[str, Any] | None:
    """Sum weights in squares, over the panels as they were logged. There is a path per shade."""
    if not (layouts := [note for note in data.notes if note.kind == "layout"]):
        return None

    def in_squares(layout: dict[str, Any], x: float, y: float) -> tuple[float, float]:
        size = layout["map_area"][2] / _BINS_ACROSS_MAP
        return round((x - layout["camera"][0]) / size, 1), round(
            (y - layout["camera"][1]) / size, 1
        )

    bins: defaultdict[tuple[int, ...], float] = defaultdict(float)
    for time_ms, x, y, weight in points:
        layout = next((n for n in reversed(layouts) if n.time_ms <= time_ms), layouts[0])
        bins[tuple(map(floor, in_squares(layout.data, x, y)))] += weight
    shades = [""] * len(levels)
    for (column, row), count in bins.items():
        shades[bisect_right(levels, count) - 1] += f"M{column} {row}h1v1h-1z"
    first = layouts[0].data
    areas = {label: first[name] for name, label in _PANELS.items()}
    panels = {
        label: (*in_squares(first, x, y), *in_squares(first, x + width, y + height))
        for label, (x, y, width, height) in areas.items()
    }
    return {"shades": shades, "panels": panels}
