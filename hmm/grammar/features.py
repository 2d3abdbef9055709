"""The numbers that describe a situation. Model files refer to them by these names.

A name's formula is therefore permanent: to change one, add a new name. Counts and times enter as
logarithms or decays, so that a fleet or a silence beyond those trained on cannot swamp the rest.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from math import exp, inf, log, log1p
from struct import pack

import numpy as np

from hmm.alphabet import FAMILIES
from hmm.grammar.fleet import VehicleState
from hmm.trace import GESTURES, NEEDS, NO_VEHICLE, Situation

VEHICLE_FEATURES = (
    "any vehicle", "UUV", "HALE", "in a visual task", "vehicle before", "recently handled",
    "never handled", "visits", "liking for its kind", "waiting", "time waited", "arrived last",
    "arrived first", "waiting HALE", "waiting UUV", "among waiting", "passed over",
    "habit of engaging", "threatened", "newly threatened", "threatened while others wait",
    "habit of detours", "goal from system", "unreviewed", "newly assigned", "has waypoints",
    "habit of rerouting", "arrival known", "due in 6 s", "due in 20 s", "due in 60 s",
    "due during visual task", "due first", "sent far", "idle", "time idle", "idle HALE", "idle UUV",
    "bare goal",
)  # fmt: skip

_GENERAL = (
    *(f"last: {gesture}, needing {need}" for gesture in GESTURES for need in NEEDS),
    *(f"last: {gesture}" for gesture in GESTURES),
    *(f"before last: {gesture}" for gesture in GESTURES),
    *(f"before last, same vehicle: {gesture}" for gesture in GESTURES),
    "always", "some wait", "some wait during visual task", "how many wait", "how many idle",
    "how many threatened", "fleet size", "next arrival", "last gap", "actions on this vehicle",
    "actions so far", "usual gap on a vehicle", "usual gap between vehicles",
)  # fmt: skip
OVERALL_FEATURES = (*(f"current: {name}" for name in VEHICLE_FEATURES), *_GENERAL)
HABIT_FEATURES = (
    "times in this spot",
    "share in this spot",
    "times after these two",
    "share after these two",
    "times in all",
)

_NOTHING, _ENGAGING, _DETOUR, _GOAL = range(len(NEEDS))
# Values are set by name in copies of these, which keep the order of the lists above.
_VEHICLE_ZEROS = dict.fromkeys(VEHICLE_FEATURES, 0.0)
_OVERALL_ZEROS = dict.fromkeys(_GENERAL, 0.0)
_NONE = np.zeros(0)
_UUV, _HALE = FAMILIES.index("uuv"), FAMILIES.index("hale")
# A newcomer counts as this many actions of someone who, like the Duke participants, shuns tabs.
_PRIOR_LOOKS, _PRIOR_TAB_SHARE = 2, 0.06
_PRIOR_ACTIONS, _PRIOR_ALL_TAB_SHARE = 20, 0.002


def need_of(vehicle: VehicleState) -> int:
    if vehicle.status == "travelling":
        return _NOTHING if vehicle.threatened_ms is None else _DETOUR
    if vehicle.status == "waiting":
        return _ENGAGING
    return _GOAL if vehicle.status in ("idle", "bare goal") else _NOTHING


@dataclass
class Gaps:
    log_sum: float = 0.0
    count: int = 0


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
    staying_gaps: Gaps = field(default_factory=Gaps)
    turning_gaps: Gaps = field(default_factory=Gaps)
    # How often each outcome has followed each spot: the last gesture with what its vehicle then
    # needed; the last two gestures; and anything at all.
    outcomes: defaultdict[Hashable, list[int]] = field(
        default_factory=lambda: defaultdict(lambda: [0] * 2 * len(GESTURES))
    )
    spots: tuple[Hashable, ...] = ("start", "first two", "any")


def outline(fleet: Sequence[VehicleState], past: History, now_ms: int) -> Situation:
    """Describe only the kinds and the current vehicle, for models that read no features."""
    kinds = np.array([vehicle.kind for vehicle in fleet])
    return Situation(past.current, 0, kinds, kinds[:0], _NONE, _NONE, _NONE, 0, 0)


def describe(fleet: Sequence[VehicleState], past: History, now_ms: int) -> Situation:
    """Compute every feature. They become an array all at once, which is several times quicker."""
    groups, kinds = [need_of(vehicle) for vehicle in fleet], [vehicle.kind for vehicle in fleet]
    waits = [vehicle.since_ms for vehicle in fleet if vehicle.status == "waiting"]
    next_ms = min([v.due_ms for v in fleet if v.status == "travelling"], default=inf)
    searching = past.current >= 0 and fleet[past.current].status == "searching"
    rows = _vehicle_features(fleet, past, now_ms, kinds, waits, next_ms, searching)

    overall, staying, turning = _OVERALL_ZEROS.copy(), past.staying_gaps, past.turning_gaps
    overall["always"] = 1.0
    overall["some wait"] = bool(waits)
    overall["some wait during visual task"] = searching and bool(waits)
    overall["how many wait"] = log1p(len(waits))
    overall["how many idle"] = log1p(groups.count(_GOAL))
    overall["how many threatened"] = log1p(groups.count(_DETOUR))
    overall["fleet size"] = log(len(fleet) / 7)
    overall["next arrival"] = log1p(min(60, max(0, next_ms - now_ms) / 1000)) / 2 - 1
    overall["last gap"] = log(past.gap_s) / 2
    overall["actions on this vehicle"] = log1p(min(past.run, 20))
    overall["actions so far"] = log1p(min(past.actions, 150)) / 2 - 1.5
    overall["usual gap on a vehicle"] = (staying.log_sum + 1) / (staying.count + 3)
    overall["usual gap between vehicles"] = (turning.log_sum + 6) / (turning.count + 3) - 2
    if past.last is not None:
        overall[f"last: {GESTURES[past.last]}, needing {NEEDS[groups[past.current]]}"] = 1.0
        overall[f"last: {GESTURES[past.last]}"] = 1.0
        groups[past.current] += len(NEEDS)
    if past.before_last is not None:
        overall[f"before last: {GESTURES[past.before_last]}"] = 1.0
        overall[f"before last, same vehicle: {GESTURES[past.before_last]}"] = past.run > 1

    values: list[float] = []
    for named in (*rows, _VEHICLE_ZEROS if past.last is None else rows[past.current], overall):
        values += named.values()
    values += habits_of(past)
    numbers = np.frombuffer(pack(f"{len(values)}d", *values))
    first = len(fleet) * len(VEHICLE_FEATURES)
    second = first + len(OVERALL_FEATURES)
    return Situation(
        past.current,
        past.last or 0,
        np.array(kinds),
        np.array(groups),
        numbers[:first].reshape(len(fleet), -1),
        numbers[first:second],
        numbers[second:].reshape(len(HABIT_FEATURES), -1).T,
        *tab_shares(past),
    )


def habits_of(past: History) -> list[float]:
    """List HABIT_FEATURES, each for every gesture on another vehicle and then on the current."""
    in_spot, after_two, in_all = (past.outcomes[spot] for spot in past.spots)
    habits: dict[str, Iterable[float]] = {
        "times in this spot": map(log1p, in_spot),
        "share in this spot": _shares(in_spot),
        "times after these two": map(log1p, after_two),
        "share after these two": _shares(after_two),
        "times in all": map(log1p, in_all),
    }
    return [value for name in HABIT_FEATURES for value in habits[name]]


def tab_shares(past: History) -> tuple[float, float]:
    """Estimate the share of this person's looks that go by a tab, and of actions by the ALL tab."""
    return (
        (past.tabs + _PRIOR_LOOKS * _PRIOR_TAB_SHARE) / (past.looks + _PRIOR_LOOKS),
        (past.all_tabs + _PRIOR_ACTIONS * _PRIOR_ALL_TAB_SHARE)
        / (past.actions + past.all_tabs + _PRIOR_ACTIONS),
    )


def _shares(counts: list[int]) -> list[float]:
    total = sum(counts) + 1.5
    return [count / total for count in counts]


def _vehicle_features(
    fleet: Sequence[VehicleState],
    past: History,
    now_ms: int,
    kinds: list[int],
    waits: list[int],
    next_ms: float,
    searching: bool,
) -> list[dict[str, float]]:
    seen = past.actions + 3
    liking = [
        (past.by_kind[k] + 1) / seen - kinds.count(k) / len(kinds) for k in range(len(FAMILIES))
    ]
    habit = [4 * turns / seen for turns in past.turns_by_need]
    first_ms, last_ms, crowd = min(waits, default=0), max(waits, default=0), log1p(len(waits))
    rows = [_VEHICLE_ZEROS.copy() for _ in fleet]
    for row, (vehicle, own) in enumerate(zip(fleet, rows, strict=True)):
        status, age_s = vehicle.status, (now_ms - vehicle.since_ms) / 1000
        own["any vehicle"] = 1.0
        own["UUV"], own["HALE"] = uuv, hale = vehicle.kind == _UUV, vehicle.kind == _HALE
        own["vehicle before"] = row == past.previous
        own["visits"], own["liking for its kind"] = log1p(vehicle.visits), liking[vehicle.kind]
        if vehicle.touched_ms is None:
            own["never handled"] = 1.0
        else:
            own["recently handled"] = exp((vehicle.touched_ms - now_ms) / 20_000)
        if status == "travelling":
            own["goal from system"], own["unreviewed"] = vehicle.by_system, vehicle.unreviewed
            own["newly assigned"] = exp(-age_s / 15) if vehicle.unreviewed else 0.0
            own["has waypoints"], own["habit of rerouting"] = vehicle.waypoints > 0, habit[_NOTHING]
            if vehicle.threatened_ms is not None:
                own["threatened"], own["habit of detours"] = 1.0, habit[_DETOUR]
                own["newly threatened"] = exp((vehicle.threatened_ms - now_ms) / 15_000)
                own["threatened while others wait"] = bool(waits)
            if vehicle.due_ms < inf:
                due_s = max(0, vehicle.due_ms - now_ms) / 1000
                own["arrival known"], own["due in 6 s"] = 1.0, exp(-due_s / 6)
                own["due in 20 s"], own["due in 60 s"] = exp(-due_s / 20), exp(-due_s / 60)
                own["due during visual task"] = own["due in 20 s"] if searching else 0.0
                own["due first"] = not waits and vehicle.due_ms == next_ms
                own["sent far"] = log1p(due_s) / 4 if vehicle.by_system else 0.0
        elif status == "waiting":
            own["waiting"], own["waiting HALE"], own["waiting UUV"] = 1.0, hale, uuv
            own["time waited"], own["among waiting"] = log1p(age_s) / 3, crowd
            own["arrived last"] = vehicle.since_ms == last_ms
            own["arrived first"] = vehicle.since_ms == first_ms
            own["passed over"] = log1p(vehicle.passed_over)
            own["habit of engaging"] = habit[_ENGAGING]
        elif status == "idle":
            own["idle"], own["idle HALE"], own["idle UUV"] = 1.0, hale, uuv
            own["time idle"] = log1p(age_s) / 3
        else:
            own["in a visual task"], own["bare goal"] = status == "searching", status == "bare goal"
    return rows
