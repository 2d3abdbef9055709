"""Plays a short trial in the window with LSL on, and compares a real inlet with the database."""

import json
import sys
from pathlib import Path

import numpy as np
import pygame
import pylsl

from app.common.strings import Strings
from app.devices import lsl
from app.devices.rig import Rig
from app.store.database import Database
from app.store.reader import snapshot
from app.trial.instruments import Instruments
from app.ui.panels.base import Presentation
from app.ui.run_trial import play_trial
from app.ui.toolkit.window import Window
from tests.end_to_end.tracker import keep_to_loopback
from tests.helpers import config_of, small


def main(folder):
    keep_to_loopback()
    rig, inlets = Rig(Instruments(), "test"), {}
    streams = rig.streams
    for name in (lsl.EVENTS, lsl.STATES, lsl.OUTLOOK, lsl.SIGNALS):
        inlets[name] = pylsl.StreamInlet(pylsl.resolve_byprop("name", name, timeout=20)[0])
        inlets[name].open_stream(20)
    config = config_of(small(duration_s=2, hazards={"count": 3, "move_every_s": 0.13}))
    with Database(folder / "a.db", create=True) as database, Window((640, 400)) as window:
        streams_for_trial = streams.for_trial

        def closing_at_the_end(*arguments):
            send = streams_for_trial(*arguments)
            return lambda record: (send(record), _close_if_ended(record))

        streams.for_trial = closing_at_the_end
        play_trial(window, config, Presentation(Strings(), skip_ready=True), database, rig)
        with snapshot(database) as reader:
            events, estimates = reader.rows("events", 1), reader.rows("estimates", 1)

    samples, stamps = inlets[lsl.EVENTS].pull_chunk(timeout=1)
    markers = [json.loads(sample[0]) for sample in samples]
    assert [(m["seq"], m["type"], m["time_ms"]) for m in markers] == [
        (e.seq, e.type, e.time_ms) for e in events
    ]
    assert {marker["trial"] for marker in markers} == {config.uid}
    # Events fall between frames. Stamped when noticed, they would scatter by a frame's 17 ms.
    offsets_ms = [
        stamp * 1000 - m["time_ms"]
        for stamp, m in zip(stamps, markers, strict=True)
        if m["time_ms"]
    ]
    assert len(offsets_ms) > 12 and np.subtract(*np.percentile(offsets_ms, [75, 25])) < 0.5
    assert 0 < pylsl.local_clock() - stamps[-1] < 10
    states, _ = inlets[lsl.STATES].pull_chunk(timeout=1)
    assert [own[1:6] for own in states] == [[e.seq, *e.probabilities] for e in estimates]
    assert np.isnan(states[0][6]) and len(states) > 2
    outlooks, _ = inlets[lsl.OUTLOOK].pull_chunk(timeout=1)
    labels = inlets[lsl.OUTLOOK].info().get_channel_labels()
    for sample, estimate in zip(outlooks, estimates, strict=True):
        sent = {k: v for k, v in zip(labels, sample, strict=True) if not np.isnan(v)}
        stored = {f"slow_state_{n}": p for n, p in enumerate(estimate.slow_states, 1)}
        stored |= {f"next_{n}": p for n, p in estimate.outlook["next"]}
        for number, fix, _, risk in estimate.outlook["threats"]:
            stored |= {f"fix_{number}": fix, f"risk_{number}": risk}
        assert sent == {"step": 0, "seq": estimate.seq} | stored
    signals, _ = inlets[lsl.SIGNALS].pull_chunk(timeout=1)
    assert [own[:3] for own in signals] == [[0, 0, 0], [0, 1, 0]]  # step, second and waiting
    print("matched")


def _close_if_ended(record):
    if getattr(getattr(record, "event", None), "NAME", "") == "mission_ended":
        pygame.event.post(pygame.Event(pygame.QUIT))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
