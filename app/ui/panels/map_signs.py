"""What a policy and the detection task show on the map: cues, a badge and a lamp."""

from pygame import FRect

from app.ui.panels import symbols
from app.ui.panels.base import UiContext
from app.ui.panels.layout import MAP_AREA, on_screen
from app.ui.toolkit import theme
from sim.core.view import View

_LAMP = MAP_AREA.left + 32, MAP_AREA.top + 32
_BADGE = FRect(0, 0, 420, MAP_AREA.top).move_to(centerx=MAP_AREA.centerx)
_CUE_RADII = 40, 46  # it pulses between these
_PULSE_MS = 400


def is_lit(view: View) -> bool:
    return view.running and view.now_ms < view.lit_until_ms


def draw_cues(ui: UiContext, view: View) -> None:
    for vehicle in (vehicle for vehicle in view.vehicles.values() if vehicle.cued):
        radius = _CUE_RADII[view.now_ms // _PULSE_MS % 2]
        ui.painter.sprite(on_screen(view.position(vehicle)), symbols.band, theme.CUE, radius)


def draw_lamp(ui: UiContext, view: View) -> None:
    if any(entry.stimulus == "light" for entry in view.scenario.entries("detection")):
        ui.painter.sprite(_LAMP, symbols.dot, theme.WHITE if is_lit(view) else theme.FADED_INK, 19)
        ui.painter.sprite(_LAMP, symbols.dot, theme.LAMP if is_lit(view) else theme.STRIP, 16)


def draw_badge(ui: UiContext, view: View) -> None:
    """Say whether automation is on. It lies above the map, so that it hides nothing."""
    if view.automation:
        is_off = view.automation == "off"
        ui.painter.fill(_BADGE, theme.SOFT_INK if is_off else theme.ADVICE)
        text, ink = (
            ui.strings(f"automation.{view.automation}"),
            theme.WHITE if is_off else theme.BLACK,
        )
        ui.painter.text(text, _BADGE, 15, ink, "centre", bold=True)
