"""Spells an operation out as the clicks that one person would make, with their pauses."""

from collections.abc import Iterable, Iterator
from math import log
from random import Random
from typing import NamedTuple

from sim.core import commands as cmd
from sim.core.geometry import Point
from sim.core.view import Search, Vehicle, View
from sim.operators.users.profiles import RichProfile

_Z_90 = 1.2816
_MOST_Z = 2.5  # so that no single draw swallows a trial
_MOST_TRIES = 4
_NUDGE_CELLS = 2


class Click(NamedTuple):
    pause_ms: int  # before it
    command: cmd.Command


class Gestures:
    def __init__(self, profile: RichProfile, random: Random) -> None:
        self._pauses, self._choices, self._random = profile.pauses, profile.choices, random

    def pause_ms(self, name: str) -> int:
        """Draw a pause: log-normal, with a spread of its own on each side of the median."""
        low, median, high = getattr(self._pauses, name)
        z = max(-_MOST_Z, min(_MOST_Z, self._random.gauss()))
        ratio = high / median if z > 0 else median / low
        return max(1, round(1000 * median * 2 ** (z / _Z_90 * log(ratio, 2))))

    def chooses(self, name: str) -> bool:
        return bool(self._random.random() < getattr(self._choices, name))

    def spell(self, view: View, commands: Iterable[cmd.Command]) -> list[Click]:
        """Turn commands into clicks. Deletions are dropped, since people seldom make them."""
        clicks: list[Click] = []
        for command in commands:
            first_ms = self.pause_ms("after_operation") if clicks else 0
            match command:
                case cmd.Engage(number):
                    clicks += self._engage(number, first_ms)
                case cmd.SetGoal(number) | cmd.AddWaypoint(number):
                    clicks += self._edit(view.vehicles[number], command, first_ms)
                case cmd.MoveWaypoint():
                    clicks += self._drag(command, first_ms)
            if isinstance(command, cmd.AddWaypoint) and self.chooses("adjust_waypoint"):
                nudge = self.nudge(view, view.vehicles[command.vehicle], command.place)
                clicks += self._drag(nudge, self.pause_ms("after_operation"))
        return clicks

    def open_menu(self, number: int, pause_ms: int = 0) -> Iterator[Click]:
        if self.chooses("look_first"):
            yield from self._look(number, pause_ms)
            pause_ms = self.pause_ms("look_to_menu")
        yield Click(pause_ms, cmd.Select(number, "right_click"))

    def nudge(self, view: View, vehicle: Vehicle, waypoint: Point) -> cmd.MoveWaypoint:
        x, y = (at + self._random.randint(-_NUDGE_CELLS, _NUDGE_CELLS) for at in waypoint)
        place = waypoint if view.out_of_reach(vehicle, Point(x, y)) else Point(x, y)
        return cmd.MoveWaypoint(vehicle.number, waypoint, place)

    def search(self, search: Search, now_ms: int) -> list[Click]:
        scene = search.camera.scene
        place = scene.answer.place
        if not self.chooses("answer_right"):
            place = Point((place.x + scene.width / 2) % scene.width, place.y)
        to_go_ms = max(0, search.started_ms + self.pause_ms("search") - now_ms)
        return [
            Click(to_go_ms // 2, cmd.Pan(place)),
            Click(to_go_ms - to_go_ms // 2, cmd.Mark(place)),
            Click(0, cmd.SubmitMark()),
        ]

    def _look(self, number: int, pause_ms: int) -> Iterator[Click]:
        look = cmd.Select(number, "tab" if self.chooses("use_tab") else "left_click")
        yield Click(pause_ms, look)
        for _ in range(_MOST_TRIES):
            if not self.chooses("repeat_look"):
                return
            yield Click(self.pause_ms("repeat_click"), look)

    def _engage(self, number: int, pause_ms: int) -> Iterator[Click]:
        if not self.chooses("use_button"):
            yield from self.open_menu(number, pause_ms)
            pause_ms = self.pause_ms("menu_to_engage")
        elif self.chooses("use_tab"):
            yield Click(pause_ms, cmd.Select(number, "tab"))
            pause_ms = self.pause_ms("look_to_engage")
        yield Click(pause_ms, cmd.Engage(number))

    def _edit(self, vehicle: Vehicle, command: cmd.Command, pause_ms: int) -> Iterator[Click]:
        number = vehicle.number
        for tries in range(1, _MOST_TRIES + 1):
            edit: cmd.Edit
            if isinstance(command, cmd.AddWaypoint):
                edit, to_begin, to_finish = "add_waypoint", "menu_to_waypoint", "place_waypoint"
            elif vehicle.status == "travelling" and self.chooses("drag_goal"):
                edit, to_begin, to_finish = "drag_goal", "", "drag_goal"
            else:
                edit, to_begin, to_finish = "place_goal", "menu_to_goal", "place_goal"
            if to_begin:
                yield from self.open_menu(number, pause_ms)
                pause_ms = self.pause_ms(to_begin)
            yield Click(pause_ms, cmd.BeginEdit(number, edit))
            if tries == _MOST_TRIES or not self.chooses("abandon_edit"):
                yield Click(self.pause_ms(to_finish), command)
                return
            yield Click(self.pause_ms(to_finish), cmd.CancelEdit(number, edit))
            pause_ms = self.pause_ms("look_to_menu")

    def _drag(self, move: cmd.MoveWaypoint, pause_ms: int) -> Iterator[Click]:
        yield Click(pause_ms, cmd.BeginEdit(move.vehicle, "drag_waypoint"))
        yield Click(self.pause_ms("drag_waypoint"), move)
