"""Turns clicks and drags on the map into commands: selecting, menus, placing and dragging."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import dist

from pygame import FRect

from app.ui.panels.base import UiContext
from app.ui.panels.layout import MAP_AREA, cell_at
from app.ui.panels.map_hits import Hit, grab
from app.ui.toolkit.widgets import Button
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.geometry import Point
from sim.core.route import nearest_leg
from sim.core.view import View

_ITEM_HEIGHT = 27
_STILL_UNITS = 3  # a press and release this close together is a click, not a drag


@dataclass(frozen=True)
class Gesture:
    """Something begun and not yet finished. With `menu_at`, it shows as a menu."""

    vehicle: int
    edit: cmd.Edit | None = None
    menu_at: Point | None = None
    place: Point | None = None  # the waypoint or goal concerned
    pressed_at: Point | None = None  # while dragging
    leg: int = 0  # of a draft waypoint

    @property
    def is_placing(self) -> bool:
        return self.menu_at is None and self.pressed_at is None


class MapGestures:
    def __init__(self, ui: UiContext) -> None:
        self._ui, self._submit = ui, ui.trial.submit
        self.current: Gesture | None = None

    def cancel(self) -> None:
        gesture, self.current = self.current, None
        if gesture and gesture.edit and self._ui.trial.running:
            self._submit(cmd.CancelEdit(gesture.vehicle, gesture.edit))

    def notice(self, event: ev.Event) -> None:
        """End a gesture that the mission has overtaken."""
        if not (gesture := self.current):
            return
        match event:
            case ev.MissionEnded():
                self.current = None
            case ev.VehicleArrived(gesture.vehicle, target):
                # A vehicle that stops at a bare goal can still be given another.
                if target or gesture.edit not in ("place_goal", "drag_goal"):
                    self.cancel()
            # An assistant that acts by exception can do these in the midst of a gesture.
            case (
                ev.SearchStarted()
                | ev.TargetDesignated(gesture.vehicle)
                | ev.TargetAcquired(gesture.vehicle)
                | ev.GoalSet(gesture.vehicle)
            ):
                self.cancel()
            case ev.VehicleDisabled(gesture.vehicle):
                self.cancel()
            case ev.WaypointReached(gesture.vehicle):
                view = self._ui.trial.view
                ahead = view.waypoints(view.vehicles[gesture.vehicle])
                passed = gesture.edit == "drag_waypoint" and gesture.place not in ahead
                if gesture.menu_at or passed:
                    self.cancel()

    def press(self, view: View, point: Point, mouse_button: str) -> None:
        gesture, cell = self.current, cell_at(point)
        if gesture and gesture.is_placing and mouse_button == "left":
            self._place(view, gesture, point)
            return
        self.cancel()
        if gesture and not gesture.menu_at:
            return
        hit = grab(view, cell, mouse_button)
        if mouse_button == "left" and hit:
            self._take(hit, point)
        elif mouse_button == "left" and not gesture and view.selected:
            self._submit(cmd.Deselect("left_click"))
        elif mouse_button == "right" and hit and hit.kind == "waypoint":
            self.current = Gesture(hit.vehicle, menu_at=point, place=hit.place)
        elif mouse_button == "right" and hit:
            self._submit(cmd.Select(hit.vehicle, "right_click"))
            if view.vehicles[hit.vehicle].status != "disabled":
                self.current = Gesture(hit.vehicle, menu_at=point)

    def release(self, view: View, point: Point) -> None:
        gesture = self.current
        if not (gesture and gesture.pressed_at and gesture.place):
            return
        moved = dist(point, gesture.pressed_at) > _STILL_UNITS
        if not MAP_AREA.collidepoint(point):
            self.cancel()
        elif gesture.edit == "drag_waypoint":
            # As in the original, a plain click on a waypoint counts as an edit.
            place = cell_at(point) if moved else gesture.place
            self._finish(cmd.MoveWaypoint(gesture.vehicle, gesture.place, place))
        elif moved:
            self._set_goal(view, gesture.vehicle, cell_at(point))
        else:
            self.cancel()

    def menu(self, view: View) -> list[Button]:
        gesture = self.current
        if not (gesture and gesture.menu_at):
            return []
        items, strings, painter = self._items(view, gesture), self._ui.strings, self._ui.painter
        widest = max(painter.text_width(strings(f"menu.{key}"), 14, bold=True) for key in items)
        size = min(widest + 28, 400), len(items) * _ITEM_HEIGHT
        top = FRect(gesture.menu_at, size).move(2, 2).clamp(MAP_AREA).move_to(height=_ITEM_HEIGHT)
        areas = (top.move(0, row * _ITEM_HEIGHT) for row in range(len(items)))
        return [
            Button(f"menu:{key}", area, strings(f"menu.{key}"), act, look="menu")
            for area, (key, act) in zip(areas, items.items(), strict=True)
        ]

    def _items(self, view: View, gesture: Gesture) -> dict[str, Callable[[], object]]:
        number, place, leg = gesture.vehicle, gesture.place, gesture.leg
        vehicle = view.vehicles[number]
        if place and gesture.edit:
            items: dict[str, Callable[[], object]] = {
                "submit": partial(self._finish, cmd.AddWaypoint(number, place, leg)),
                "cancel": self.cancel,
            }
            if leg > 0:
                items["previous"] = partial(self._draft, replace(gesture, leg=leg - 1))
            if leg < len(view.waypoints(vehicle)):
                items["next"] = partial(self._draft, replace(gesture, leg=leg + 1))
            return items
        if place:
            return {"delete_waypoint": partial(self._finish, cmd.DeleteWaypoint(number, place))}
        if vehicle.status == "waiting":
            return {"engage": partial(self._finish, cmd.Engage(number))}
        place_goal = partial(self._begin, Gesture(number, "place_goal"))
        if vehicle.status == "idle":
            return {"set_goal": place_goal}
        add_waypoint = partial(self._begin, Gesture(number, "add_waypoint"))
        return {"change_goal": place_goal, "add_waypoint": add_waypoint}

    def _take(self, hit: Hit, point: Point) -> None:
        if hit.kind == "vehicle":
            self._submit(cmd.Select(hit.vehicle, "left_click"))
        else:
            edit: cmd.Edit = "drag_goal" if hit.kind == "goal" else "drag_waypoint"
            self._begin(Gesture(hit.vehicle, edit, place=hit.place, pressed_at=point))

    def _begin(self, gesture: Gesture) -> None:
        assert gesture.edit is not None
        self.current = gesture
        self._or_cancel(cmd.BeginEdit(gesture.vehicle, gesture.edit))

    def _place(self, view: View, gesture: Gesture, point: Point) -> None:
        cell = cell_at(point)
        if gesture.edit == "place_goal":
            self._set_goal(view, gesture.vehicle, cell)
        else:
            leg = nearest_leg(view.leg_ends(view.vehicles[gesture.vehicle]), cell)
            self._draft(replace(gesture, menu_at=point, place=cell, leg=leg))

    def _draft(self, gesture: Gesture) -> None:
        assert gesture.place is not None
        self.current = gesture
        self._or_cancel(cmd.DraftWaypoint(gesture.vehicle, gesture.place, gesture.leg))

    def _set_goal(self, view: View, number: int, cell: Point) -> None:
        target = view.target_near(cell)
        if target and target.vehicle == number:
            self.cancel()  # it is going there already, which deserves no warning
        else:
            self._finish(cmd.SetGoal(number, cell))

    def _finish(self, command: cmd.Command) -> None:
        self._or_cancel(command)
        self.current = None

    def _or_cancel(self, command: cmd.Command) -> None:
        if not self._submit(command):
            self.cancel()
