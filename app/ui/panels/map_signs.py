"""What a policy and the detection task show on the map: cues, a badge and a lamp."""

from pygame import FRect

from app.ui.panels import symbols
from app.ui.panels.base import UiContext
from app.ui.panels.layout import MAP_AREA, on_screen
from app.ui.toolkit import theme
from sim.core.view import View

_LAMP = FRect(MAP_AREA.left + 10, MAP_AREA.top + 10, 44, 44)
_CUE_RADII = 40, 46  # it pulses between these
_PULSE_MS = 400


def is_lit(view: View) -> bool:
    return view.running and view.now_ms < view.lit_until_ms


def draw_cues(ui: UiContext, view: View) -> None:
    for vehicle in (vehicle for vehicle in view.vehicles.values() if vehicle.cued):
        radius = _CUE_RADII[view.now_ms // _PULSE_MS % 2]
        ui.painter.sprite(on_screen(view.position(vehicle)), symbols.band, theme.CUE, radius)


def draw_signs(ui: UiContext, view: View) -> None:
    painter, left = ui.painter, _LAMP.left
    if any(entry.stimulus == "light" for entry in view.scenario.entries("detection")):
        painter.veil(_LAMP, (0, 0, 0, 170))
        if is_lit(view):  # the white rim shows without colour vision too
            painter.sprite(_LAMP.center, symbols.dot, theme.WHITE, 19)
        painter.sprite(_LAMP.center, symbols.dot, theme.LAMP if is_lit(view) else theme.STRIP, 16)
        left = _LAMP.right + 8
    if view.automation:
        text = ui.strings(f"automation.{view.automation}")
        badge = FRect(left, _LAMP.top, min(300, painter.text_width(text, 15, bold=True) + 28), 28)
        if view.automation == "off":
            painter.veil(badge, (0, 0, 0, 140))
        else:
            painter.fill(badge, theme.ADVICE)
        ink = theme.WHITE if view.automation == "off" else theme.BLACK
        painter.text(text, badge, 15, ink, "centre", bold=True)
