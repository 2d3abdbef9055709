"""One trial's figures, as a few SVG paths each, so that hundreds of trials stay quick to open."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from app.analysis.trial_data import TrialData
from hmm.alphabet import MODES
from hmm.grammar.actions import actions
from sim.core import events as ev
from sim.core.geometry import Point

TIME_WIDTH, LANE = 640, 14
_HEAT_BIN, _HEAT_LEVELS = 30, (1, 2, 4, 8)  # layout units; the least clicks of each shade
_MAP_LEFT, _MAP_TOP, _MAP_WIDTH = 457, 20, 810  # in the 1280 × 980 layout


def figures(data: TrialData) -> dict[str, Any]:
    def x(time_ms: int) -> str:
        return f"{TIME_WIDTH * time_ms / max(1, data.length_ms):.1f}"

    marks, spells = defaultdict[str, str](str), defaultdict[int, str](str)
    for action in actions(data.events):
        mode = action.symbol.partition(".")[2]
        marks[mode] += f"M{x(action.time_ms)} {MODES.index(mode) * LANE + 2}v{LANE - 4}"
    for start_ms, end_ms, state in data.spells():
        spells[state] += f"M{x(start_ms)} {(state + 0.5) * LANE:g}H{x(end_ms)}"
    return {
        "actions": "".join(marks.values()),
        "states": dict(spells),
        "state_names": data.model.state_names,
        "minutes": [
            (x(ms), ms // 60_000)
            for ms in range(0, data.length_ms + 1, 60_000 * (1 + data.length_ms // 900_000))
        ],
        "map": _map(data),
        "heat": _heat(data),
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


def _heat(data: TrialData) -> list[str] | None:
    """Presses per square of the layout, whatever the window's size was. One path per shade."""
    layouts = [note for note in data.notes if note.kind == "layout"]
    if not layouts:
        return None
    bins: Counter[tuple[int, int]] = Counter()
    for time_ms, kind, phase, x, y in data.reader.tuples(
        "inputs", data.id, ("time_ms", "kind", "phase", "x", "y")
    ):
        if (kind, phase) == ("mouse_down", "mission"):
            layout = next((n for n in reversed(layouts) if n.time_ms <= time_ms), layouts[0])
            left, top, width, _ = layout.data["map_area"]
            scale = width / _MAP_WIDTH
            bins[
                int(_MAP_LEFT + (x - left) / scale) // _HEAT_BIN,
                int(_MAP_TOP + (y - top) / scale) // _HEAT_BIN,
            ] += 1
    shades = [""] * len(_HEAT_LEVELS)
    for (column, row), count in bins.items():
        shades[sum(count >= least for least in _HEAT_LEVELS) - 1] += f"M{column} {row}h1v1h-1z"
    return shades
