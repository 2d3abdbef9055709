"""Turns the lines of a Java log into the events that a live trial of the same play would give."""

import re
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from app.common.errors import Refusal
from app.importers.java_lines import END, Line, read_lines
from app.scenarios.loading import load_scenario
from sim.core import events as ev
from sim.core.commands import Edit
from sim.core.kinds import VehicleKind
from sim.core.messages import Actor
from sim.core.scenario import Scenario

_MISSION_MS = 480_000
# Scenarios 1 and 2 of the Duke fork have the original's fleets.
_FLEETS = {1: "mit-1", 2: "mit-2", 3: "duke-3", 4: "duke-4", 5: "duke-5", 6: "duke-6"}

_ASSIGNED, _GOAL_ON_TARGET, _TURNED_RED, _DESIGNATED = 21, 23, 32, 41
_THREATS = {54, 55}
_ROUTE_CHANGES = {12, 14, 16, 17, 23, 24, 26, 27}
_SYSTEM_CODES = {21, 31, 33, 53, 54, 55}
_BYSTANDERS = {31, 33, 51, 53}  # lines that the clock may write in the midst of a call
_EDITS: dict[int, Edit] = {
    11: "add_waypoint", 13: "drag_waypoint", 22: "place_goal", 25: "drag_goal",
}  # fmt: skip
# Lines written by one call in the Java program are a few milliseconds apart, 22 at the most.
_SAME_CALL_MS, _MOST_LINES_PER_CALL = 100, 40


class JavaLog(NamedTuple):
    uid: str  # the same for the same content, however the file was saved
    participant: str | None
    scenario: str | None
    events: list[ev.TimedEvent]
    vehicles_of_unknown_kind: list[int]
    conditions: dict[str, str] | None = None


def read_log(path: Path) -> JavaLog:
    lines = read_lines(path)
    try:
        scenario = _scenario(lines)
        kinds = _kinds(lines, scenario)
        events = list(_events(lines, kinds)) if lines else []
    except ValueError as error:
        raise Refusal(f"{path}: {error}") from error
    # Files were renamed to "participant.block"; the program's own names identify nobody.
    named = re.fullmatch(r"([^.]+)\.\d+", path.stem)
    content = [(line.clock_ms, line.code, line.vehicle, *line.place) for line in lines]
    return JavaLog(
        sha256(repr(content or path.name).encode()).hexdigest()[:32],
        named[1] if named else None,
        f"duke-{scenario}" if scenario else None,
        events,
        sorted({line.vehicle for line in lines if line.vehicle > 0} - kinds.keys()),
    )


@cache
def playable_scenario(name: str | None) -> Scenario | None:
    """The replica of the scenario that a log names."""
    if name is None:
        return None
    replica = _FLEETS[int(name.removeprefix("duke-"))]
    return load_scenario(replica, {"name": name, "duration_s": _MISSION_MS / 1000})


@cache
def _fleet(scenario: int) -> tuple[VehicleKind, ...]:
    return load_scenario(_FLEETS[scenario]).fleet.vehicles


def _scenario(lines: list[Line]) -> int | None:
    if not lines or lines[-1].code != END:
        return None
    scenario = int(_field(lines[-1], r"scenario\s*=\s*(\d{1,9})", "scenario"))
    if scenario not in _FLEETS:
        raise ValueError(f"line {lines[-1].number}: the Duke fork has no scenario {scenario}")
    return scenario


def _kinds(lines: list[Line], scenario: int | None) -> dict[int, VehicleKind]:
    """Find the vehicles' kinds. Without an end line, keep what every fitting fleet agrees on."""
    fleets = [_fleet(number) for number in ([scenario] if scenario else _FLEETS)]
    for line in lines:
        fleets = [fleet for fleet in fleets if _fits(line, fleet)]
        if not fleets:
            fleet = f"scenario {scenario}'s fleet" if scenario else "any fleet of the Duke fork"
            raise ValueError(f"line {line.number}: vehicle {line.vehicle} does not fit {fleet}")
    return {
        number: kinds[0]
        for number, kinds in enumerate(zip(*fleets, strict=False), 1)
        if len(set(kinds)) == 1
    }


def _fits(line: Line, fleet: tuple[VehicleKind, ...]) -> bool:
    if line.vehicle > len(fleet):
        return False
    if line.code in (_DESIGNATED, 42):
        return (fleet[line.vehicle - 1] == "hale") == (line.code == _DESIGNATED)
    return True


def _events(lines: list[Line], kinds: dict[int, VehicleKind]) -> Iterator[ev.TimedEvent]:
    # The start is not logged, and the Java timer runs slow, so the first line may be earlier
    # than a mission's length before the end.
    start_ms = lines[0].clock_ms
    if lines[-1].code == END:
        start_ms = min(start_ms, lines[-1].clock_ms - _MISSION_MS)
    for number, kind in kinds.items():
        yield ev.TimedEvent(0, "system", ev.VehicleAdded(number, kind))
    yield ev.TimedEvent(0, "system", ev.MissionStarted())

    time_ms = score = 0
    located: set[str | None] = set()
    for line in _causes_first(_merge_assignments(lines)):
        score += line.code == 43
        if event := _event(line, score):
            time_ms = max(time_ms, line.clock_ms - start_ms)
            actor: Actor = "system" if line.code in (*_SYSTEM_CODES, END) else "operator"
            if isinstance(event, ev.VehicleArrived) and event.target not in located:
                yield ev.TimedEvent(time_ms, actor, ev.TargetLocated(_letter(line), line.place))
            if isinstance(event, ev.VehicleArrived | ev.GoalSet | ev.TargetCreated):
                located.add(event.target)
            yield ev.TimedEvent(time_ms, actor, event)


def _merge_assignments(lines: list[Line]) -> list[Line]:
    """Make one 21 of an automatic assignment, which is logged as the operator's 23 and a 21."""
    merged: list[Line] = []
    for line in lines:
        if line.code != _ASSIGNED:
            merged.append(line)
        elif merged and (merged[-1].code, merged[-1].vehicle) == (_GOAL_ON_TARGET, line.vehicle):
            merged[-1] = merged[-1]._replace(code=_ASSIGNED)
        else:
            raise ValueError(f"line {line.number}: an assignment (21) lacks its code 23 line")
    return merged


def _causes_first(lines: list[Line]) -> list[Line]:
    """Put each operation before its consequences, as in a live trial. Java logs it after them."""
    ordered: list[Line] = []
    for line in lines:
        if line.code == _DESIGNATED:
            consequences = {_TURNED_RED, _ASSIGNED, *_THREATS}
        elif line.code in (_ASSIGNED, *_ROUTE_CHANGES):
            consequences = _THREATS
        else:
            consequences = set()
        first = len(ordered)
        while (
            len(ordered) - first < _MOST_LINES_PER_CALL
            and first
            and line.clock_ms - ordered[first - 1].clock_ms < _SAME_CALL_MS
            and ordered[first - 1].code in (*consequences, *_BYSTANDERS)
        ):
            first -= 1
        recent, ordered[first:] = ordered[first:], []
        caused = {r for r in recent if r.code in consequences and r.vehicle in (line.vehicle, -1)}
        ordered += [
            *(r for r in recent if r not in caused),
            line,
            *(r for r in recent if r in caused),
        ]
    return ordered


def _event(line: Line, score: int) -> ev.Event | None:
    vehicle, place = line.vehicle, line.place
    match line.code:
        case 11 | 13 | 22 | 25:
            return ev.EditStarted(vehicle, _EDITS[line.code])
        case 12:
            return ev.WaypointAdded(vehicle, place)
        case 14:
            return ev.WaypointMoved(vehicle, place)
        case 16:
            return ev.WaypointDeleted(vehicle, place)
        case 17:
            return ev.EditCancelled(vehicle, "add_waypoint")
        case 21 | 23 | 26:
            return ev.GoalSet(vehicle, place, _letter(line))
        case 24 | 27:
            return ev.GoalSet(vehicle, place, None)
        case 31:
            return ev.TargetCreated(_letter(line), place, "false" in line.text, None)
        case 32:
            return ev.TargetTurnedRed(_letter(line))
        case 33:
            return ev.TargetRemoved(_letter(line))
        case 41:
            return ev.TargetDesignated(vehicle)
        case 42:
            return ev.SearchStarted(vehicle, _letter(line))
        case 43 | 44:
            return ev.SearchAnswered(vehicle, line.code == 43)
        case 53:
            return ev.VehicleArrived(vehicle, _letter(line))
        case 54:
            return ev.RouteThreatened(vehicle, place)
        case 55:
            return ev.RouteCleared(vehicle)
        case 92:
            damage = int(_field(line, r"total_damage\s*=\s*(\d{1,9})", "total damage"))
            return ev.MissionEnded("complete", score, damage)
        case 101:
            return ev.VehicleSelected(vehicle, "tab")
        case 102:
            return ev.SelectionCleared("tab")
        case 103 | 104:
            return ev.VehicleSelected(vehicle, "left_click" if line.code == 103 else "right_click")
    # 15 only announces 16, and 51 claims damage at a distance where there is none.
    return None


def _letter(line: Line) -> str:
    return _field(line, r"\[(\w+)\]", "target").upper()


def _field(line: Line, pattern: str, what: str) -> str:
    found = re.search(pattern, line.text)
    if not found:
        raise ValueError(f"line {line.number}: code {line.code} should name the {what}")
    return found[1]
