"""The map's symbols with their meanings, for the tutorial and for pages."""

from pygame import FRect

from app.common.strings import Strings
from app.ui.panels import symbols
from app.ui.toolkit.painter import Painter
from sim.core.geometry import Point
from sim.core.kinds import family
from sim.core.scenario import Scenario
from sim.core.view import Target, Vehicle

_TILE, _GROUND = 72, (84, 84, 66)


def legend_for(scenario: Scenario) -> list[str]:
    """Name the symbols that a scenario has."""
    has = {
        "standing_by": any(phase.vehicles for phase in scenario.phases),
        "red": True,
        "grey": bool(scenario.targets.grey),
        "hazard": bool(scenario.hazards.count or scenario.entries("hazard")),
    }
    return [*dict.fromkeys(map(family, scenario.fleet.vehicles)), *filter(has.get, has)]


def draw_legend_entry(
    painter: Painter, strings: Strings, name: str, area: FRect, size: float
) -> None:
    tile = FRect(area.left, area.top, _TILE, _TILE)
    painter.fill(tile, _GROUND, 4)
    if name == "hazard":
        painter.sprite(tile.center, symbols.hazard, 30, 20)
    elif name in ("red", "grey"):
        target = Target("A", Point(0, 0), False, name == "grey", 1 if name == "red" else None)
        symbols.draw_target(painter, tile.center, target)
        symbols.label(painter, tile.center, target.letter, 17)
    else:
        is_away = name == "standing_by"
        vehicle = (
            Vehicle(4, "male", status="disabled", stands_by=True) if is_away else Vehicle(1, name)
        )
        symbols.draw_vehicle(painter, tile.center, vehicle, 0, on_map=True)
    caption = FRect(tile.right + 10, area.top, area.width - _TILE - 10, area.height)
    painter.paragraph(strings(f"legend.{name}"), caption, size)
