"""Lets a user model play in the window. It gives its own commands, and a pointer follows them."""

from app.ui.demo.virtual_mouse import VirtualMouse
from app.ui.panels.camera import VIEWPORT
from app.ui.panels.layout import on_screen
from app.ui.screens.mission import MissionScreen
from sim.core import commands as cmd
from sim.core.geometry import Point, between
from sim.operators.interfaces import Operator

_GLIDE = 0.3  # of the way that is left, in each frame


class ModelDriver:
    def __init__(self, screen: MissionScreen, mouse: VirtualMouse, operator: Operator) -> None:
        self._trial, self._commands_seen = screen.trial, 0
        self.mouse, self._aim = mouse, mouse.place
        self._trial.attach_operator(operator)

    def tick(self, clock_ns: int) -> None:
        self.mouse.place = between(self.mouse.place, self._aim, _GLIDE)
        self.mouse.is_pressing = False
        for _, actor, command in self._trial.commands[self._commands_seen :]:
            self._commands_seen += 1
            if actor == "operator":
                self._aim, self.mouse.is_pressing = self._place_of(command), True

    def _place_of(self, command: cmd.Command) -> Point:
        view = self._trial.view
        match command:
            case (
                cmd.SetGoal(place=place)
                | cmd.AddWaypoint(place=place)
                | cmd.MoveWaypoint(place=place)
            ):
                return on_screen(place)
            case cmd.Select(number) | cmd.Engage(number):
                return on_screen(view.position(view.vehicles[number]))
            case cmd.Pan() | cmd.Mark():
                return Point(*VIEWPORT.center)
        return self._aim
