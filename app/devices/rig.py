"""The instruments of a session or a trial, opened together."""

from collections.abc import Iterator
from contextlib import ExitStack
from time import perf_counter_ns, time_ns
from typing import Any, Self

import numpy as np

from app.common.errors import Refusal
from app.devices.gaze_mapping import GazeMapping
from app.devices.inlets import Inlet, channel_named, find
from app.devices.lsl import Streams
from app.devices.trigger_port import TriggerPort
from app.trial.instruments import Instruments
from app.trial.records import CHANNEL_SAMPLE, GAZE, GAZE_SAMPLE, StepRecord
from app.trial.viewing import Pair, Viewing


class Rig:
    """Refuses to open unless every device answers. With none named, it touches nothing."""

    def __init__(self, instruments: Instruments, lsl_source: str | None = None) -> None:
        """With `lsl_source`, our own streams go out under that name."""
        self.instruments, gaze = instruments, instruments.gaze
        self.inlets: dict[str, Inlet] = {}  # by signal, or "gaze"
        self._columns: dict[str, int] = {}
        self.port: TriggerPort | None = None
        self._step, self._epoch_ns = 0, time_ns() - perf_counter_ns()
        self._recorded: list[StepRecord] = []
        wanted = {own.signal: (own.stream, max(1, own.window_s)) for own in instruments.channels}
        wanted |= {GAZE: (gaze.stream, 1)} if gaze and not gaze.is_pointer else {}
        with ExitStack() as stack:
            if instruments.triggers:
                self.port = TriggerPort(instruments.triggers)
                stack.callback(self.port.close)
            found = find([stream for stream, _ in wanted.values()]) if wanted else {}
            for name, (stream, silent_s) in wanted.items():
                self.inlets[name] = Inlet(found[stream], silent_s)
                stack.callback(self.inlets[name].close)
            for own in instruments.channels:
                channels, place = self.inlets[own.signal].channels, f"channels: {own.signal}"
                if not own.channel and len(channels) > 1:
                    raise Refusal(f'{place}: "{own.stream}" has several; name one as channel')
                self._columns[own.signal] = channel_named(own.channel or "1", channels, place)
            tracker = self.inlets.get(GAZE)
            self.mapping = GazeMapping(gaze, tracker.channels) if gaze and tracker else None
            self.streams = Streams(lsl_source, instruments.signals) if lsl_source else None
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def troubles(self) -> dict[str, str]:
        """Say what is wrong just now, by device."""
        devices: dict[str, Inlet | TriggerPort] = {"triggers": self.port} if self.port else {}
        devices |= self.inlets
        return {name: cause for name, own in devices.items() if (cause := own.trouble)}

    def utc_us(self, clock_ns: int) -> int:
        return (self._epoch_ns + clock_ns) // 1000

    def gaze(self, viewing: Viewing, pointer_px: Pair, clock_ns: int) -> np.ndarray:
        """Take the samples so far, with `clock_s` on `perf_counter`. The pointer gives one."""
        if self.instruments.gaze and self.instruments.gaze.is_pointer:
            return np.array([(clock_ns / 1e9, 0, *pointer_px, np.nan, 1)], GAZE_SAMPLE)
        if not (self.mapping and (batch := self.inlets[GAZE].take())):
            return np.zeros(0, GAZE_SAMPLE)
        samples = self.mapping.samples(batch.values, viewing)
        samples["clock_s"] = batch.clock_s
        return samples

    def channels(self) -> Iterator[tuple[str, np.ndarray]]:
        for signal, column in self._columns.items():
            if batch := self.inlets[signal].take():
                samples = np.zeros(len(batch.clock_s), CHANNEL_SAMPLE)
                samples["clock_s"], samples["value"] = batch.clock_s, batch.values[:, column]
                yield signal, samples

    # Outside a trial

    def mark(self, what: str, step: int | None = None, **details: object) -> None:
        """Send a marker and a trigger of something that happens just now."""
        self._step = step or self._step
        if self.port:
            self.port.send(what, perf_counter_ns(), self._step)
        if self.streams:
            self.streams.mark(what, step=self._step, **details)

    def record(self, kind: Any, data: dict[str, Any], samples: np.ndarray) -> None:
        now_us = self.utc_us(perf_counter_ns())
        self._recorded.append(StepRecord(self._step, now_us, kind, data, samples.tobytes()))

    def take_records(self) -> list[StepRecord]:
        records, self._recorded = self._recorded, []
        for clock_ns, step, code, event, delay_ms in self.port.take(wait=True) if self.port else ():
            data = {"code": code, "event": event, "delay_ms": delay_ms}
            records.append(StepRecord(step, self.utc_us(clock_ns), "trigger", data))
        return records
