"""Marks the forecast vehicle and those at risk on the map, for an audience."""

from pygame import FRect

from app.ui.panels import symbols
from app.ui.panels.base import UiContext
from app.ui.panels.layout import MAP_AREA, on_screen
from app.ui.toolkit import theme
from app.ui.toolkit.sketch import Colour
from sim.core.geometry import Point
from sim.core.view import View

AT_RISK = 0.5  # damage is likelier than not


def draw_outlook(ui: UiContext, view: View) -> None:
    if not (view.running and (outlook := ui.trial.estimate.outlook)):
        return
    for number, threat in outlook.threats.items():
        if threat.risk is not None and threat.risk >= AT_RISK:
            text = ui.strings("outlook.risk_mark", percent=round(100 * threat.risk))
            text = text if threat.hazard_s else ui.strings("outlook.in_hazard")
            _mark(ui, on_screen(view.position(view.vehicles[number])), text, theme.RISK, 1)
    if forecast := outlook.forecast_vehicle:
        centre = on_screen(view.position(view.vehicles[forecast]))
        _mark(ui, centre, ui.strings("outlook.next_mark"), theme.FORECAST, -1)


def _mark(ui: UiContext, centre: Point, text: str, colour: Colour, side: int) -> None:
    """Draw a ring, with a label below it (1) or above (-1), so that both marks fit one vehicle."""
    painter, radius = ui.painter, 36 - 4 * side
    size = 24 if ui.presentation.lecture else 16
    painter.sprite(centre, symbols.band, colour, radius)
    plate = FRect(0, 0, painter.text_width(text, size, bold=True) + 14, size + 8)
    reach = side * (radius + plate.height / 2)
    plate.center = centre.x, centre.y + reach
    if not MAP_AREA.top < plate.top < plate.bottom < MAP_AREA.bottom:  # beside it, at an edge
        inwards = 1 if centre.x < MAP_AREA.centerx else -1
        plate.center = centre.x + inwards * (radius + plate.width / 2), centre.y
    plate.clamp_ip(MAP_AREA)
    painter.box(plate, colour, theme.WHITE, radius=4)
    painter.text(text, plate, size, theme.WHITE, "centre", bold=True)
