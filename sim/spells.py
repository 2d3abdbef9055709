"""When automation and a policy's rules were on, as read from a trial's events."""

from collections.abc import Iterable, Sequence

from sim.core import events as ev

Spell = tuple[int, int]  # from and until, in ms


def automated(events: Sequence[ev.TimedEvent], end_ms: int, has_assistant: bool) -> list[Spell]:
    """The spells at any level but off. An assistant that 0.1.0 stored was on throughout."""
    changes = [
        (timed.time_ms, timed.event.level != "off")
        for timed in events
        if isinstance(timed.event, ev.AutomationSet)
    ]
    return _spells(changes or [(0, has_assistant)], end_ms)


def switched_on(events: Sequence[ev.TimedEvent], end_ms: int, rule: int) -> list[Spell]:
    switches = ((t.time_ms, t.event) for t in events if isinstance(t.event, ev.RuleSwitched))
    return _spells(((at_ms, own.on) for at_ms, own in switches if own.rule == rule), end_ms)


def time_within(spells: Iterable[Spell], from_ms: int, until_ms: int) -> int:
    return sum(max(0, min(end, until_ms) - max(start, from_ms)) for start, end in spells)


def share_of(spells: Iterable[Spell], from_ms: int, until_ms: int) -> float | None:
    length_ms = until_ms - from_ms
    return time_within(spells, from_ms, until_ms) / length_ms if length_ms > 0 else None


def _spells(changes: Iterable[tuple[int, bool]], end_ms: int) -> list[Spell]:
    spells, since_ms = [], None
    for time_ms, is_on in (*changes, (end_ms, False)):
        if is_on and since_ms is None:
            since_ms = time_ms
        elif not is_on and since_ms is not None:
            spells.append((since_ms, time_ms))
            since_ms = None
    return spells
