"""Connects a mission to the instruments: samples in, triggers out, and devices that are lost."""

from collections.abc import Callable
from time import perf_counter_ns

import numpy as np

from app.devices.rig import Rig
from app.trial.fixations import DELAY_S
from app.trial.records import GAZE, Note, Record, Samples, Trigger
from app.ui.screens.gaze_log import GazeLog
from app.ui.screens.gaze_screens import viewing_of
from app.ui.screens.mission import MissionScreen
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.window import Window
from sim.core import events as ev

_IN_FLIGHT_MS = 300  # a fixation is over when no sample has come for this long


class InstrumentLog:
    def __init__(self, rig: Rig, window: Window, screen: MissionScreen) -> None:
        self._rig, self._window, self._screen, self._trial = rig, window, screen, screen.trial
        self._gaze = GazeLog(screen.ui, screen.trial, lambda: screen.panels, self._cover)
        self._viewing = viewing_of(window, rig.instruments) if rig.instruments.gaze else None
        self._troubles: dict[str, str] = {}
        self._heard_ms = 0
        self._ended_s = np.inf
        self._trial.listeners.append(self._hear)
        screen.on_update = self.poll
        window.on_press = self._pressed if rig.port else None
        self._note_viewing()

    def poll(self) -> None:
        screen, rig = self._screen, self._rig
        if screen.phase == "ready":
            return
        with self._trial.surviving("instruments"):
            self._take_triggers()
            for signal, samples in rig.channels():
                self._store(signal, samples)
            if screen.phase == "mission":
                self._note_troubles()
            if self._viewing:
                self._take_gaze()

    def close(self) -> None:
        self._window.on_press = None
        self.poll()
        if self._viewing:
            self._gaze.finish(self._viewing)
        self._take_triggers(wait=True)

    def _take_gaze(self) -> None:
        screen, now_ms = self._screen, self._trial.now_ms
        if (viewing := viewing_of(self._window, self._rig.instruments)) != self._viewing:
            self._viewing = viewing
            self._note_viewing()
        pointer_px = screen.ui.painter.to_px(screen.ui.pointer)
        samples = self._store(GAZE, self._rig.gaze(viewing, pointer_px, screen.clock_ns))
        if len(samples):
            self._heard_ms = now_ms
            self._gaze.read(samples, viewing)
        elif now_ms - self._heard_ms > _IN_FLIGHT_MS:
            self._gaze.finish(viewing)

    def _store(self, stream: str, samples: np.ndarray) -> np.ndarray:
        """Keep those from the mission's start to its end."""
        if len(samples):
            samples["time_s"] = self._screen.clock.times_s(samples["clock_s"])
            samples = samples[samples["time_s"] <= self._ended_s]
            samples["clock_s"] -= self._screen.log.opened_ns / 1e9
        if len(samples):
            self._trial.sense(Samples(self._trial.now_ms, stream, samples.tobytes()))
        return samples

    def _cover(self) -> str | None:
        interruptions = self._screen.interruptions
        if interruptions.overlay:
            return interruptions.overlay.reason
        return "dialog" if self._screen.phase == "mission" and interruptions.dialog() else None

    def _note_viewing(self) -> None:
        own, baseline = self._rig.instruments, self._trial.config.baseline
        if self._viewing and own.gaze:
            facts = self._viewing._asdict() | (
                self._rig.mapping.as_note() if self._rig.mapping else {}
            )
            self._screen.log.note(
                "gaze",
                stream=own.gaze.stream.casefold() if own.gaze.is_pointer else own.gaze.stream,
                is_screen_assumed=own.lacks_geometry,
                delay_s=DELAY_S,
                **baseline._asdict(),
                **facts,
            )

    def _note_troubles(self) -> None:
        troubles = self._rig.troubles()
        for device in sorted(troubles.keys() ^ self._troubles.keys()):
            self._screen.log.note("device", device=device, trouble=troubles.get(device))
        self._troubles = self._screen.interruptions.troubles = troubles

    def _pressed(self, given: Input) -> None:
        if self._rig.port and self._screen.phase == "mission":
            event = "click" if given.kind == "mouse_down" else "key"
            self._rig.port.send(event, given.clock_ns, self._screen.clock.time_ms(given.clock_ns))

    def _hear(self, record: Record) -> None:
        if isinstance(record, ev.TimedEvent) and isinstance(record.event, ev.MissionEnded):
            self._ended_s = record.time_ms / 1000
        if self._rig.port and isinstance(record, ev.TimedEvent | Note):
            time_ms = record.data.get("shown_ms") if isinstance(record, Note) else None
            self._send(self._rig.port.send, record, round(time_ms or record.time_ms))

    def _send(
        self, send: Callable[[str, int, int], None], record: ev.TimedEvent | Note, time_ms: int
    ) -> None:
        now_ns, clock = perf_counter_ns(), self._screen.clock
        # An event between two frames is noticed late, and its delay says so.
        at_ns = now_ns - round(1e6 * max(0, clock.exact_ms(now_ns) - time_ms) / clock.speed)
        if isinstance(record, Note):
            if record.kind in ("presented", "clock_held", "clock_resumed"):
                send(record.data.get("what", record.kind), at_ns, time_ms)
            return
        send(record.event.NAME, at_ns, time_ms)
        match record.event:
            case ev.RuleSwitched(on=is_on):
                send("switch_on" if is_on else "switch_off", at_ns, time_ms)
            case ev.QuestionAsked(question) if question.until_ms is None:
                send("freeze", at_ns, time_ms)

    def _take_triggers(self, wait: bool = False) -> None:
        for sent in self._rig.port.take(wait) if self._rig.port else ():
            utc_us = self._rig.utc_us(sent.clock_ns)
            self._trial.record(Trigger(sent.place, utc_us, sent.code, sent.event, sent.delay_ms))
