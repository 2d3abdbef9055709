"""Logs what only the window knows: raw inputs, the pointer, the layout and real timing."""

import time
from typing import Any, cast, get_args

from app.common.stalls import STALL_MS
from app.trial.records import Heartbeat, InputKind, Note, PointerMove, RawInput
from app.trial.runner import Trial
from app.ui.panels.base import UiContext
from app.ui.panels.camera import VIEWPORT
from app.ui.panels.layout import MAP_AREA, cell_at
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.loop import FRAME_NS
from app.ui.toolkit.timing import FrameStatistics, MissionClock
from sim.core import events as ev

_LOGGED_KINDS = get_args(InputKind)
_HEARTBEAT_NS = 200_000_000
_PRESENTED: dict[type, str] = {
    ev.StimulusShown: "light", ev.RatingAsked: "rating", ev.VehicleCued: "cue",
    ev.InterruptionStarted: "interruption", ev.InterruptionEnded: "return",
}  # fmt: skip


class WindowLog:
    def __init__(self, ui: UiContext, trial: Trial, clock: MissionClock, opened_ns: int) -> None:
        self._ui, self._trial, self._clock = ui, trial, clock
        self.opened_ns = opened_ns
        self.frames = FrameStatistics()
        self._to_present: dict[int, str] = {}  # by event index
        self._in_frame: list[int] = []
        self.patch_is_white = (
            False  # for a photodiode; it flips in each frame that presents something
        )
        self._has_stalled = False  # since the last frame
        self._unlogged_move: PointerMove | None = None
        self._next_move_ns = self._next_heartbeat_ns = 0

    def note(self, kind: str, **data: Any) -> None:
        self._trial.record(Note(self._trial.now_ms, kind, data))

    def clock_us(self, clock_ns: int) -> int:
        return (clock_ns - self.opened_ns) // 1000

    def input(self, given: Input, phase: str, panel: str | None, hit: str | None) -> None:
        if given.kind not in _LOGGED_KINDS:
            return
        point = self._ui.pointer
        cell = cell_at(point) if panel == "map" and MAP_AREA.collidepoint(point) else None
        when = self._trial.now_ms, self.clock_us(given.clock_ns), phase
        what = cast(InputKind, given.kind), given.button, given.key
        cell_x, cell_y = (int(cell.x), int(cell.y)) if cell else (None, None)
        self._trial.record(RawInput(*when, *what, *given.pixel, panel, cell_x, cell_y, hit))

    def motion(self, given: Input) -> None:
        self._unlogged_move = PointerMove(self._trial.now_ms, *given.pixel)

    def layout(self, inference_shown: bool) -> None:
        """Log each panel's rectangle in window pixels, as left, top, width and height."""
        painter = self._ui.painter
        areas = self._ui.layout.panels | {"map_area": MAP_AREA, "camera_view": VIEWPORT}
        rectangles = {name: list(painter.rect_px(area)) for name, area in areas.items()}
        self.note(
            "layout", window=list(painter.window_px), inference_shown=inference_shown, **rectangles
        )

    def hold(self, reason: str | None, clock_ns: int) -> None:
        kind = "clock_held" if reason else "clock_resumed"
        self.note(kind, reason=reason, clock_us=self.clock_us(clock_ns))

    def stalled(self, length_ns: int) -> None:
        self._has_stalled = True
        self.note("stall", length_ms=round(length_ns / 1e6, 1), clock_held=True)

    def notice(self, index: int, event: ev.Event, is_warning: bool, clock_ns: int) -> None:
        match event:
            case ev.SceneShown():
                self._to_present[index] = "prompt"
            case ev.SuggestionShown():
                self._to_present[index] = "suggestion"
            case ev.VehicleArrived(target=str()):
                self._to_present[index] = "arrival"
            case ev.QuestionAsked(question) if question.until_ms:
                self._to_present[index] = "question"
            case ev.StimulusShown(stimulus="tone"):  # it has just been handed to the audio device
                shown_ms = round(self._clock.exact_ms(clock_ns), 2)
                self.note("presented", what="tone", event=index, shown_ms=shown_ms)
            case _ if type(event) in _PRESENTED:
                self._to_present[index] = _PRESENTED[type(event)]
            case ev.MissionEnded():
                self.note("frames", **self.frames.summary())
            case _ if is_warning:
                self._to_present[index] = "warning"

    def drawn(self, picture_is_loading: bool) -> None:
        """Note that what has been noticed so far is in the frame about to be shown."""
        waiting = self._to_present.items()
        self._in_frame = [n for n, what in waiting if not (what == "prompt" and picture_is_loading)]
        self.patch_is_white ^= bool(self._in_frame)

    def drawn_over(self) -> None:
        """Note that the frame about to be shown is an interruption, which hides all else."""
        self._in_frame = [n for n, what in self._to_present.items() if what == "interruption"]
        self.patch_is_white ^= bool(self._in_frame)

    def frame(self, work_ns: int, shown_ns: int) -> None:
        # Reaction times should start here, from the first frame that showed the thing.
        shown_ms = round(self._clock.exact_ms(shown_ns), 2)
        patch = {"patch": self.patch_is_white} if self._trial.config.instruments.photodiode else {}
        for index in self._in_frame:
            what = self._to_present.pop(index)
            self.note("presented", what=what, event=index, shown_ms=shown_ms, **patch)
        self._in_frame = []
        if (interval_ms := self.frames.add(work_ns, shown_ns)) > STALL_MS and not self._has_stalled:
            self.note("stall", length_ms=round(interval_ms, 1))
        self._has_stalled = False
        if shown_ns >= self._next_heartbeat_ns:
            self._trial.record(Heartbeat(self._trial.now_ms, time.time()))
            self._next_heartbeat_ns = shown_ns + _HEARTBEAT_NS
        # The pointer's latest place, at most once a frame. Half a frame's grace absorbs jitter.
        if self._unlogged_move and shown_ns >= self._next_move_ns - FRAME_NS // 2:
            self._trial.record(self._unlogged_move)
            self._unlogged_move = None
            self._next_move_ns = max(self._next_move_ns, shown_ns) + FRAME_NS
