"""Lets a user model play in the window. It gives its own commands, and a pointer follows them."""

from app.ui.hand import Hand
from app.ui.layout import on_screen
from app.ui.panels.camera import VIEWPORT
from app.ui.screens.mission import MissionScreen
from sim.core import commands as cmd
from sim.core.geometry import Point, between
from sim.operators.interfaces import Operator

_GLIDE = 0.3  # of the way that is left, in each frame


class StandIn:
    def __init__(self, screen: MissionScreen, hand: Hand, operator: Operator) -> None:
        self._screen, self._trial, self._operator = screen, screen.trial, operator
        self.hand, self._aim, self._next_look_ms = hand, hand.place, 0

    def tick(self, clock_ns: int) -> None:
        trial = self._trial
        self.hand.place = between(self.hand.place, self._aim, _GLIDE)
        self.hand.is_pressing = False
        if not trial.running or (trial.now_ms < self._next_look_ms and not trial.view.freeze):
            return
        commands, busy_ms, patience_ms, _ = self._operator.act(trial.view)
        for command in commands:
            self._aim, self.hand.is_pressing = self._place_of(command), True
            self._screen.submit(command)
        self._next_look_ms = trial.now_ms + busy_ms
        if not (commands or busy_ms):
            self._next_look_ms = trial.next_look_ms(patience_ms)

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
