"""One trial in the window, from the ready screen to the end screen.

An input is logged with what it hit and then handed to a panel, which may submit a command to the
trial. The trial's events come back to every panel through `notice`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pygame import FRect, Surface

from app.trial import Trial
from app.ui import sounds, theme
from app.ui.imagery.studio import Studio
from app.ui.inputs import Input
from app.ui.layout import MAP_AREA, UNITS_PER_CELL, Layout
from app.ui.loop import Screen
from app.ui.painter import Painter
from app.ui.panels.base import Desk, Panel
from app.ui.panels.board import BoardPanel
from app.ui.panels.camera import CameraPanel
from app.ui.panels.inference import InferencePanel
from app.ui.panels.map import MapPanel
from app.ui.panels.sidebar import SidebarPanel
from app.ui.panels.timeline import TimelinePanel
from app.ui.repaint import Repainter
from app.ui.screens import mission_dialogs as dialogs
from app.ui.timing import MissionClock
from app.ui.widgets import Button, Dialog, button_at, button_for
from app.ui.window_log import WindowLog
from app.words import Words
from sim.core import events as ev
from sim.core.commands import Command, Ending, EndMission


@dataclass(frozen=True)
class Presentation:
    words: Words
    show_inference: bool = True
    skip_ready: bool = False
    speed: float = 1  # of mission time; only demonstrations and benchmarks change it


class MissionScreen(Screen):
    def __init__(
        self,
        trial: Trial,
        presentation: Presentation,
        opened_ns: int,
        save_trouble: Callable[[], str | None] = lambda: None,
    ) -> None:
        self.trial, self._presentation, self._save_trouble = trial, presentation, save_trouble
        layout = Layout(
            len(trial.view.vehicles), "inference" if presentation.show_inference else None
        )
        studio = Studio(trial.simulator.world, trial.setup.seed)
        self.desk = Desk(trial, presentation.words, studio, layout, Painter((1, 1), layout.size))
        self.camera, self.board = CameraPanel(self.desk), BoardPanel(self.desk)
        self.sidebar, self.map = SidebarPanel(self.desk), MapPanel(self.desk)
        self._inference = InferencePanel(self.desk)
        self._original_panels = [
            self.camera,
            self.board,
            self.sidebar,
            TimelinePanel(self.desk),
            self.map,
        ]
        self._repainter = Repainter(self.desk)
        self.clock = MissionClock(presentation.speed)
        self.log = WindowLog(self.desk, self.clock, opened_ns)
        self.phase: Literal["ready", "mission", "end"] = "ready"
        self.inference_shown = presentation.show_inference
        self.window_closed = False  # the person asked to leave the program, not just the trial
        self._asking_to_quit = False
        self.clock_ns = opened_ns
        self._events_noticed = 0
        sounds.sounds()  # opening the audio device can take a while, so do it off the clock
        self._to_present: dict[int, str] = {}  # by event index
        self._in_frame: dict[int, str] = {}

    @property
    def panels(self) -> list[Panel]:
        return [*self._original_panels, *([self._inference] if self.inference_shown else [])]

    @property
    def early_ending(self) -> Ending:
        return "complete" if self.trial.setup.is_open_ended else "aborted"

    def close(self) -> None:
        self.desk.studio.close()

    def resize(self, window_px: tuple[int, int]) -> None:
        desk = self.desk
        desk.painter = Painter(window_px, desk.layout.size, desk.words("language"))
        self._repainter.forget()
        desk.studio.terrain(desk.painter.scale * UNITS_PER_CELL)
        desk.studio.look_ahead()
        self.log.layout(self.inference_shown)

    def update(self, clock_ns: int) -> None:
        self._advance(clock_ns)
        if self.phase == "ready" and self._presentation.skip_ready and self.desk.studio.is_ready:
            self.start()
        if self.phase == "mission" and bool(reason := self.reason_to_hold()) != self.clock.is_held:
            self.log.note("clock_held" if reason else "clock_resumed", reason=reason)
            (self.clock.hold if reason else self.clock.run)(self.clock_ns)
        gesture = self.map.gestures.current
        self.crosshair = bool(gesture and gesture.is_placing)

    def reason_to_hold(self) -> str | None:
        """Why mission time should stand still. Nobody plays on while data cannot be saved."""
        return self._save_trouble()

    def submit(self, command: Command) -> None:
        self.trial.submit(command)
        self._notice_events()

    def start(self) -> None:
        self.phase = "mission"
        self.clock.run(self.clock_ns)
        self.trial.start()
        self._notice_events()

    def _advance(self, clock_ns: int) -> None:
        self.clock_ns = max(self.clock_ns, clock_ns)
        if self.phase == "mission":
            self.trial.advance(self.clock.time_ms(self.clock_ns))
            self._notice_events()

    def _notice_events(self) -> None:
        while self._events_noticed < len(self.trial.events):
            index, self._events_noticed = self._events_noticed, self._events_noticed + 1
            self.notice(index, self.trial.events[index])

    def notice(self, index: int, timed: ev.TimedEvent) -> None:
        for panel in self._original_panels:
            panel.notice(timed)
        sounds.play_for(timed.event)
        match timed.event:
            case ev.SceneShown():
                self._to_present[index] = "prompt"
                self.desk.studio.look_ahead()
            case ev.SuggestionShown():
                self._to_present[index] = "suggestion"
            case ev.VehicleArrived(target=str()):
                self._to_present[index] = "arrival"
            case ev.CommandRefused() if self.map.status.warns_of(timed.event):
                self._to_present[index] = "warning"
            case ev.MissionEnded():
                self.phase, self._asking_to_quit = "end", False
                self.board.entry.focused = False
                self.log.mission_ended()

    # Input

    def handle(self, given: Input) -> None:
        self._advance(given.clock_ns)
        self.desk.pointer = self.desk.painter.from_px(given.pixel)
        if given.kind in ("focus_lost", "focus_gained"):
            self.log.note(given.kind)
        elif given.kind == "motion":
            self.log.motion(given)
        elif given.kind == "close":
            self.ask_to_quit(window_closed=True)
        elif dialog := self.dialog():
            self._answer(dialog, given)
        else:
            self._operate(given)
        self._notice_events()

    def _answer(self, dialog: Dialog, given: Input) -> None:
        point = self.desk.pointer
        button = button_for(dialog.buttons, given, point)
        if self.log.is_logged(given):
            pointed = None if given.key else button_at(dialog.buttons, point)
            hit = button or pointed
            self.log.input(given, self.phase, "dialog", hit.name if hit else None)
        if button:
            button.press()
        elif given.is_key("escape"):
            self.ask_to_quit()
        elif given.is_key("f2"):
            self.toggle_inference()

    def _operate(self, given: Input) -> None:
        view, point = self.trial.view, self.desk.pointer
        panel = self.panel_under_pointer()
        if self.log.is_logged(given):
            hit = (
                panel.hit(view, point, given.button or "left") if panel and not given.key else None
            )
            self.log.input(given, self.phase, panel.name if panel else None, hit)
        if given.kind == "mouse_down" and given.button:
            self.board.entry.focused = False
            if panel is not self.map:
                self.map.gestures.cancel()
            if panel:
                panel.press(self.trial.view, point, given.button)
        elif given.kind == "mouse_up" and given.button == "left":
            self.map.gestures.release(view, point)
        elif given.kind == "wheel" and panel and given.button in ("up", "down"):
            panel.scroll(view, 1 if given.button == "up" else -1)
        elif given.kind in ("key_down", "text"):
            self._key(given)

    def panel_under_pointer(self) -> Panel | None:
        return next((p for p in self.panels if p.rect.collidepoint(self.desk.pointer)), None)

    def _key(self, given: Input) -> None:
        view = self.trial.view
        if tab := self.sidebar.tab_for(view, given):
            self.map.gestures.cancel()
            self.board.entry.focused = False
            tab.press()
        elif given.is_key("f2"):
            self.toggle_inference()
        elif self.board.entry.focused:
            self.board.type(given)
        elif given.is_key("escape") and self.map.gestures.current:
            self.map.gestures.cancel()
        elif given.is_key("escape"):
            self.ask_to_quit()
        elif button := button_for(self.buttons(), given, self.desk.pointer):
            button.press()

    def toggle_inference(self) -> None:
        """Hiding the panel leaves its place empty, so that the others do not move."""
        self.inference_shown = not self.inference_shown
        self.desk.layout = Layout(self.desk.layout.fleet_size, side_panel="inference")
        self.resize(self.desk.painter.window_px)

    # Dialogs

    def ask_to_quit(self, window_closed: bool = False) -> None:
        self.window_closed = window_closed
        if self.phase == "mission":
            self.map.gestures.cancel()
            self._asking_to_quit = True
        else:
            self.done = True

    def dialog(self) -> Dialog | None:
        desk = self.desk
        if self.phase == "ready":
            return dialogs.ready(desk, self.start)
        if self.phase == "end":
            return dialogs.end(desk, self._leave)
        if self._asking_to_quit:
            return dialogs.quit_question(desk, self._end_now, self._stay)
        trouble = self._save_trouble() if self.clock.is_held else None
        return dialogs.trouble(desk, trouble) if trouble else None

    def buttons(self) -> list[Button]:
        """All that can be pressed just now."""
        if dialog := self.dialog():
            return dialog.buttons
        return [button for panel in self.panels for button in panel.buttons(self.trial.view)]

    def _end_now(self) -> None:
        self.submit(EndMission(self.early_ending))
        self.done = True

    def _stay(self) -> None:
        self._asking_to_quit = self.window_closed = False

    def _leave(self) -> None:
        self.done = True

    # Drawing

    def draw(self, surface: Surface, listen: Callable[[], None]) -> None:
        painter, view = self.desk.painter, self.trial.view
        painter.surface = surface
        dialog = self.dialog()
        to_cover = [*self.areas_drawn_over(), *([dialog.rect] if dialog else [])]
        self._repainter.paint(self.panels, view, to_cover, listen)
        listen()
        self.draw_over_panels()
        if dialog:
            if self.phase == "mission" and self._save_trouble():
                painter.fill(MAP_AREA, theme.STRIP)  # a pause is no time to plan in
            dialog.draw(self.desk.pointer)
        loading = view.search and not self.camera.shows_picture(view)
        self._in_frame = {
            index: what
            for index, what in self._to_present.items()
            if not (what == "prompt" and loading)
        }

    def areas_drawn_over(self) -> list[FRect]:
        return []

    def draw_over_panels(self) -> None:
        """For the screens that build on this one. They draw only in `areas_drawn_over`."""

    def shown(self, work_ns: int, shown_ns: int) -> None:
        if self.phase == "mission":
            self.log.frame(work_ns, shown_ns)
            for index, what in self._in_frame.items():
                self.log.presented(what, index, shown_ns)
                del self._to_present[index]
        self._in_frame = {}
