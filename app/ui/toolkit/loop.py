"""The frame loop. Between frames it keeps listening, so inputs are stamped on arrival."""

from collections.abc import Callable
from time import perf_counter_ns, sleep, time_ns

from pygame import Rect, Surface

from app.common.stalls import STALLED_MS
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.window import Window

FRAME_NS = 10**9 // 60
_DRAWING_NS = 9_000_000  # how long before it is due a frame is begun
_POLL_NS = 500_000
_ASLEEP_NS = 5 * 10**9  # more than the time of day is ever corrected by at once


class Screen:
    """Whatever fills the window. The loop runs it until it is `done`."""

    done = False
    crosshair = False

    @property
    def takes_text(self) -> bool:
        return False

    @property
    def caret_px(self) -> Rect | None:
        return None

    def follow(self, press: Input | None) -> None:
        """Hear of the last press on the screen before, just before being shown."""

    def stalled(self, from_ns: int, until_ns: int, length_ns: int) -> None:
        """Hear that the program could not run. `length_ns` also counts a sleep of the PC."""

    def resize(self, window_px: tuple[int, int]) -> None:
        raise NotImplementedError

    def handle(self, given: Input) -> None:
        raise NotImplementedError

    def update(self, clock_ns: int) -> None:
        """Bring the screen's state to the instant that is about to be drawn."""

    def draw(self, surface: Surface, listen: Callable[[], None]) -> None:
        """Draw a frame. Call `listen` between the parts, so that inputs get their stamps soon."""
        raise NotImplementedError

    def shown(self, work_ns: int, shown_ns: int) -> None:
        """Hear that a frame, which took so long to draw and send, went to the display."""


def run(window: Window, screen: Screen) -> None:
    _Loop(window, screen).run()


class _Loop:
    def __init__(self, window: Window, screen: Screen) -> None:
        self._window, self._screen = window, screen
        self._alive_ns, self._alive_wall_ns = perf_counter_ns(), time_ns()

    def run(self) -> None:
        window, screen = self._window, self._screen
        window.resized = True
        screen.follow(window.last_press)
        deadline_ns = perf_counter_ns()
        while not screen.done:
            began_ns = perf_counter_ns()
            surface = window.surface
            if window.resized:
                window.resized = False
                screen.resize(surface.size)
            self._hand_over()
            screen.update(self._now_ns())
            screen.draw(surface, window.listen)
            window.set_typing(screen.takes_text, screen.caret_px)
            drawing_ns = perf_counter_ns() - began_ns

            # Frames go out on the beat, however long each took to draw.
            self._listen_until(deadline_ns)
            sent_ns = perf_counter_ns()
            window.show(screen.crosshair)
            shown_ns = self._now_ns(is_frame=True)
            screen.shown(drawing_ns + shown_ns - sent_ns, shown_ns)

            # After a stall the beat starts afresh, with no catching up.
            deadline_ns = (deadline_ns if sent_ns - deadline_ns < 10**6 else sent_ns) + FRAME_NS
            self._listen_until(deadline_ns - _DRAWING_NS)

    def _now_ns(self, is_frame: bool = False) -> int:
        """Read the clock, and tell the screen of a stall before any instant after it."""
        now_ns, wall_ns = perf_counter_ns(), time_ns()
        gap_ns, wall_gap_ns = now_ns - self._alive_ns, wall_ns - self._alive_wall_ns
        gap_ns = wall_gap_ns if wall_gap_ns - gap_ns > _ASLEEP_NS else gap_ns
        if is_stall := gap_ns > STALLED_MS * 10**6:
            self._screen.stalled(self._alive_ns, now_ns, gap_ns)
        if is_stall or is_frame:
            self._alive_ns, self._alive_wall_ns = now_ns, wall_ns
        return now_ns

    def _listen_until(self, until_ns: int) -> None:
        self._window.listen()
        while not self._screen.done and (to_go_ns := until_ns - perf_counter_ns()) > 0:
            self._hand_over()
            sleep(min(to_go_ns, _POLL_NS) / 1e9)
            self._window.listen()

    def _hand_over(self) -> None:
        window, screen = self._window, self._screen
        while window.inputs and not screen.done:
            self._now_ns()
            screen.handle(given := window.inputs.popleft())
            if given.is_press:
                window.last_press = given
                window.set_typing(screen.takes_text, None)
