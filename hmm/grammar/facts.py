"""The numbers that describe a situation. Model files refer to them by these names.

A name's formula is therefore permanent: to change one, add a new name. Counts and times enter as
logarithms or decays, so that a fleet or a silence beyond those trained on cannot swamp the rest.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from math import exp, inf, log, log1p
from struct import pack

import numpy as np

from hmm.alphabet import FAMILIES
from hmm.grammar.fleet import Known
from hmm.trace import GESTURES, NEEDS, NO_VEHICLE, Situation

_ANY = ("any vehicle", "UUV", "HALE", "in a visual task", "vehicle before", "recently handled",
        "never handled", "visits", "liking for its kind")  # fmt: skip
_WAITING = ("waiting", "time waited", "arrived last", "arrived first", "waiting HALE",
            "waiting UUV", "among waiting", "passed over", "habit of engaging")  # fmt: skip
_THREATENED = ("threatened", "newly threatened", "threatened while others wait",
               "habit of detours")  # fmt: skip
_TRAVELLING = ("goal from system", "unreviewed", "newly assigned", "has waypoints",
               "habit of rerouting")  # fmt: skip
_RECKONED = ("arrival known", "due in 6 s", "due in 20 s", "due in 60 s", "due during visual task",
             "due first", "sent far")  # fmt: skip
_GOALLESS = ("idle", "time idle", "idle HALE", "idle UUV", "bare goal")
VEHICLE_FACTS = (*_ANY, *_WAITING, *_THREATENED, *_TRAVELLING, *_RECKONED, *_GOALLESS)

OVERALL_FACTS = (
    *(f"current: {name}" for name in VEHICLE_FACTS),
    *(f"last: {gesture}, needing {need}" for gesture in GESTURES for need in NEEDS),
    *(f"last: {gesture}" for gesture in GESTURES),
    *(f"before last: {gesture}" for gesture in GESTURES),
    *(f"before last, same vehicle: {gesture}" for gesture in GESTURES),
    "always", "some wait", "some wait during visual task", "how many wait", "how many idle",
    "how many threatened", "fleet size", "next arrival", "last gap", "actions on this vehicle",
    "actions so far", "usual gap on a vehicle", "usual gap between vehicles",
)  # fmt: skip
HABIT_FACTS = (
    "times in this spot",
    "share in this spot",
    "times after these two",
    "share after these two",
    "times in all",
)

_NOTHING, _ENGAGING, _DETOUR, _GOAL = range(len(NEEDS))
_NOT_WAITING, _NOT_THREATENED, _NOT_TRAVELLING, _NOT_RECKONED, _NOT_GOALLESS = (
    (0.0,) * len(names) for names in (_WAITING, _THREATENED, _TRAVELLING, _RECKONED, _GOALLESS)
)
_NONE = np.zeros(0)
_UUV, _HALE = FAMILIES.index("uuv"), FAMILIES.index("hale")
_LAST = len(VEHICLE_FACTS)
_LAST_ALONE, _BEFORE_LAST, _BEFORE_LAST_SAME, _PLAIN = (
    _LAST + len(GESTURES) * (len(NEEDS) + block) for block in range(4)
)
# A newcomer counts as this many actions of someone who, like the Duke participants, shuns tabs.
_PRIOR_LOOKS, _PRIOR_TAB_SHARE = 2, 0.06
_PRIOR_ACTIONS, _PRIOR_ALL_TAB_SHARE = 20, 0.002


def need_of(vehicle: Known) -> int:
    if vehicle.status == "travelling":
        return _NOTHING if vehicle.threatened_ms is None else _DETOUR
    if vehicle.status == "waiting":
        return _ENGAGING
    return _GOAL if vehicle.status in ("idle", "bare goal") else _NOTHING


@dataclass
class History:
    """What this person has done so far in the trial."""

    current: int = NO_VEHICLE
    previous: int = NO_VEHICLE
    last: int | None = None  # gestures
    before_last: int | None = None
    gap_s: float = 1.0
    run: int = 0  # actions on the current vehicle
    actions: int = 0
    looks: int = 0
    tabs: int = 0
    all_tabs: int = 0
    by_kind: list[int] = field(default_factory=lambda: [0] * len(FAMILIES))
    turns_by_need: list[int] = field(default_factory=lambda: [0] * len(NEEDS))
    # Of the logarithms of gaps before staying and before turning: sums, then counts.
    gaps: list[float] = field(default_factory=lambda: [0.0] * 4)
    # How often each outcome has followed each spot: the last gesture with what its vehicle then
    # needed; the last two gestures; and anything at all.
    outcomes: defaultdict[Hashable, list[int]] = field(
        default_factory=lambda: defaultdict(lambda: [0] * 2 * len(GESTURES))
    )
    spots: tuple[Hashable, ...] = ("start", "first two", "any")


def outline(fleet: Sequence[Known], past: History, now_ms: int) -> Situation:
    """Only the kinds and the current vehicle, for models that read no facts."""
    kinds = np.array([vehicle.kind for vehicle in fleet])
    return Situation(past.current, 0, kinds, kinds[:0], _NONE, _NONE, _NONE, 0, 0)


def describe(fleet: Sequence[Known], past: History, now_ms: int) -> Situation:
    """All facts go into one list and become an array at once, which is several times quicker."""
    groups, kinds = [need_of(vehicle) for vehicle in fleet], [vehicle.kind for vehicle in fleet]
    waits = [vehicle.since_ms for vehicle in fleet if vehicle.status == "waiting"]
    next_ms = min([v.due_ms for v in fleet if v.status == "travelling"], default=inf)
    searching = past.current >= 0 and fleet[past.current].status == "searching"
    facts = _vehicle_facts(fleet, past, now_ms, kinds, waits, next_ms, searching)

    staying, turning, stays, turns = past.gaps
    overall = [0.0] * _PLAIN + [
        1.0,
        bool(waits),
        searching and bool(waits),
        log1p(len(waits)),
        log1p(groups.count(_GOAL)),
        log1p(groups.count(_DETOUR)),
        log(len(fleet) / 7),
        log1p(min(60, max(0, next_ms - now_ms) / 1000)) / 2 - 1,
        log(past.gap_s) / 2,
        log1p(min(past.run, 20)),
        log1p(min(past.actions, 150)) / 2 - 1.5,
        (staying + 1) / (stays + 3),
        (turning + 6) / (turns + 3) - 2,
    ]
    if past.last is not None:
        pair = past.before_last, past.last, past.run > 1
        past.spots = (past.last, groups[past.current]), pair, "any"
        overall[:_LAST] = facts[past.current * _LAST : (past.current + 1) * _LAST]
        overall[_LAST + past.last * len(NEEDS) + groups[past.current]] = 1.0
        overall[_LAST_ALONE + past.last] = 1.0
        groups[past.current] += len(NEEDS)
    if past.before_last is not None:
        overall[_BEFORE_LAST + past.before_last] = 1.0
        overall[_BEFORE_LAST_SAME + past.before_last] = past.run > 1

    first, second = len(facts), len(facts) + len(overall)
    facts += overall
    for spot in past.spots:
        counts = past.outcomes[spot]
        facts += map(log1p, counts)
        if spot != "any":
            total = sum(counts) + 1.5
            facts += [count / total for count in counts]
    numbers = np.frombuffer(pack(f"{len(facts)}d", *facts))
    return Situation(
        past.current,
        past.last or 0,
        np.array(kinds),
        np.array(groups),
        numbers[:first].reshape(len(fleet), -1),
        numbers[first:second],
        numbers[second:].reshape(len(HABIT_FACTS), -1).T,
        (past.tabs + _PRIOR_LOOKS * _PRIOR_TAB_SHARE) / (past.looks + _PRIOR_LOOKS),
        (past.all_tabs + _PRIOR_ACTIONS * _PRIOR_ALL_TAB_SHARE)
        / (past.actions + past.all_tabs + _PRIOR_ACTIONS),
    )


def _vehicle_facts(
    fleet: Sequence[Known],
    past: History,
    now_ms: int,
    kinds: list[int],
    waits: list[int],
    next_ms: float,
    searching: bool,
) -> list[float]:
    """VEHICLE_FACTS for each vehicle, end to end."""
    seen = past.actions + 3
    liking = [
        (past.by_kind[k] + 1) / seen - kinds.count(k) / len(kinds) for k in range(len(FAMILIES))
    ]
    habit = [4 * turns / seen for turns in past.turns_by_need]
    first_ms, last_ms, crowd = min(waits, default=0), max(waits, default=0), log1p(len(waits))
    facts: list[float] = []
    for row, vehicle in enumerate(fleet):
        status, touched_ms = vehicle.status, vehicle.touched_ms
        uuv, hale = float(vehicle.kind == _UUV), float(vehicle.kind == _HALE)
        age_s = (now_ms - vehicle.since_ms) / 1000
        recency = 0.0 if touched_ms is None else exp((touched_ms - now_ms) / 20_000)
        facts += (1.0, uuv, hale, status == "searching", row == past.previous, recency,
                  touched_ms is None, log1p(vehicle.visits), liking[vehicle.kind])  # fmt: skip
        if status == "waiting":
            facts += (1.0, log1p(age_s) / 3, vehicle.since_ms == last_ms,
                      vehicle.since_ms == first_ms, hale, uuv, crowd, log1p(vehicle.passed_over),
                      habit[_ENGAGING])  # fmt: skip
        else:
            facts += _NOT_WAITING
        travelling = status == "travelling"
        if travelling and vehicle.threatened_ms is not None:
            fresh = exp((vehicle.threatened_ms - now_ms) / 15_000)
            facts += (1.0, fresh, bool(waits), habit[_DETOUR])
        else:
            facts += _NOT_THREATENED
        if travelling:
            facts += (vehicle.by_system, vehicle.unreviewed, vehicle.unreviewed * exp(-age_s / 15),
                      vehicle.waypoints > 0, habit[_NOTHING])  # fmt: skip
        else:
            facts += _NOT_TRAVELLING
        if travelling and vehicle.due_ms < inf:
            due_s = max(0, vehicle.due_ms - now_ms) / 1000
            soon, first = exp(-due_s / 20), not waits and vehicle.due_ms == next_ms
            facts += (1.0, exp(-due_s / 6), soon, exp(-due_s / 60), searching * soon, first,
                      vehicle.by_system * log1p(due_s) / 4)  # fmt: skip
        else:
            facts += _NOT_RECKONED
        if status == "idle":
            facts += (1.0, log1p(age_s) / 3, hale, uuv, 0.0)
        else:
            facts += (0.0, 0.0, 0.0, 0.0, 1.0) if status == "bare goal" else _NOT_GOALLESS
    return facts
