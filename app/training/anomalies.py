"""Rewrites real trials: into other ordinary styles of work, and with planted departures."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from random import Random

from hmm.grammar.actions import actions
from sim.core import events as ev
from sim.core.geometry import Point
from sim.core.scenario import MAP_HEIGHT, MAP_WIDTH

Events = Sequence[ev.TimedEvent]
PLANTED_MS = 120_000

_OPERATIONS = (*ev.ENGAGEMENTS, *ev.ROUTE_CHANGES)


def _operations(events: Events) -> Iterator[tuple[int, list[int]]]:
    """The index of each operation, with those of the selections that led up to it."""
    leading: list[int] = []
    vehicle = None
    for index, (_, actor, event, _) in enumerate(events):
        if isinstance(event, ev.VehicleSelected):
            leading = [*leading, index] if event.vehicle == vehicle else [index]
            vehicle = event.vehicle
        elif actor == "operator" and isinstance(event, _OPERATIONS):
            yield index, leading if event.vehicle == vehicle else []
            leading = []


def _rewritten(events: Events, changes: dict[int, list[ev.TimedEvent]]) -> Events:
    return [new for index, timed in enumerate(events) for new in changes.get(index, [timed])]


def by_tabs(events: Events) -> Events:
    """Rewrite a trial so that tabs replace left clicks, and engagements go by the ALL tab."""
    changes = {
        index: [timed._replace(event=replace(timed.event, via="tab"))]
        for index, timed in enumerate(events)
        if isinstance(timed.event, ev.VehicleSelected) and timed.event.via == "left_click"
    }
    for index, leading in _operations(events):
        if leading and isinstance(engagement := events[index].event, ev.ENGAGEMENTS):
            tabs = ev.SelectionCleared("tab"), ev.VehicleSelected(engagement.vehicle, "tab")
            changes |= {at: [] for at in leading}
            changes[leading[0]] = [events[leading[0]]._replace(event=tab) for tab in tabs]
    return _rewritten(events, changes)


def by_buttons(events: Events) -> Events:
    """Rewrite a trial so that each engagement is one press of an ENGAGE button."""
    engagements = (
        own for at, own in _operations(events) if isinstance(events[at].event, ev.ENGAGEMENTS)
    )
    return _rewritten(events, {at: [] for leading in engagements for at in leading})


def by_advice(events: Events) -> Events:
    """Rewrite a trial so that every other operation is an accepted suggestion."""
    changes: dict[int, list[ev.TimedEvent]] = {}
    for index, leading in list(_operations(events))[::2]:
        changes |= {at: [] for at in leading} | {index: [events[index]._replace(assisted=True)]}
    return _rewritten(events, changes)


STYLES: dict[str, Callable[[Events], Events]] = {
    "as played": list,
    "by tabs": by_tabs,
    "by ENGAGE buttons": by_buttons,
    "half by advice": by_advice,
}

Clicks = Iterator[tuple[float, ev.Event]]  # each after a gap in seconds


def _lapse(fleet: list[int], random: Random) -> Clicks:
    yield from ()


def _random_clicking(fleet: list[int], random: Random) -> Clicks:
    while True:
        vehicle, via = random.choice(fleet), random.choice(("left_click", "right_click"))
        yield random.uniform(0.5, 3), ev.VehicleSelected(vehicle, via)  # type: ignore[arg-type]
        if random.random() < 0.2:
            yield random.uniform(1, 3), ev.WaypointAdded(vehicle, _anywhere(random))


def _fixation(fleet: list[int], random: Random) -> Clicks:
    vehicle = random.choice(fleet)
    while True:
        yield random.uniform(1, 6), ev.VehicleSelected(vehicle, "right_click")
        yield random.uniform(2, 4), ev.WaypointAdded(vehicle, _anywhere(random))
        if random.random() < 0.5:
            yield random.uniform(1, 4), ev.WaypointMoved(vehicle, _anywhere(random))


def _anywhere(random: Random) -> Point:
    return Point(random.randrange(MAP_WIDTH), random.randrange(MAP_HEIGHT))


DEPARTURES = {"lapse": _lapse, "random clicking": _random_clicking, "fixation": _fixation}


def plant(events: Events, departure: str, random: Random) -> tuple[int, Events] | None:
    """The real trial up to a random moment, then two minutes of the departure; and that moment.

    Vehicles arrive as they really did, until they were given a goal that now never comes.
    """
    last_ms = events[-1].time_ms - PLANTED_MS
    busy_ms = [(a.time_ms, a.symbol) for a in actions(events) if 30_000 < a.time_ms < last_ms]
    # The map is locked in a visual task, so only a lapse can begin with one.
    moments = [at for at, symbol in busy_ms if departure == "lapse" or "engage" not in symbol]
    if not moments:
        return None
    start_ms = random.choice(moments)
    planted, redirected = [t for t in events if t.time_ms <= start_ms], set()
    for timed in events[len(planted) :]:
        if isinstance(timed.event, ev.GoalSet):
            redirected.add(timed.event.vehicle)
        elif isinstance(timed.event, ev.VehicleArrived) and timed.event.vehicle not in redirected:
            planted.append(timed)
    fleet = [t.event.vehicle for t in events if isinstance(t.event, ev.VehicleAdded)]
    now_ms, end_ms = start_ms, start_ms + PLANTED_MS
    for gap_s, event in DEPARTURES[departure](fleet, random):
        if (now_ms := now_ms + round(gap_s * 1000)) >= end_ms:
            break
        planted.append(ev.TimedEvent(now_ms, "operator", event))
    planted = sorted((t for t in planted if t.time_ms < end_ms), key=lambda timed: timed.time_ms)
    return start_ms, [*planted, ev.TimedEvent(end_ms, "system", ev.MissionEnded("aborted", 0, 0))]
