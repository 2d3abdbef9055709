"""The frame loop. Between frames it waits on the input queue, so inputs are stamped on arrival."""

from collections.abc import Callable
from time import perf_counter_ns, sleep

from pygame import Surface

from app.ui.inputs import Input
from app.ui.window import Window

FRAME_NS = 10**9 // 60


class Screen:
    """Whatever fills the window. The loop runs it until it is `done`."""

    done = False
    crosshair = False

    def resize(self, window_px: tuple[int, int]) -> None:
        raise NotImplementedError

    def handle(self, given: Input) -> None:
        raise NotImplementedError

    def update(self, clock_ns: int) -> None:
        """Bring the screen's state to the instant that is about to be drawn."""

    def draw(self, surface: Surface, listen: Callable[[], None]) -> None:
        """Call `listen` between the parts, so that no input waits long for its stamp."""
        raise NotImplementedError

    def shown(self, began_ns: int, shown_ns: int) -> None:
        """A frame that was begun at one instant went to the display at the other."""


def run(window: Window, screen: Screen) -> None:
    window.resized = True
    deadline_ns = perf_counter_ns()
    while not screen.done:
        began_ns = perf_counter_ns()
        surface = window.surface
        if window.resized:
            window.resized = False
            screen.resize(surface.size)
        _hand_over(window, screen)
        screen.update(perf_counter_ns())
        screen.draw(surface, window.listen)
        window.show(screen.crosshair)
        screen.shown(began_ns, perf_counter_ns())

        # Deadlines keep the rate at 60 Hz. After a stall they start afresh, with no catching up.
        deadline_ns = max(deadline_ns + FRAME_NS, perf_counter_ns())
        window.listen()
        while not screen.done and (to_go_ns := deadline_ns - perf_counter_ns()) > 0:
            if to_go_ns > 1_200_000:
                window.listen(1)
                _hand_over(window, screen)
            else:
                sleep(to_go_ns / 1e9)
                window.listen()


def _hand_over(window: Window, screen: Screen) -> None:
    while window.inputs and not screen.done:
        screen.handle(window.inputs.popleft())
