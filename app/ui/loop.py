"""The frame loop. Between frames it keeps listening, so inputs are stamped on arrival."""

from collections.abc import Callable
from time import perf_counter_ns, sleep

from pygame import Surface

from app.ui.inputs import Input
from app.ui.window import Window

FRAME_NS = 10**9 // 60
_DRAWING_NS = 9_000_000  # how long before it is due a frame is begun
_POLL_NS = 500_000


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

    def shown(self, work_ns: int, shown_ns: int) -> None:
        """A frame that took so long to draw and send went to the display at this instant."""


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
        drawing_ns = perf_counter_ns() - began_ns

        # Frames go out on the beat, however long each took to draw.
        _listen_until(deadline_ns, window, screen)
        sent_ns = perf_counter_ns()
        window.show(screen.crosshair)
        shown_ns = perf_counter_ns()
        screen.shown(drawing_ns + shown_ns - sent_ns, shown_ns)

        # After a stall the beat starts afresh, with no catching up.
        deadline_ns = (deadline_ns if sent_ns - deadline_ns < 10**6 else sent_ns) + FRAME_NS
        _listen_until(deadline_ns - _DRAWING_NS, window, screen)


def _listen_until(until_ns: int, window: Window, screen: Screen) -> None:
    window.listen()
    while not screen.done and (to_go_ns := until_ns - perf_counter_ns()) > 0:
        _hand_over(window, screen)
        sleep(min(to_go_ns, _POLL_NS) / 1e9)
        window.listen()


def _hand_over(window: Window, screen: Screen) -> None:
    while window.inputs and not screen.done:
        screen.handle(window.inputs.popleft())
