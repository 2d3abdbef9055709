"""The frame loop. Between frames it keeps listening, so inputs are stamped on arrival."""

from collections import deque
from collections.abc import Callable
from statistics import median_low
from time import perf_counter_ns, sleep, time_ns

from pygame import Rect, Surface

from app.common.stalls import STALLED_MS
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.window import Window

FRAME_NS = 10**9 // 60
_DRAWING_NS = 10_000_000  # how long before it is due a frame is begun
_POLL_NS = 400_000
_LONGEST_LEAD_NS, _PIXELS_ALIKE = 6_000_000, 200_000
_ASLEEP_NS = 5 * 10**9  # more than the time of day is ever corrected by at once


class Screen:
    """Whatever fills the window. The loop runs it until it is `done`."""

    done = False
    crosshair = False
    changed_px: list[Rect] | None = None  # by the last `draw`; None is the whole window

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
        self._sending_ns: dict[int, deque[int]] = {}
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

            # Frames arrive on the beat, however long each took to draw and takes to send.
            sending_ns = self._sending_times(screen.changed_px)
            due_ns = deadline_ns - min(median_low(sending_ns), _LONGEST_LEAD_NS)
            self._listen_until(due_ns)
            sent_ns = perf_counter_ns()
            window.show(screen.crosshair, screen.changed_px)
            shown_ns = self._now_ns(is_frame=True)
            sending_ns.append(shown_ns - sent_ns)
            screen.shown(drawing_ns + shown_ns - sent_ns, shown_ns)

            # After a stall the beat starts afresh, with no catching up.
            deadline_ns = (deadline_ns if sent_ns - due_ns < 10**6 else shown_ns) + FRAME_NS
            self._listen_until(deadline_ns - _DRAWING_NS)

    def _sending_times(self, changed: list[Rect] | None) -> deque[int]:
        """Give the last few times that about so many pixels took to send."""
        pixels = sum(area.width * area.height for area in self._window.areas_to_send(changed))
        return self._sending_ns.setdefault(pixels // _PIXELS_ALIKE, deque([0], maxlen=5))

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
