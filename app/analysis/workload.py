"""When the operator was busy, and how long vehicles went unattended or waited.

These are click-level readings of interaction, neglect and wait times (Cummings et al. 2007).
They use only facts that Java logs have too.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sim.core import events as ev
from sim.core.events import ENGAGEMENTS, ROUTE_CHANGES

_GAP_MS, _EDITING_GAP_MS = 3000, 10_000
_STEPS = (ev.VehicleSelected, ev.EditStarted, ev.EditCancelled, ev.SearchAnswered)


@dataclass
class Interaction:
    vehicle: int
    from_ms: int
    until_ms: int
    changes_something: bool = False


class Wait(NamedTuple):
    queued_ms: int
    unnoticed_ms: int
    served_ms: int


@dataclass
class Attention:
    """One vehicle's share of the operator."""

    interactions_ms: list[int] = field(default_factory=list)
    neglects_ms: list[int] = field(default_factory=list)
    waits: list[Wait] = field(default_factory=list)


def interactions(events: Sequence[ev.TimedEvent], end_ms: int) -> list[Interaction]:
    runs: list[Interaction] = []
    patience_ms: float = _GAP_MS
    for time_ms, actor, event, _ in events:
        if actor != "operator" or not isinstance(event, (*ROUTE_CHANGES, *ENGAGEMENTS, *_STEPS)):
            continue
        if (
            not runs
            or runs[-1].vehicle != event.vehicle
            or time_ms - runs[-1].until_ms > patience_ms
        ):
            runs.append(Interaction(event.vehicle, time_ms, time_ms))
        runs[-1].until_ms = time_ms
        runs[-1].changes_something |= not isinstance(event, _STEPS)
        patience_ms = _EDITING_GAP_MS if isinstance(event, ev.EditStarted) else _GAP_MS
        if isinstance(event, ev.SearchStarted):
            patience_ms = float("inf")
    if patience_ms > _EDITING_GAP_MS:
        runs[-1].until_ms = end_ms  # the trial ended in a visual task
    return [run for run in runs if run.changes_something]


def attention(
    events: Sequence[ev.TimedEvent], busy: Sequence[Interaction], vehicle: int
) -> Attention:
    own = [run for run in busy if run.vehicle == vehicle]
    result = Attention([run.until_ms - run.from_ms for run in own])
    needs, left_ms = _needs(events, vehicle), 0
    for served in (*own, None):
        # A need that arose during the last interaction and outlived it counts from its end.
        open_needs = [(max(start, left_ms), end) for start, end in needs if end > left_ms]
        due = [need for need in open_needs if served is None or need[0] <= served.from_ms]
        if due:
            result.neglects_ms.append(due[0][0] - left_ms)
        if served and due and due[-1][1] >= served.from_ms:
            since_ms = due[-1][0]
            queued_ms = sum(
                max(0, min(run.until_ms, served.from_ms) - max(run.from_ms, since_ms))
                for run in busy
            )
            unnoticed_ms = served.from_ms - since_ms - queued_ms
            result.waits.append(Wait(queued_ms, unnoticed_ms, served.until_ms - served.from_ms))
        left_ms = served.until_ms if served else left_ms
    return result


def _needs(events: Sequence[ev.TimedEvent], vehicle: int) -> list[tuple[int, float]]:
    """The spells in which the vehicle was waiting at a target or had a threatened route."""
    spells: list[tuple[int, float]] = []
    waiting = threatened = False
    for time_ms, _, event, _ in events:
        if getattr(event, "vehicle", None) != vehicle:
            continue
        needed = waiting or threatened
        if isinstance(event, (ev.VehicleArrived, ev.VehicleDisabled, *ENGAGEMENTS)):
            waiting = isinstance(event, ev.VehicleArrived) and event.target is not None
        elif isinstance(event, ev.RouteThreatened | ev.RouteCleared):
            threatened = isinstance(event, ev.RouteThreatened)
        if (waiting or threatened) and not needed:
            spells.append((time_ms, float("inf")))
        elif needed and not (waiting or threatened):
            spells[-1] = (spells[-1][0], time_ms)
    return spells
