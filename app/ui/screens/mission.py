"""One trial in the window, from the ready screen to the end screen.

An input is logged with what it hit and then handed to a panel, which may submit a command to the
trial. The trial's events come back to every panel through `notice`.
"""

from collections.abc import Callable
from typing import Literal, Protocol

from pygame import FRect, Surface

from app.trial import Trial
from app.ui import sounds, theme
from app.ui.curtains import Curtain, Freeze, Pause
from app.ui.imagery.studio import Studio
from app.ui.inputs import Input
from app.ui.layout import MAP_AREA, UNITS_PER_CELL, Layout
from app.ui.loop import Screen
from app.ui.painter import Painter
from app.ui.panels.base import Desk, Panel, Presentation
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
from sim.core import events as ev
from sim.core.commands import Command, EndMission


class Saver(Protocol):
    @property
    def trouble(self) -> str | None:
        """Why records are not reaching the disk."""

    def save_elsewhere(self) -> None: ...


class MissionScreen(Screen):
    def __init__(
        self,
        trial: Trial,
        presentation: Presentation,
        opened_ns: int,
        saver: Saver | None = None,
    ) -> None:
        self.trial, self._saver = trial, saver
        layout = Layout(
            len(trial.view.vehicles), "inference" if presentation.show_inference else None
        )
        studio = Studio(trial.simulator.world, trial.setup.seed)
        self.desk = Desk(trial, presentation, studio, layout, Painter((1, 1), layout.size))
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
        self.log = WindowLog(self.desk, trial, self.clock, opened_ns)
        self.phase: Literal["ready", "mission", "end"] = "ready"
        self.inference_shown = presentation.show_inference
        self.window_closed = False  # the person asked to leave the program, not just the trial
        self._asking_to_quit = False
        self.clock_ns = opened_ns
        self._events_noticed = 0
        sounds.sounds()  # opening the audio device can take a while, so do it off the clock
        self._to_present: dict[int, str] = {}  # by event index
        self._in_frame: dict[int, str] = {}
        self._freeze: Freeze | None = None
        self._pause: Pause | None = None
        self._drawn_curtain: Curtain | None = None
        self.set_up()
        shown = vars(self.desk.presentation) | {"words": presentation.words.own}
        self.log.note("presentation", rehearsal=trial.setup.rehearsal, **shown)

    def set_up(self) -> None:
        """For the screens that build on this one."""

    @property
    def curtain(self) -> Curtain | None:
        return self._pause or self._freeze

    @property
    def panels(self) -> list[Panel]:
        return [*self._original_panels, *([self._inference] if self.inference_shown else [])]

    @property
    def _ends_at_will(self) -> bool:
        setup = self.trial.setup
        return setup.rehearsal == "practice" and setup.is_open_ended and not setup.until_score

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
        if (
            self.phase == "ready"
            and self.desk.presentation.skip_ready
            and self.desk.studio.is_ready
        ):
            self.start()
        gesture = self.map.gestures.current
        self.crosshair = bool(gesture and gesture.is_placing)

    def _save_trouble(self) -> str | None:
        return self._saver.trouble if self._saver else None

    def reason_to_hold(self) -> str | None:
        """Why mission time should stand still. Nobody plays on while data cannot be saved."""
        return self.curtain.reason if self.curtain else self._save_trouble()

    def _keep_clock_in_step(self) -> None:
        if self.phase == "mission" and bool(reason := self.reason_to_hold()) != self.clock.is_held:
            clock_us = self.log.clock_us(self.clock_ns)
            self.log.note(
                "clock_held" if reason else "clock_resumed", reason=reason, clock_us=clock_us
            )
            if reason:
                self.clock.hold_at(self.trial.now_ms)
            else:
                self.clock.run(self.clock_ns)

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
        if (question := self.trial.view.freeze) != (self._freeze and self._freeze.question):
            self._freeze = Freeze(self.desk, question) if question else None
            self.map.gestures.cancel()
        self._keep_clock_in_step()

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
            case ev.QuestionAsked(question) if question.until_ms:
                self._to_present[index] = "question"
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
        elif given.kind == "close" and not self.trial.setup.in_study:
            self.ask_to_quit(window_closed=True)
        elif given.kind == "close" or given.is_experimenters_key:
            self._log_over_mission(given, "dialog", [])
            self._open_pause()
        elif (curtain := self.curtain) and not self.dialog():
            self._log_over_mission(given, curtain.reason, curtain.buttons())
            curtain.handle(given)
        elif dialog := self.dialog():
            self._answer(dialog, given)
        else:
            self._operate(given)
        self._notice_events()

    def _log_over_mission(self, given: Input, what: str, buttons: list[Button]) -> None:
        if self.log.is_logged(given):
            point = self.desk.pointer
            hit = button_for(buttons, given, point) if given.key else button_at(buttons, point)
            self.log.input(given, self.phase, what, hit.name if hit else None)

    def _answer(self, dialog: Dialog, given: Input) -> None:
        self._log_over_mission(given, "dialog", dialog.buttons)
        if button := button_for(dialog.buttons, given, self.desk.pointer):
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
        if self.trial.setup.in_study:
            return  # there it is the study's choice
        self.inference_shown = not self.inference_shown
        self.desk.layout = Layout(self.desk.layout.fleet_size, side_panel="inference")
        self.resize(self.desk.painter.window_px)

    # Dialogs

    def ask_to_quit(self, window_closed: bool = False) -> None:
        if self.trial.setup.in_study and not (self.phase == "mission" and self._ends_at_will):
            return  # that is for the experimenter
        self.window_closed = window_closed
        if self.phase == "mission":
            self.map.gestures.cancel()
            self._asking_to_quit = True
        else:
            self.done = True

    def _open_pause(self) -> None:
        self.map.gestures.cancel()
        self._pause = self._pause or Pause(
            self.desk, self._close_pause, bool(self.trial.setup.in_study)
        )

    def _close_pause(self, choice: str, note: str) -> None:
        self._pause = None
        self.log.note("experimenter", choice=choice, text=note)
        if choice != "resume":
            self.window_closed, self.done = choice == "stop_session", True
            if self.trial.running:
                self.submit(EndMission("aborted"))

    def dialog(self) -> Dialog | None:
        desk = self.desk
        if self._pause:
            return None
        if self.phase == "ready":
            return dialogs.ready(desk, self.start)
        if self.phase == "end":
            return dialogs.end(desk, self.trial.outcome, self._leave)
        if self._asking_to_quit:
            return dialogs.quit_question(desk, self._end_now, self._stay)
        trouble = self._save_trouble() if self.clock.is_held else None
        return (
            dialogs.trouble(desk, trouble, self._saver.save_elsewhere)
            if trouble and self._saver
            else None
        )

    def buttons(self) -> list[Button]:
        """All that can be pressed just now."""
        if dialog := self.dialog():
            return dialog.buttons
        if self.curtain:
            return self.curtain.buttons()
        return [button for panel in self.panels for button in panel.buttons(self.trial.view)]

    def _end_now(self) -> None:
        self.submit(EndMission("complete" if self._ends_at_will else "aborted"))
        self.done = True

    def _stay(self) -> None:
        self._asking_to_quit = self.window_closed = False

    def _leave(self) -> None:
        self.done = True

    # Drawing

    def draw(self, surface: Surface, listen: Callable[[], None]) -> None:
        painter, view = self.desk.painter, self.trial.view
        painter.surface = surface
        dialog, self._drawn_curtain = self.dialog(), self.curtain
        if self.curtain:
            surface.fill(theme.BACKGROUND)
            self._repainter.forget()
            if dialog:
                dialog.draw(self.desk.pointer)
            else:
                self.curtain.draw()
            return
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
        if self._drawn_curtain:
            self._drawn_curtain.shown(shown_ns)
        if self.phase == "mission":
            self.log.frame(work_ns, shown_ns)
            for index, what in self._in_frame.items():
                self.log.presented(what, index, shown_ns)
                del self._to_present[index]
        self._in_frame = {}
