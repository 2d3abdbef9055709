"""Where the camera looks during a visual task, as a function of time. Units are picture pixels."""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil

from sim.core.geometry import Point, between
from sim.core.scene import Scene
from sim.core.streams import stream

ASPECT = 387 / 348
ZOOM_LEVELS = 4
ZOOM_STEP_MS = 500
PAN_PX_PER_S = 250
RIM_PX = 25
_AIRCRAFT_HEIGHTS_PX = (742, 643, 547, 452)
_UUV_HEIGHTS_PX = (473, 410, 348, 288)
_SHAKE_STEP_MS = 50
_SHAKE_STEPS = 600  # the shake repeats after 30 s


def smallest_picture(under_water: bool) -> tuple[int, int]:
    """The width and height that just fill the camera at its widest."""
    height = (_UUV_HEIGHTS_PX if under_water else _AIRCRAFT_HEIGHTS_PX)[0]
    return ceil(height * ASPECT) + 2 * RIM_PX, height + 2 * RIM_PX


@dataclass(frozen=True)
class Camera:
    scene: Scene
    start: Point
    end: Point
    pan_from_ms: int = 0
    pan_until_ms: int = 0
    last_level: int = 0
    level: int = 0
    zoom_until_ms: int = 0

    def zoom(self, time_ms: int) -> float:
        """The zoom level, fractional while it changes."""
        to_go = max(0, self.zoom_until_ms - time_ms) / ZOOM_STEP_MS
        return self.level + (self.last_level - self.level) * to_go

    def visible_height(self, time_ms: int) -> float:
        heights = _UUV_HEIGHTS_PX if self.scene.setting == "shoreline" else _AIRCRAFT_HEIGHTS_PX
        to_go = max(0, self.zoom_until_ms - time_ms) / ZOOM_STEP_MS
        return heights[self.level] + (heights[self.last_level] - heights[self.level]) * to_go

    def limits(self, time_ms: int) -> tuple[Point, Point]:
        """The top left and bottom right of where the centre can be."""
        half = self.visible_height(time_ms) / 2
        low = Point(half * ASPECT + RIM_PX, half + RIM_PX)
        return low, Point(self.scene.width - low.x, self.scene.height - low.y)

    def reachable(self, place: Point, time_ms: int) -> Point:
        low, high = self.limits(time_ms)
        return Point(min(max(place.x, low.x), high.x), min(max(place.y, low.y), high.y))

    def centre(self, time_ms: int) -> Point:
        if time_ms >= self.pan_until_ms:
            return self.reachable(self.end, time_ms)
        fraction = (time_ms - self.pan_from_ms) / (self.pan_until_ms - self.pan_from_ms)
        return self.reachable(between(self.start, self.end, fraction), time_ms)

    def shaken_centre(self, time_ms: int) -> Point:
        centre = self.centre(time_ms)
        shake = _shake(self.scene.seed)[time_ms // _SHAKE_STEP_MS % _SHAKE_STEPS]
        return Point(centre.x + shake.x, centre.y + shake.y)


@lru_cache(maxsize=4)
def _shake(seed: int) -> list[Point]:
    """Draw the shake: steps of 2 ± 1 px, which turn back beyond a drawn limit of 0, 3 or 6 px."""
    random = stream(seed, "pictures", "shake")

    def axis() -> list[float]:
        offsets, direction = [0.0], 1
        while len(offsets) < _SHAKE_STEPS:
            if offsets[-1] * direction > random.choice((0, 3, 6)):
                direction = -direction
            offsets.append(offsets[-1] + direction * abs(random.gauss(2, 1)))
        return offsets

    return [Point(x, y) for x, y in zip(axis(), axis(), strict=True)]
