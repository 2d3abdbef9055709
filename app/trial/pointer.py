"""Follows the pointer over the map, from what the window logs in pixels."""

from app.trial.records import Note, PointerMove, Record
from hmm.moments import PointerPath
from sim.core.scenario import MAP_WIDTH


class PointerOnMap:
    def __init__(self) -> None:
        self.path = PointerPath()
        self._map_px: list[int] | None = None  # left, top, width and height

    def read(self, record: Record) -> None:
        if isinstance(record, PointerMove) and self._map_px:
            left, top, width, _ = self._map_px
            cells = MAP_WIDTH / width
            self.path.add(record.time_ms, (record.x - left) * cells, (record.y - top) * cells)
        elif isinstance(record, Note) and record.kind == "layout":
            self._map_px = record.data["map_area"]
