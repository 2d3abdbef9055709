"""Marks on the map, for an audience: the forecast vehicle, those at risk, and what came true."""

from pygame import FRect

from app.models.track_record import AT_RISK
from app.ui.panels import symbols
from app.ui.panels.base import UiContext
from app.ui.panels.layout import MAP_AREA, on_screen
from app.ui.toolkit import theme
from app.ui.toolkit.sketch import Colour
from sim.core.view import View

_VERDICT_SHOWN_MS = 5000
_OUTER_RADIUS = 40
_ABOVE, _BELOW = -1, 1


def draw_outlook(ui: UiContext, view: View) -> None:
    if not (view.running and (outlook := ui.trial.estimate.outlook)):
        return
    marks: dict[tuple[int, int], tuple[str, Colour]] = {}  # by vehicle and side
    for number, threat in outlook.threats.items():
        if threat.risk is not None and threat.risk >= AT_RISK:
            text = ui.strings("outlook.risk_mark", percent=round(100 * threat.risk))
            text = text if threat.hazard_s else ui.strings("outlook.in_hazard")
            marks[number, _BELOW] = text, theme.RISK
    record = ui.track_record
    shown_ms = _VERDICT_SHOWN_MS * max(1, ui.presentation.speed)
    for own in record.warnings:
        if own.came_true and view.now_ms - own.time_ms < shown_ms:
            seconds = round((own.time_ms - own.forecast_ms) / 1000)
            text = ui.strings("outlook.hazard_foreseen", seconds=seconds)
            marks[own.vehicle, _BELOW] = text, theme.RISK
    for turn in record.turns[-1:]:
        if view.now_ms - turn.time_ms < shown_ms and turn.vehicle in view.vehicles:
            key = "foreseen_mark" if turn.came_true else "missed_mark"
            ink = theme.FORESEEN if turn.came_true else theme.SOFT_INK
            marks[turn.vehicle, _ABOVE] = ui.strings(f"outlook.{key}"), ink
    if forecast := outlook.forecast_vehicle:
        marks[forecast, _ABOVE] = ui.strings("outlook.next_mark"), theme.FORECAST
    for (number, side), (text, colour) in marks.items():
        _mark(ui, view, number, side, text, colour)


def _mark(ui: UiContext, view: View, number: int, side: int, text: str, colour: Colour) -> None:
    """Draw a ring with a label. Those above and below differ in size, so both fit one vehicle."""
    painter, centre = ui.painter, on_screen(view.position(view.vehicles[number]))
    size, text = 24 if ui.presentation.lecture else 16, f"{number}: {text}"
    painter.sprite(centre, symbols.band, colour, _OUTER_RADIUS - 8 * (side == _BELOW))
    plate = FRect(0, 0, painter.text_width(text, size, bold=True) + 14, size + 8)
    plate.center = centre.x, centre.y + side * (_OUTER_RADIUS + 2 + plate.height / 2)
    if not MAP_AREA.top < plate.top < plate.bottom < MAP_AREA.bottom:  # beside it, at an edge
        inwards = 1 if centre.x < MAP_AREA.centerx else -1
        plate.center = centre.x + inwards * (_OUTER_RADIUS + plate.width / 2), centre.y
    plate.clamp_ip(MAP_AREA)
    painter.box(plate, colour, theme.WHITE, radius=4)
    painter.text(text, plate, size, theme.WHITE, "centre", bold=True)
