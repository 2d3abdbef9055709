"""Sends trigger codes to a serial port, from a thread of its own."""

from collections import deque
from contextlib import suppress
from queue import Empty, Queue
from threading import Thread
from time import perf_counter_ns, sleep
from typing import NamedTuple

from serial import Serial

from app.common.errors import Refusal
from app.trial.instruments import TriggerSettings

_GAP_S = 0.004  # at 0 between two codes: a sample at 250 Hz
_WRITE_S, _RETRY_S = 0.25, 0.5


class Sent(NamedTuple):
    clock_ns: int  # of what it marks
    place: int  # its mission time in ms; outside a trial, its step
    code: int
    event: str
    delay_ms: float | None = None  # None if it could not be written


class TriggerPort:
    """Each code is one byte, held for a pulse and followed by 0. Codes that crowd take turns."""

    def __init__(self, settings: TriggerSettings) -> None:
        self._settings, self._codes = settings, settings.table
        try:
            self._port: Serial | None = self._open()
        except (OSError, ValueError) as error:
            from serial.tools.list_ports import comports  # only now: it needs more of the system

            others = ", ".join(sorted(port.device for port in comports())) or "none"
            raise Refusal(
                f'triggers: the port "{settings.port}" cannot be opened: {error}. '
                f"This PC's serial ports are: {others}"
            ) from error
        self._waiting: Queue[Sent | None] = Queue()
        self._done: deque[Sent] = deque()
        self._thread = Thread(target=self._run, name="triggers", daemon=True)
        self._thread.start()

    @property
    def trouble(self) -> str | None:
        return None if self._port else "its port is lost"

    def send(self, event: str, clock_ns: int, place: int) -> None:
        """Send an event's code, if it has one. This never waits."""
        if code := self._codes.get(event):
            self._waiting.put(Sent(clock_ns, place, code, event))

    def take(self, wait: bool = False) -> list[Sent]:
        """Give those that have been dealt with; with `wait`, all so far."""
        while wait and self._waiting.unfinished_tasks and self._thread.is_alive():
            sleep(0.001)
        return [self._done.popleft() for _ in range(len(self._done))]

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join()
        self._drop()

    def _open(self) -> Serial:
        own = self._settings
        port = Serial(own.port, own.baud, write_timeout=_WRITE_S, exclusive=True)
        port.write(b"\0")
        return port

    def _run(self) -> None:
        while True:
            try:
                if (wanted := self._waiting.get(timeout=_RETRY_S)) is None:
                    self._waiting.task_done()
                    return
            except Empty:
                self._tend()
                continue
            is_sent = self._write(wanted.code)
            delay_ms = round((perf_counter_ns() - wanted.clock_ns) / 1e6, 2)
            self._done.append(wanted._replace(delay_ms=delay_ms) if is_sent else wanted)
            if is_sent:
                sleep(self._settings.pulse_ms / 1000)
                self._write(0)
                sleep(_GAP_S)
            self._waiting.task_done()

    def _write(self, code: int) -> bool:
        if not self._port:
            self._tend()
        try:
            return bool(self._port and self._port.write(bytes([code])))
        except OSError:
            self._drop()
            return False

    def _tend(self) -> None:
        """Notice a port that has gone, and open one that is back."""
        try:
            self._port = self._port or self._open()
            self._port.in_waiting  # noqa: B018 (it fails once the device is unplugged)
        except (OSError, ValueError):
            self._drop()

    def _drop(self) -> None:
        port, self._port = self._port, None
        if port:
            with suppress(OSError):
                port.close()
