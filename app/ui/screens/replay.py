"""Plays a stored trial back through the mission's own panels."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import partial

import numpy as np
from pygame import FRect, Rect, Surface

from app.analysis.recording import Recording
from app.common.strings import clock_text
from app.models.track_record import TrackRecord
from app.ui.imagery.cache import ImageCache
from app.ui.panels import symbols
from app.ui.panels.action_lanes import ActionLanes
from app.ui.panels.base import Panel, Presentation, UiContext
from app.ui.panels.layout import HEIGHT, LECTURE_WIDTH, MAP_AREA, UNITS_PER_CELL, Layout
from app.ui.panels.mission_panels import MissionPanels, inference_panel
from app.ui.panels.repaint import Repainter
from app.ui.toolkit import theme
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.loop import Screen
from app.ui.toolkit.painter import Painter
from app.ui.toolkit.widgets import NOWHERE, Button, button_for
from sim.core.events import TimedEvent
from sim.core.geometry import Point

SPEEDS = (0.25, 0.5, 1, 2, 4, 8, 16)
_CONTROLS_HEIGHT, _BAR_LEFT = 76, 720
_LEAD_MS = 4000  # shown before a forecast comes true
_HIDDEN = FRect(MAP_AREA.left, MAP_AREA.top + 70, MAP_AREA.width, 44)
_CLICK_SHOWN_MS, _JUMP_MS = 500, 10_000
_GAZE_MS = 60  # its samples are averaged over this


class ReplayScreen(Screen):
    wants_other_size = False  # to fill the monitor, or to stop doing so

    def __init__(self, recording: Recording, speed: float = 1, lecture: bool = False) -> None:
        self.recording, self.speed, self.playing = recording, speed, True
        presentation = Presentation.from_note(recording.presentation, recording.fonts)
        layout = Layout(max(1, len(recording.view.vehicles)), "inference")
        images = ImageCache(recording.world, recording.config.seed)
        self.ui = UiContext(recording, presentation, images, layout, Painter((1, 1), layout.size))
        self._repainter, self._pointer = Repainter(self.ui), NOWHERE
        self._exact_ms, self._last_ns, self._scrubbing = 0.0, 0, False
        self.ui.time_of_day, self.ui.marks_outlook = self._wall_clock, True
        self._record = TrackRecord().read(recording.all_estimates)
        self._panels: list[Panel] = (
            MissionPanels(self.ui).all if recording.has_world else [ActionLanes(self.ui, recording)]
        )
        self._choose_panel(lecture)
        self._tell(recording.all_events[: recording.events_applied])

    def _choose_panel(self, lecture: bool) -> None:
        ui = self.ui
        ui.presentation = replace(ui.presentation, lecture=lecture, speed=1)
        ui.layout = replace(ui.layout, side_width=LECTURE_WIDTH if lecture else Layout.side_width)
        inference = inference_panel(ui, lecture)
        inference.can_be_hidden = False
        self._panels = [inference, *(own for own in self._panels if own.name != inference.name)]

    @property
    def _controls(self) -> FRect:
        return FRect(0, HEIGHT, self.ui.layout.size[0], _CONTROLS_HEIGHT)

    @property
    def seek_bar(self) -> FRect:
        return FRect(_BAR_LEFT, HEIGHT + 12, self._controls.width - _BAR_LEFT - 150, 26)

    def resize(self, window_px: tuple[int, int]) -> None:
        ui = self.ui
        ui.painter = Painter(window_px, self._controls.bottomright, ui.strings.fonts)
        self._repainter.forget()
        if self.recording.has_world:
            ui.images.terrain(ui.painter.scale * UNITS_PER_CELL)

    def seek(self, time_ms: float) -> None:
        recording = self.recording
        self._exact_ms = min(max(0, time_ms), recording.length_ms)
        if int(self._exact_ms) < recording.now_ms:
            for panel in self._panels:
                panel.start_over()
            self._repainter.forget()
        self._tell(recording.seek(int(self._exact_ms)))

    def step(self, direction: int) -> None:
        """Go to the next or the previous action."""
        now_ms, times = self.recording.now_ms, [action.time_ms for action in self.recording.actions]
        earlier, later = (t for t in times if t < now_ms), (t for t in times if t > now_ms)
        self.playing = False
        self.seek(
            max(earlier, default=0)
            if direction < 0
            else min(later, default=self.recording.length_ms)
        )

    def to_next_foreseen(self) -> None:
        """Play on from just before the next forecast that came true, or else the first."""
        verdicts = (*self._record.turns, *self._record.warnings)
        starts = sorted(max(0, own.time_ms - _LEAD_MS) for own in verdicts if own.came_true)
        self.seek(next((at for at in starts if at > self._exact_ms), starts[0]))
        self.playing, self.speed = True, 1

    def _tell(self, events: list[TimedEvent]) -> None:
        for timed in events if self.recording.has_world else ():
            for panel in self._panels:
                panel.notice(timed)
        scenes, search = self.recording.scenes, self.recording.view.search
        coming = [scene for time_ms, scene in scenes if time_ms > self.recording.now_ms][:2]
        self.ui.images.keep([*([search.camera.scene] if search else []), *coming])

    def _wall_clock(self, time_ms: int) -> str:
        started = self.recording.started
        return (
            (started.astimezone() + timedelta(milliseconds=time_ms)).strftime("%H:%M:%S")
            if started
            else ""
        )

    def update(self, clock_ns: int) -> None:
        passed_ms, self._last_ns = (clock_ns - (self._last_ns or clock_ns)) / 1e6, clock_ns
        if self.playing and not self._scrubbing:
            self.seek(self._exact_ms + passed_ms * self.speed)
            self.playing = self._exact_ms < self.recording.length_ms

    def buttons(self) -> list[Button]:
        acts: dict[str, tuple[Callable[[], object], str, float]] = {
            "back": (partial(self.step, -1), "left", 110),
            "pause" if self.playing else "play": (self._toggle, "space", 90),
            "forward": (partial(self.step, 1), "right", 100),
            "slower": (partial(self._change_speed, -1), "down", 90),
            "faster": (partial(self._change_speed, 1), "up", 90),
        }
        if any(own.came_true for own in (*self._record.turns, *self._record.warnings)):
            acts["foreseen"] = self.to_next_foreseen, "f", 110
        buttons, left = [], 12.0
        for name, (act, key, width) in acts.items():
            label = self.ui.strings(f"replay.{name}")
            buttons.append(
                Button(name, FRect(left, HEIGHT + 8, width, 34), label, act, keys=(key,))
            )
            left += width + 6
        return buttons

    def _toggle(self) -> None:
        if self._exact_ms >= self.recording.length_ms:
            self.seek(0)
        self.playing = not self.playing

    def _change_speed(self, steps: int) -> None:
        nearest = min(range(len(SPEEDS)), key=lambda index: abs(SPEEDS[index] - self.speed))
        self.speed = SPEEDS[min(max(0, nearest + steps), len(SPEEDS) - 1)]

    def handle(self, given: Input) -> None:
        self._pointer = point = self.ui.painter.from_px(given.pixel)
        bar = self.seek_bar
        if given.kind in ("mouse_down", "mouse_up"):
            self._scrubbing = given.kind == "mouse_down" and bar.inflate(16, 16).collidepoint(point)
        if self._scrubbing:
            self.seek((point.x - bar.left) / bar.width * self.recording.length_ms)
        elif given.kind == "close" or given.is_key("escape"):
            self.done = True
        elif given.is_key("f11"):
            self.done = self.wants_other_size = True
        elif given.is_key("f2"):
            self._choose_panel(not self.ui.presentation.lecture)
            self.resize(self.ui.painter.window_px)
        elif given.is_key("pageup", "pagedown"):
            self.seek(self._exact_ms + (_JUMP_MS if given.key == "pagedown" else -_JUMP_MS))
        elif button := button_for(self.buttons(), given, point):
            button.press()

    def their_pointer(self) -> tuple[Point, bool] | None:
        """Where the participant's pointer was in this layout, and whether they had just clicked."""
        recording, now_ms = self.recording, self.recording.now_ms
        moves = recording.pointer[
            : bisect_right(recording.pointer, now_ms, key=lambda move: move[0])
        ][-1:]
        presses = [(p.time_ms, p.x, p.y) for p in recording.presses if p.time_ms <= now_ms][-1:]
        if not moves + presses:
            return None
        time_ms, x, y = max(presses + moves, key=lambda seen: seen[0])
        place = self._in_this_layout(x + 0.5, y + 0.5, time_ms)
        return place and (place, bool(presses) and now_ms - presses[0][0] < _CLICK_SHOWN_MS)

    def their_gaze(self) -> tuple[Point, str] | None:
        """Where they were looking, and at what."""
        gaze, now_ms = self.recording.gaze, self.recording.now_ms
        if gaze is None:
            return None
        # The builtin searches in place, where NumPy would first copy the column.
        first, last = (
            bisect_right(gaze["time_s"], at / 1000) for at in (now_ms - _GAZE_MS, now_ms)
        )
        seen = gaze[first:last][gaze[first:last]["eyes"] > 0]
        if not len(seen):
            return None
        fixations = self.recording.fixations
        begun = fixations[: bisect_right(fixations, now_ms, key=lambda own: own.time_ms)][-1:]
        labels = (
            own.looked_at.replace(":", " ") + ("?" if own.or_at else "")
            for own in begun
            if own.looked_at and now_ms <= own.time_ms + (own.duration_ms or 0)
        )
        place = self._in_this_layout(float(np.mean(seen["x"])), float(np.mean(seen["y"])), now_ms)
        return place and (place, next(labels, ""))

    def _in_this_layout(self, x: float, y: float, time_ms: int) -> Point | None:
        if not (layout := self.recording.note_at("layout", time_ms)):
            return None
        area = Rect(layout["map_area"])
        scale = area.height / MAP_AREA.height
        return Point(MAP_AREA.left + (x - area.left) / scale, MAP_AREA.top + (y - area.top) / scale)

    def draw(self, surface: Surface, listen: Callable[[], None]) -> None:
        painter, theirs = self.ui.painter, self.their_pointer()
        painter.surface = surface
        covered = [FRect(0, 0, 70, 70).move_to(center=theirs[0])] if theirs else []
        gaze = self.their_gaze()
        covered += [FRect(0, 0, 130, 124).move_to(center=gaze[0])] if gaze else []
        covered += [_HIDDEN] if self.recording.view.interruption else []
        self._repainter.paint(self._panels, self.recording.view, covered, listen)
        if self.recording.view.interruption:
            painter.veil(_HIDDEN, (0, 0, 0, 190))
            painter.text(
                self.ui.strings("replay.interrupted"), _HIDDEN, 19, theme.WHITE, "centre", True
            )
        if gaze:
            self._draw_gaze(*gaze)
        if theirs:
            painter.sprite(theirs[0], symbols.pointer, theirs[1])
        self._draw_controls()

    def shown(self, work_ns: int, shown_ns: int) -> None:
        if not (images := self.ui.images).first_frame_shown.is_set():
            images.first_frame_shown.set()
            images.stock([scene for _, scene in self.recording.scenes])

    def _draw_gaze(self, place: Point, label: str) -> None:
        painter = self.ui.painter
        painter.sprite(place, symbols.ring, theme.GAZE, 28)
        if label:
            plate = FRect(0, 0, painter.text_width(label, 14, bold=True) + 12, 21)
            plate.center = place.x, place.y + 46
            painter.fill(plate, theme.GAZE, 4)
            painter.text(label, plate, 14, theme.BLACK, "centre", True)

    def _draw_controls(self) -> None:
        painter, recording, strings = self.ui.painter, self.recording, self.ui.strings
        controls, bar = self._controls, self.seek_bar
        painter.fill(controls.move(0, 2), theme.STRIP)
        for button in self.buttons():
            button.draw(painter, self._pointer)
        painter.text(
            f"{self.speed:g}×",
            FRect(_BAR_LEFT - 70, HEIGHT + 8, 60, 34),
            17,
            theme.WHITE,
            "centre",
            True,
        )
        length_ms = max(1, recording.length_ms)
        painter.fill(bar, theme.SOFT_INK, 3)
        for action in recording.actions:
            left = bar.left + bar.width * action.time_ms / length_ms
            painter.fill(FRect(left, bar.top + 6, 1, 14), theme.LANE)
        record = self._record
        for verdicts, colour, top in (
            (record.turns, theme.FORESEEN, bar.top),
            (record.warnings, theme.RISK, bar.bottom),
        ):
            for own in (own for own in verdicts if own.came_true):
                place = bar.left + bar.width * own.time_ms / length_ms, top
                painter.sprite(place, symbols.dot, colour, 6)
        handle = bar.left + bar.width * recording.now_ms / length_ms, bar.centery
        painter.sprite(handle, symbols.dot, theme.ADVICE, 10)
        clock = f"{clock_text(recording.now_ms // 1000 * 1000)} / {clock_text(recording.length_ms)}"
        painter.text(
            clock, FRect(bar.right + 12, HEIGHT + 8, 130, 34), 17, theme.WHITE, "right", True
        )
        stored = recording.stored
        whose = {"participant": stored.participant or "–", "dataset": stored.dataset}
        about = strings("replay.about", trial=stored.trial_id, source=stored.source, **whose)
        about += " " + strings(
            "replay.as_shown" if recording.estimates_are_as_shown else "replay.recomputed"
        )
        if (layout := recording.note_at("layout", recording.now_ms)) and not layout[
            "inference_shown"
        ]:
            about += " " + strings("replay.was_hidden")
        for name, verdicts in (("turns", record.turns), ("warnings", record.warnings)):
            right = sum(own.came_true for own in verdicts)
            about += f" {strings(f'replay.{name}', right=right, all=len(verdicts))}" * bool(
                verdicts
            )
        about += " " + strings("replay.larger")
        painter.text(about, FRect(12, HEIGHT + 46, controls.width - 24, 26), 15, theme.WHITE)
