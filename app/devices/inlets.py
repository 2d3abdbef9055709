"""Takes a numeric LSL stream in, on a thread of its own and on this PC's clock."""

from collections import deque
from collections.abc import Sequence
from threading import Event, Thread
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from app.common.errors import Refusal, did_you_mean
from app.devices.lsl import load_pylsl

_SEARCH_S, _SEARCHES = 1.5, 3  # every answer within that time is heard, so twins are noticed
_ANSWER_S = 3
_CLOCKS_S = 11  # liblsl compares them every 2 s, and a round can fail
_PULL_S, _PULL_SAMPLES = 0.008, 512
_KEPT_PULLS = 8000  # over a minute's, while nothing takes them


class Channel(NamedTuple):
    """As the stream describes it, in lower case; empty where it does not say."""

    label: str
    type: str = ""
    unit: str = ""
    eye: str = ""


class Batch(NamedTuple):
    clock_s: np.ndarray  # of `perf_counter`
    values: np.ndarray  # (samples, channels)


def find(names: Sequence[str]) -> dict[str, Any]:
    """Find the one stream of each name."""
    for _ in range(_SEARCHES):
        seen = load_pylsl().resolve_streams(_SEARCH_S)
        found = {name: _called(name, seen) for name in names}
        if all(found.values()):
            break
    for name, own in found.items():
        if not own:
            others = sorted({info.name() for info in seen if not info.name().startswith("reschu-")})
            hint = did_you_mean(name, others) if others else "is the program that sends it running?"
            raise Refusal(f'no LSL stream is called "{name}"; {hint}')
        if len(own) > 1:
            hosts = ", ".join(sorted(info.hostname() for info in own))
            raise Refusal(
                f'{len(own)} LSL streams are called "{name}" (on {hosts}), and one may be another '
                "participant's; give each its own name"
            )
    return {name: own[0] for name, own in found.items()}


def _called(name: str, streams: Sequence[Any]) -> list[Any]:
    return [info for info in streams if info.name().strip().casefold() == name.casefold()]


def channel_named(typed: str, channels: Sequence[Channel], place: str) -> int:
    """Find a channel by its label, or by its number from 1."""
    labels = [channel.label for channel in channels]
    if labels.count(typed.casefold()) == 1:
        return labels.index(typed.casefold())
    if typed.isdecimal() and 1 <= int(typed) <= len(channels):
        return int(typed) - 1
    listed = ", ".join(f"{n} {label}".strip() for n, label in enumerate(labels[:40], 1))
    raise Refusal(f'{place}: the stream has no one channel "{typed}"; by number, it has: {listed}')


class Inlet:
    """If the stream is lost, it waits for the same one from the same PC."""

    def __init__(self, info: Any, silent_s: float = 1) -> None:
        """It counts as lost after `silent_s` without a sample."""
        self._lsl, self._info, self._silent_s = load_pylsl(), info, silent_s
        self.name: str = info.name()
        if info.channel_format() == self._lsl.cf_string:
            raise Refusal(f'the LSL stream "{self.name}" sends text, not numbers')
        try:
            self._inlet, self.channels = self._connect(info)
        except RuntimeError as error:
            raise Refusal(f'the LSL stream "{self.name}" does not answer: {error}') from error
        self._batches: deque[Batch] = deque(maxlen=_KEPT_PULLS)
        self._heard_s, self._closing = perf_counter(), Event()
        self._thread = Thread(target=self._run, name="inlet", daemon=True)
        self._thread.start()

    @property
    def trouble(self) -> str | None:
        if self._inlet is None:
            return "its stream is lost"
        return "it sends nothing" if perf_counter() - self._heard_s > self._silent_s else None

    def take(self) -> Batch | None:
        batches = [self._batches.popleft() for _ in range(len(self._batches))]
        return Batch(*map(np.concatenate, zip(*batches, strict=True))) if batches else None

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._inlet = None

    def _connect(self, info: Any) -> tuple[Any, list[Channel]]:
        # liblsl's own recovery would take a stream of this name from any PC.
        inlet = self._lsl.StreamInlet(info, recover=False, as_numpy=True)
        channels = _channels_of(inlet.info(_ANSWER_S))
        inlet.open_stream(_ANSWER_S)
        inlet.time_correction(_CLOCKS_S)
        return inlet, channels

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                has_news = self._inlet is not None and self._pull()
                if not has_news and self.trouble:
                    self._look_again()
            except RuntimeError:  # pylsl's LostError and TimeoutError
                self._inlet = None

    def _pull(self) -> bool:
        values, stamps = self._inlet.pull_chunk(_PULL_S, _PULL_SAMPLES)
        if len(stamps):
            self._heard_s = perf_counter()
            behind_s = self._inlet.time_correction(_ANSWER_S) + self._local_offset_s()
            self._batches.append(Batch(stamps + behind_s, values.astype(float)))
        return bool(len(stamps))

    def _local_offset_s(self) -> float:
        """Give our clock less LSL's. A reading takes longer if another thread gets in between."""
        readings = [(perf_counter(), self._lsl.local_clock(), perf_counter()) for _ in range(3)]
        before, theirs, _ = min(readings, key=lambda own: own[2] - own[0])
        return float(before - theirs)

    def _look_again(self) -> None:
        def identity(info: Any) -> tuple[str, str]:
            return info.hostname(), info.source_id()

        seen = _called(self.name.strip(), self._lsl.resolve_streams(_SEARCH_S / 3))
        same = [info for info in seen if identity(info) == identity(self._info)]
        if len(same) == 1 and (self._inlet is None or same[0].uid() != self._info.uid()):
            inlet, channels = self._connect(same[0])
            if channels == self.channels:
                self._inlet, self._info = inlet, same[0]


def _channels_of(info: Any) -> list[Channel]:
    channels, element = [], info.desc().child("channels").child("channel")
    for _ in range(info.channel_count()):
        channels.append(
            Channel(*(element.child_value(k).strip().casefold() for k in Channel._fields))
        )
        element = element.next_sibling()
    return channels
