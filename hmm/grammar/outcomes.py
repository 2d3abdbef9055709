"""Reads a whole trial's outcomes from its events and episodes."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from hmm.grammar.steps import StepReader
from hmm.outcomes import Actions, Cases, Outcomes
from hmm.trace import NO_VEHICLE, Step
from sim.core import events as ev
from sim.episodes import episodes_of


def outcomes_of(events: Sequence[ev.TimedEvent]) -> Outcomes:
    reader, episodes = StepReader(with_features=False), episodes_of(events)
    steps = [read for read in reader.read(events) if isinstance(read, Step)]
    done = [(step.time_ms, step.row, step.gesture) for step in steps if step.row != NO_VEHICLE]
    rows = {number: row for row, number in enumerate(reader.vehicles)}
    changes_ms = defaultdict(list)
    for time_ms, actor, event, _ in events:
        if actor == "operator" and isinstance(event, ev.ROUTE_CHANGES):
            changes_ms[event.vehicle].append(time_ms)

    waits, threats = [], []
    for wait in (wait for wait in episodes.waits if wait.vehicle in rows):
        is_served = wait.served_by == "operator"
        for age, second in enumerate(_seconds(wait.from_ms, wait.until_ms)):
            waits.append(
                (second, rows[wait.vehicle], age, wait.until_ms / 1000 - second, is_served)
            )
    for threat in (threat for threat in episodes.threats if threat.vehicle in rows):
        passed_ms = episodes.end_ms if threat.cleared_ms is None else threat.cleared_ms
        own_ms = [at for at in changes_ms[threat.vehicle] if threat.from_ms <= at <= passed_ms]
        for age, second in enumerate(_seconds(threat.from_ms, passed_ms)):
            later_ms = own_ms[bisect_right(own_ms, 1000 * second) :]
            until_s = (later_ms[0] if later_ms else passed_ms) / 1000 - second
            threats.append((second, rows[threat.vehicle], age, until_s, bool(later_ms)))
    actions = Actions(*np.array(done, dtype=np.int64).reshape(-1, 3).T)
    editing = np.array(list(_seconds_of_edits(events)), dtype=np.int64)
    return Outcomes(episodes.end_ms, actions, Cases.of(waits), Cases.of(threats), editing)


def _seconds(from_ms: int, until_ms: int) -> range:
    """The whole seconds from one time up to, but without, another."""
    return range(-(-from_ms // 1000), -(-until_ms // 1000))


def _seconds_of_edits(events: Sequence[ev.TimedEvent]) -> Iterator[int]:
    begun: tuple[int, int] | None = None
    for time_ms, actor, event, _ in events:
        if actor != "operator":
            continue
        if isinstance(event, ev.EditStarted):
            begun = time_ms, event.vehicle
        elif isinstance(event, (*ev.ROUTE_CHANGES, ev.EditCancelled, ev.VehicleSelected)):
            if begun and isinstance(event, ev.ROUTE_CHANGES) and event.vehicle == begun[1]:
                yield from _seconds(begun[0], time_ms)
            begun = None
