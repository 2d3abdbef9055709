"""A virtual mouse. It makes the same raw inputs as a real one, at a person's pace.

Each movement is a generator that yields once per frame.
"""

from collections.abc import Callable, Iterator
from math import dist, log2
from random import Random

from app.ui.panels.layout import MAP_AREA
from app.ui.screens.mission import MissionScreen
from app.ui.toolkit.inputs import Input, Kind
from sim.core.geometry import Point, between

Movement = Iterator[None]


class OutOfReach(Exception):
    """What the mouse was going for has gone, or is covered."""


class VirtualMouse:
    def __init__(
        self, screen: MissionScreen, send: Callable[[Input], None], random: Random
    ) -> None:
        self._screen, self._send, self.random = screen, send, random
        self.place = Point(*MAP_AREA.center)
        self.is_pressing = False
        self.clock_ns = 0

    def wait(self, shortest_ms: float, longest_ms: float) -> Movement:
        until_ms = self._now_ms() + self.random.uniform(shortest_ms, longest_ms)
        while self._now_ms() < until_ms:
            yield

    def move(self, aim: Callable[[], Point]) -> Movement:
        """Follow a point, which may itself be moving. Longer ways take longer, by Fitts's law."""
        start, began_ms = self.place, self._now_ms()
        length_ms = 200 + 110 * log2(1 + dist(start, aim()) / 20)
        while True:
            share = min(1, (self._now_ms() - began_ms) / length_ms)
            self.place = between(start, aim(), share * share * (3 - 2 * share))
            self._send(self._input("motion"))
            if share == 1:
                return
            yield

    def click(self, aim: Callable[[], Point], button: str = "left") -> Movement:
        yield from self.drag(aim, None, button)

    def drag(self, aim: Callable[[], Point], to: Point | None, button: str = "left") -> Movement:
        yield from self.move(aim)
        self.is_pressing = True
        self._send(self._input("mouse_down", button))
        yield from self.wait(70, 130)
        if to:
            yield from self.move(lambda: to)
        self.is_pressing = False
        self._send(self._input("mouse_up", button))
        yield from self.wait(120, 380)

    def press(self, *names: str) -> Movement:
        """Click whichever of the named buttons is on offer."""

        def aim() -> Point:
            for button in self._screen.buttons():
                if button.name in names and button.enabled:
                    return Point(*button.rect.center)
            raise OutOfReach

        yield from self.click(aim)

    def _now_ms(self) -> float:
        return self.clock_ns * self._screen.clock.speed / 1e6

    def _input(self, kind: Kind, button: str | None = None) -> Input:
        x, y = self._screen.ui.painter.to_px(self.place)
        return Input(kind, self.clock_ns, (int(x), int(y)), button)
