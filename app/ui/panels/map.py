"""The map: terrain, hazards, targets, vehicles and routes, with the original's overlays."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import pygame
from pygame import FRect, Surface

from app.ui.panels import map_hits, symbols
from app.ui.panels.advice import draw_advice
from app.ui.panels.base import Panel, UiContext, is_unlocked
from app.ui.panels.layout import MAP_AREA, UNITS_PER_CELL, cell_at, on_screen
from app.ui.panels.map_gestures import Gesture, MapGestures
from app.ui.panels.map_sights import map_sights
from app.ui.panels.map_signs import draw_badge, draw_cues, draw_lamp, is_lit
from app.ui.panels.map_status import MapStatus
from app.ui.panels.outlook_marks import draw_outlook
from app.ui.panels.sights import Sight
from app.ui.toolkit import theme
from app.ui.toolkit.painter import faded
from app.ui.toolkit.widgets import Button, button_at
from sim.core.events import TimedEvent
from sim.core.geometry import Point
from sim.core.scenario import MAP_HEIGHT, MAP_WIDTH
from sim.core.view import Vehicle, View

_GRID_CELLS = 5
_BORDER = 5
_LOCKED_FADE, _PLACING_FADE = 0.5, 0.2


class MapPanel(Panel):
    name = "map"

    def __init__(self, ui: UiContext) -> None:
        super().__init__(ui)
        self._terrain: Surface | None = None
        self._backdrops: dict[float, Surface] = {}

    def start_over(self) -> None:
        self.gestures = MapGestures(self.ui)
        self.status = MapStatus(self.ui, self.gestures)

    def notice(self, timed: TimedEvent) -> None:
        self.gestures.notice(timed.event)
        self.status.notice(timed)

    def buttons(self, view: View) -> list[Button]:
        return self.gestures.menu(view) + self.status.buttons(view)

    def hit(self, view: View, point: Point, mouse_button: str = "left") -> str | None:
        if name := super().hit(view, point):
            return name
        on_map = MAP_AREA.collidepoint(point)
        return map_hits.describe(view, cell_at(point), mouse_button) if on_map else None

    def sights(self, view: View) -> Iterator[Sight]:
        return map_sights(view)

    def press(self, view: View, point: Point, mouse_button: str) -> None:
        if button := button_at(self.buttons(view), point):
            if mouse_button == "left":
                button.press()
        elif not MAP_AREA.collidepoint(point):
            self.gestures.cancel()
        elif is_unlocked(view):
            self.gestures.press(view, point, mouse_button)

    def content(self, view: View) -> object:
        gesture = self.gestures.current
        things = [*view.vehicles.values(), *view.targets.values(), *view.hazards.values()]
        overlays = view.selected, view.suggestion, view.search is None, self.status.warning
        signs = view.automation, is_lit(view)
        return things, overlays, signs, gesture, gesture and gesture.pressed_at and self.ui.pointer

    def clear(self) -> None:
        """Clear only the title's strip: the map and the status line paint over all of theirs."""
        self.painter.fill(self.rect.move_to(height=MAP_AREA.top), theme.BACKGROUND)

    def draw(self, view: View) -> None:
        painter, gesture = self.painter, self.gestures.current
        self.draw_border()
        fade, border = 0.0, None
        if not is_unlocked(view):
            fade, border = _LOCKED_FADE, theme.LOCKED_BORDER
        elif gesture and gesture.is_placing:
            fade, border = _PLACING_FADE, theme.PLACING_BORDER
        with painter.within(MAP_AREA):
            with painter.fading(fade):
                self._draw_backdrop(fade)
                self._draw_ground(view)
            # Advice stays bright on a locked map, and lies under the letters and the vehicles.
            if view.suggestion:
                draw_advice(painter, view, view.suggestion.advice)
            with painter.fading(fade):
                self._draw_letters_and_vehicles(view)
                if gesture and gesture.edit and not gesture.menu_at:
                    self._draw_preview(view, gesture)
            draw_cues(self.ui, view)
            if self.ui.marks_outlook:
                draw_outlook(self.ui, view)
            draw_lamp(self.ui, view)
        draw_badge(self.ui, view)
        if border:
            painter.frame(MAP_AREA, border, _BORDER)
        self.status.draw(view)
        self.draw_buttons(view)

    def _draw_backdrop(self, fade: float) -> None:
        area = self.painter.rect_px(MAP_AREA)
        terrain = self.ui.images.terrain(area.width / MAP_WIDTH)
        if terrain is None:
            self.painter.fill(MAP_AREA, theme.STRIP)
            return
        if terrain is not self._terrain or area.size != self._backdrops[0].size:
            plain = Surface(area.size, 0, self.painter.surface)
            plain.blit(pygame.transform.smoothscale(terrain, area.size), (0, 0))
            _rule_grid(plain)
            fades = (0, _PLACING_FADE, _LOCKED_FADE)
            self._terrain, self._backdrops = terrain, {f: faded(plain.copy(), f) for f in fades}
        self.painter.surface.blit(self._backdrops[fade], area)

    def _draw_ground(self, view: View) -> None:
        painter, hazards = self.painter, view.scenario.hazards
        radii = hazards.radius_cells * UNITS_PER_CELL, hazards.core_radius_cells * UNITS_PER_CELL
        for place in view.hazards.values():
            painter.sprite(on_screen(place), symbols.hazard, *radii)
        for target in view.targets.values():
            symbols.draw_target(painter, on_screen(target.place), target)
        for vehicle in view.vehicles.values():
            self._draw_route(view, vehicle)

    def _draw_letters_and_vehicles(self, view: View) -> None:
        painter = self.painter
        for letter, target in view.targets.items():
            symbols.label(painter, on_screen(target.place), letter, 17)
        # The lowest number is on top, since that is the one that a click selects.
        for vehicle in reversed(list(view.vehicles.values())):
            centre = on_screen(view.position(vehicle))
            if vehicle.number == view.selected:
                painter.sprite(centre, symbols.selection)
            symbols.draw_vehicle(painter, centre, vehicle, view.now_ms, on_map=True)

    def _draw_route(self, view: View, vehicle: Vehicle) -> None:
        stops = view.stops_ahead(vehicle)
        colour = theme.WHITE if vehicle.number == view.selected else theme.VEHICLE
        self._draw_path([view.position(vehicle), *(stop.place for stop in stops)], colour)
        for stop in stops:
            if stop.kind != "corner":
                under_letter = stop.kind == "goal" and vehicle.target
                fill = (*colour, 110 if under_letter else 255)
                self.painter.sprite(on_screen(stop.place), symbols.dot, fill)

    def _draw_path(self, cells: Sequence[Point], colour: tuple[int, ...]) -> None:
        for start, end in pairwise(cells):
            self.painter.line(on_screen(start), on_screen(end), colour)

    def _draw_preview(self, view: View, gesture: Gesture) -> None:
        """Grey lines from the pointer to the route points on either side of it."""
        pointer = cell_at(self.ui.pointer)
        if not (0 <= pointer.x <= MAP_WIDTH and 0 <= pointer.y <= MAP_HEIGHT):
            return
        ends = view.leg_ends(view.vehicles[gesture.vehicle])
        if gesture.edit == "drag_waypoint" and gesture.place in ends[1:-1]:
            index = ends.index(gesture.place, 1)
            self._draw_path([ends[index - 1], pointer, ends[index + 1]], theme.PREVIEW)
        elif gesture.edit == "drag_goal":
            self._draw_path([ends[-2], pointer], theme.PREVIEW)
        else:
            return
        self.painter.sprite(on_screen(pointer), symbols.dot, theme.PREVIEW)


def _rule_grid(backdrop: Surface) -> None:
    width, height = backdrop.size
    shade = (226, 226, 226)
    for column in range(0, MAP_WIDTH, _GRID_CELLS):
        line = FRect(round(column * width / MAP_WIDTH), 0, 1, height)
        backdrop.fill(shade, line, pygame.BLEND_RGB_MULT)
    for row in range(0, MAP_HEIGHT, _GRID_CELLS):
        line = FRect(0, round(row * height / MAP_HEIGHT), width, 1)
        backdrop.fill(shade, line, pygame.BLEND_RGB_MULT)
