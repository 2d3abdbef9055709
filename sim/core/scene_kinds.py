"""The objects that search scenes are made of, and where each kind can stand."""

from typing import Literal

Setting = Literal["inland", "harbour", "shoreline"]
Zone = Literal["land", "water", "sky"]

# These five stay apart for people with red-green colour blindness. Each has a nearest other.
NEAREST_COLOUR = {
    "red": "yellow", "yellow": "white", "white": "yellow", "blue": "black", "black": "blue",
}  # fmt: skip
COLOURS = tuple(NEAREST_COLOUR)

# Within a setting, the kinds of one group look alike.
GROUPS: dict[Setting, tuple[dict[str, Zone], ...]] = {
    "inland": (
        {"aeroplane": "land", "helicopter": "land"},
        {"truck": "land", "bus": "land", "car": "land", "tractor": "land"},
        {"helipad": "land", "storage_tank": "land"},
        {"tennis_court": "land", "pool": "land"},
    ),
    "harbour": (
        {"motorboat": "water", "cargo_ship": "water", "submarine": "water", "rowing_boat": "water"},
        {"truck": "land", "container": "land", "car": "land"},
        {"helipad": "land", "storage_tank": "land"},
        {"crane": "land", "helicopter": "land"},
    ),
    "shoreline": (
        {"sailing_boat": "water", "ferry": "water", "buoy": "water"},
        {"lighthouse": "land", "windmill": "land", "water_tower": "land"},
        {"house": "land", "tent": "land"},
        {"parasol": "land", "flag": "land", "balloon": "sky"},
    ),
}


def zones(setting: Setting) -> dict[str, Zone]:
    return {kind: zone for group in GROUPS[setting] for kind, zone in group.items()}


def look_alikes(setting: Setting, kind: str) -> list[str]:
    return [other for group in GROUPS[setting] if kind in group for other in group if other != kind]
