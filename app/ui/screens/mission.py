"""One trial in the window, from the ready screen to the end screen.

An input is logged with what it hit and then handed to a panel, which may submit a command to the
trial. The trial's events come back to every panel through `notice`.
"""

from collections.abc import Callable
from dataclasses import replace

from pygame import FRect, Rect, Surface

from app.common.errors import Refusal
from app.trial.config import TrialConfig
from app.trial.runner import Trial
from app.ui.imagery.cache import ImageCache
from app.ui.panels.base import Panel, Presentation, UiContext
from app.ui.panels.layout import LECTURE_WIDTH, MAP_AREA, UNITS_PER_CELL, Layout
from app.ui.panels.mission_panels import MissionPanels, inference_panel
from app.ui.panels.repaint import Repainter
from app.ui.screens.interruptions import Interruptions, Phase, Saver
from app.ui.screens.overlays import Overlay, Pause
from app.ui.screens.window_log import WindowLog
from app.ui.toolkit import sounds, theme
from app.ui.toolkit.guard import GuardTiming, PressGuard
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.loop import Screen
from app.ui.toolkit.painter import Painter
from app.ui.toolkit.timing import MissionClock
from app.ui.toolkit.widgets import Button, button_at, button_for
from sim.core import events as ev
from sim.core.commands import Command, Mark, ReportStimulus, RequestSwitch
from sim.core.messages import Actor

_PATCH_SHARE = 0.05  # of the window's height


class MissionScreen(Screen):
    def __init__(
        self, trial: Trial, presentation: Presentation, opened_ns: int, saver: Saver | None = None
    ) -> None:
        self.trial, self.clock_ns = trial, opened_ns
        self.inference_shown = presentation.show_inference
        layout = Layout(len(trial.view.vehicles), "inference" if self.inference_shown else None)
        if presentation.lecture:
            layout = replace(layout, side_width=LECTURE_WIDTH)
        images = ImageCache(trial.simulator.world, trial.config.seed)
        self.ui = ui = UiContext(trial, presentation, images, layout, Painter((1, 1), layout.size))
        own = MissionPanels(ui)
        self.camera, self.board = own.camera, own.board
        self.sidebar, self.map = own.sidebar, own.map
        self._original_panels = own.all
        self._inference = inference_panel(ui, presentation.lecture)
        self._repainter = Repainter(ui)
        self.clock = MissionClock(presentation.speed)
        self.log = WindowLog(ui, trial, self.clock, opened_ns)
        self.interruptions = Interruptions(ui, trial, self.log, saver, self.start)
        self.on_update: Callable[[], None] | None = None  # each frame, once time has moved on
        self._events_noticed = 0
        self._drawn_overlay: Overlay | None = None
        self._ready_guard = PressGuard(GuardTiming(settle_s=0))
        # A participant may be clicking hard as the time runs out.
        self._end_guard = PressGuard(GuardTiming(settle_s=1))
        self.open_audio()
        self._own_keys = _keys_of(trial.config)
        self.set_up()
        self.log.note("presentation", rehearsal=trial.config.rehearsal, **ui.presentation.as_note())

    def open_audio(self) -> None:
        """Open the audio device. That can take a while, so it is done off the clock."""
        if not sounds.sounds() and self.trial.config.needs_sound:
            raise Refusal("this trial has tones or audible cues, but this PC has no audio device")

    def set_up(self) -> None:
        """Finish setting up, in the screens that build on this one."""

    def close(self) -> None:
        self.ui.images.close()

    @property
    def phase(self) -> Phase:
        return self.interruptions.phase

    @property
    def is_interrupted(self) -> bool:
        return bool(self.interruptions.overlay or self.interruptions.dialog())

    @property
    def takes_text(self) -> bool:
        return self.board.entry.focused or isinstance(self.interruptions.overlay, Pause)

    @property
    def caret_px(self) -> Rect | None:
        return self.ui.painter.caret_px

    @property
    def panels(self) -> list[Panel]:
        return [*self._original_panels, *([self._inference] if self.inference_shown else [])]

    def buttons(self) -> list[Button]:
        """All that can be pressed just now."""
        if dialog := self.interruptions.dialog():
            return dialog.buttons
        if overlay := self.interruptions.overlay:
            return overlay.buttons()
        return [button for panel in self.panels for button in panel.buttons(self.trial.view)]

    def resize(self, window_px: tuple[int, int]) -> None:
        ui = self.ui
        ui.painter = Painter(window_px, ui.layout.size, ui.strings.fonts)
        # Fonts for other scripts take a while to open, so that is done before they are needed.
        ui.painter.text_width("".join(set("".join(ui.strings.own.values()))), 14)
        self._repainter.forget()
        ui.images.terrain(ui.painter.scale * UNITS_PER_CELL)
        ui.images.look_ahead()
        self.log.layout(self.inference_shown)

    def toggle_inference(self) -> None:
        """Show or hide that panel. Its place stays empty, so that the others do not move."""
        if not self.trial.config.in_study:  # there it is the study's choice
            self.inference_shown = not self.inference_shown
            self.ui.layout = replace(self.ui.layout, side_panel="inference")
            self.resize(self.ui.painter.window_px)

    # Time and events

    def start(self) -> None:
        self.clock.run(self.clock_ns)
        self.trial.start()
        self._catch_up()

    def submit(self, command: Command, actor: Actor = "operator") -> None:
        self.trial.submit(command, actor)
        self._catch_up()

    def follow(self, press: Input | None) -> None:
        self._ready_guard.follow(press)

    def stalled(self, from_ns: int, until_ns: int, length_ns: int) -> None:
        if self.phase == "mission":
            self.clock.skip(from_ns, until_ns)
            self.log.stalled(length_ns)
            if overlay := self.interruptions.overlay:
                overlay.skip(until_ns - from_ns)

    def update(self, clock_ns: int) -> None:
        if self.phase != "end" and (trouble := self.ui.images.trouble):
            raise Refusal(trouble)
        self._advance(clock_ns)
        if self.ui.presentation.skip_ready and self.phase == "ready" and self.ui.images.is_ready:
            self.start()
        if self.on_update:
            self.on_update()
        gesture = self.map.gestures.current
        self.crosshair = bool(gesture and gesture.is_placing)

    def reason_to_hold(self) -> str | None:
        """Why mission time should stand still. Nobody plays on while data cannot be saved."""
        overlay = self.interruptions.overlay
        return (
            overlay.reason if overlay and overlay.holds_clock else self.interruptions.save_trouble
        )

    def notice(self, index: int, timed: ev.TimedEvent) -> None:
        for panel in self._original_panels:
            panel.notice(timed)
        sounds.play_for(timed.event)
        self.log.notice(index, timed.event, self.map.status.warns_of(timed.event), self.clock_ns)
        if isinstance(timed.event, ev.SceneShown | ev.PhaseStarted):
            self.ui.images.look_ahead()

    def _advance(self, clock_ns: int) -> None:
        self.clock_ns = max(self.clock_ns, clock_ns)
        if self.phase == "mission":
            self.trial.advance(self.clock.time_ms(self.clock_ns))
            self._catch_up()

    def _catch_up(self) -> None:
        if self.map.gestures.current and self.is_interrupted:
            self.map.gestures.cancel()
        while self._events_noticed < len(self.trial.events):
            index, self._events_noticed = self._events_noticed, self._events_noticed + 1
            self.notice(index, self.trial.events[index])
        if self.phase == "mission" and bool(reason := self.reason_to_hold()) != self.clock.is_held:
            self.log.hold(reason, self.clock_ns)
            if reason:
                self.clock.hold_at(self.trial.now_ms)
            else:
                self.clock.run(self.clock_ns)
        self.done = self.interruptions.leaving

    # Input

    def handle(self, given: Input) -> None:
        self._advance(given.clock_ns)
        self.ui.pointer = self.ui.painter.from_px(given.pixel)
        if not self.is_interrupted:
            self.board.entry.point(given, self.ui.pointer)
        if given.kind in ("focus_lost", "focus_gained"):
            self.log.note(given.kind)
        elif given.kind == "motion":
            self.log.motion(given)
        elif given.kind == "close":
            self.interruptions.ask_to_quit(window_closed=True)
        elif self.is_interrupted or given.is_experimenters_key:
            self._answer(given)
        else:
            self._operate(given)
        self._catch_up()

    def _answer(self, given: Input) -> None:
        point, buttons = self.ui.pointer, self.buttons()
        overlay = None if self.interruptions.dialog() else self.interruptions.overlay
        button = button_for(buttons, given, point)
        hit = button if given.key else button_at(buttons, point)
        self.log.input(
            given, self.phase, overlay.reason if overlay else "dialog", hit.name if hit else None
        )
        if given.is_experimenters_key:
            self.interruptions.pause()
        elif overlay:
            overlay.handle(given)
        elif button:
            if not self._guard or self._guard.admits(given):
                button.press()
        elif given.is_key("escape"):
            self.interruptions.ask_to_quit()
        elif given.is_key("f2"):
            self.toggle_inference()

    @property
    def _guard(self) -> PressGuard | None:
        guards = {"ready": self._ready_guard, "end": self._end_guard}
        return guards.get(self.phase) if self.trial.config.in_study else None

    def _operate(self, given: Input) -> None:
        view, point = self.trial.view, self.ui.pointer
        panel = next((panel for panel in self.panels if panel.rect.collidepoint(point)), None)
        hit = panel.hit(view, point, given.button) if panel and given.button else None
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
            # Text scrolls as it does in other programs. The zoom follows the wheel itself.
            is_up = (given.button == "up") != (given.flipped and panel is self.board)
            panel.scroll(view, 1 if is_up else -1)
        elif given.kind in ("key_down", "key_held", "text", "composing"):
            self._key(given)

    def _key(self, given: Input) -> None:
        is_typing = self.board.entry.focused and given.may_type
        if not is_typing and (tab := self.sidebar.tab_for(self.trial.view, given)):
            self.map.gestures.cancel()
            self.board.entry.focused = False
            tab.press()
        elif given.is_key("f2"):
            self.toggle_inference()
        elif command := self._command_of(given):
            self.trial.submit(command)
        elif self.board.entry.focused:
            self.board.type(given)
        elif given.is_key("escape") and (search := self.trial.view.search) and search.mark:
            self.trial.submit(Mark(None))
        elif given.is_key("escape") and self.map.gestures.current:
            self.map.gestures.cancel()
        elif given.is_key("escape"):
            self.interruptions.ask_to_quit()
        elif button := button_for(self.buttons(), given, self.ui.pointer):
            button.press()

    def _command_of(self, given: Input) -> Command | None:
        """Find what the detection task's or a policy's key does. A letter may be being typed."""
        for key, command in self._own_keys.items():
            if given.is_key(key) and not (
                given.alt or (len(key) == 1 and self.board.entry.focused)
            ):
                return command
        return None

    # Drawing

    def draw(self, surface: Surface, listen: Callable[[], None]) -> None:
        painter, view = self.ui.painter, self.trial.view
        painter.surface = surface
        dialog, overlay = self.interruptions.dialog(), self.interruptions.overlay
        self._drawn_overlay = None if dialog else overlay
        self.changed_px = None
        if overlay:
            surface.fill(theme.BACKGROUND)
            self._repainter.forget()
            if not overlay.holds_clock:
                self.log.drawn_over()
        else:
            to_cover = [*self.areas_drawn_over(), *([dialog.rect] if dialog else [])]
            changed = self._repainter.paint(self.panels, view, to_cover, listen)
            self.changed_px = None if dialog else changed
            listen()
            self.draw_over_panels()
            self.log.drawn(
                picture_is_loading=bool(view.search) and not self.camera.shows_picture(view)
            )
        if dialog:
            if self.interruptions.save_trouble:
                painter.fill(MAP_AREA, theme.STRIP)  # a pause is no time to plan in
            dialog.draw(self.ui.pointer)
        elif overlay:
            overlay.draw()
        if corner := self.trial.config.instruments.photodiode:
            side = round(_PATCH_SHARE * surface.height)
            anchor = corner.replace(" ", "")
            patch = Rect(0, 0, side, side).move_to(**{anchor: getattr(surface.get_rect(), anchor)})
            surface.fill(theme.WHITE if self.log.patch_is_white else theme.BLACK, patch)
            if self.changed_px is not None:
                self.changed_px.append(patch)

    def areas_drawn_over(self) -> list[FRect]:
        return []

    def draw_over_panels(self) -> None:
        """Draw within `areas_drawn_over`, in the screens that build on this one."""

    def shown(self, work_ns: int, shown_ns: int) -> None:
        self.ui.images.first_frame_shown.set()
        if self._guard:
            self._guard.shown(shown_ns)
        if self._drawn_overlay:
            self._drawn_overlay.shown(shown_ns)
        if self.phase == "mission":
            self.log.frame(work_ns, shown_ns)


def _keys_of(config: TrialConfig) -> dict[str, Command]:
    keys: dict[str, Command] = {
        e.key: ReportStimulus() for e in config.scenario.entries("detection")
    }
    return keys | {key: RequestSwitch(key) for key in (config.policy.keys if config.policy else ())}
