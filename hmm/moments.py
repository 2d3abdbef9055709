"""A trial as the outlook model sees it: moments, each with the facts that then held.

There is a moment after every event and at every whole second. Model files refer to features by
their names, so a name's formula is permanent: to change one, add a new name.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from hmm.model import AnyArray, Symbols
from hmm.trace import GESTURES, NEEDS, Step

ACTIVITIES = ("visual task", "normal navigation", "threat navigation", "monitoring")
# What the hidden states speed up or slow down. A fix changes a threatened route.
ACTS = ("answer", "engage", "fix", "other change", "turn")
NO_ACT = len(ACTS)
STATUSES = ("travelling", "bare goal", "waiting", "searching", "idle", "disabled")
EDITS = ("add_waypoint", "drag_waypoint", "place_goal", "drag_goal")
HABITS_SHAPE = (5, 2 * len(GESTURES))


class Columns:
    """Lays out a row of facts, and turns it into features at any instant.

    A row has values, which are features as they are; clocks, each of which gives a feature for
    every one of its time constants; and notes, which are not features. A clock holds a mission
    time. Its features are 1 at that time, and fade exponentially: after it, or, if the name begins
    with "until", before it. So no silence, however long, takes a feature out of range.
    """

    def __init__(
        self, values: Sequence[str], clocks: Mapping[str, Sequence[float]], notes: Sequence[str]
    ) -> None:
        signs = {name: -1 if name.startswith("until") else 1 for name in clocks}
        self.blank = dict.fromkeys(values, 0.0) | {name: -inf * signs[name] for name in clocks}
        self.blank |= dict.fromkeys(notes, 0.0)
        self.at = {name: index for index, name in enumerate(self.blank)}
        fades = [(name, seconds) for name, constants in clocks.items() for seconds in constants]
        self.features = (*values, *(f"{name}, {seconds:g} s" for name, seconds in fades))
        self._values = len(values)
        self._clocks = np.array([self.at[name] for name, _ in fades])
        self._per_ms = np.array([signs[name] / 1000 / s for name, s in fades], dtype=np.float32)

    def features_at(self, rows: AnyArray, now_ms: AnyArray) -> AnyArray:
        """Compute the features. `now_ms` broadcasts against the rows."""
        exponents = (rows.take(self._clocks, axis=-1) - now_ms) * self._per_ms
        fades = np.exp(np.minimum(exponents, 0))
        return np.concatenate((rows[..., : self._values], fades), axis=-1)


VEHICLE = Columns(
    values=(
        *STATUSES, "UUV", "HALE", "current", "previous", "same kind", "visits", "never handled",
        "recency", "times served", "being edited",
        "distance known", "near current", "distance from current", "goal near current",
        "near last click", "distance from last click", "under pointer", "near pointer",
        "goal from system", "unreviewed", "has waypoints", "changes this trip",
        "arrival known", "arrival unknown", "UUV, arrival unknown", "order of arrival",
        "close behind first due", "sent far", "nearer target", "nearer target, unreviewed",
        "threatened", "already rerouted", "threat from own change", "threat with new goal",
        "newest threat", "among threats", "actions since threat", "handled since threat",
        "hazard near goal", "hazard near current",
        "arrived first", "arrived last", "place in queue", "among waiting", "passed over",
        "nearest waiting", "lowest number waiting", "next number waiting", "waiting HALE",
        "waiting UUV", "HALE among waiting", "handled while waiting", "arrived during search",
        "idle HALE", "idle UUV", "free targets", "free targets, idle", "free targets, searching",
        "free target near",
    ),
    clocks={
        "since handled": (1.5, 6, 25, 100), "since changed": (6, 25), "since served": (6, 25),
        "since assigned": (6, 25), "since threatened": (1.5, 6, 25, 100),
        "since arrival": (1.5, 6, 25, 100), "since idle": (6, 25), "since setting out": (25, 100),
        "until due": (1.5, 6, 25, 100), "until due, in a search": (6, 25),
        "until due, none waiting": (6, 25), "until hazard": (6, 25, 100),
        "since looked at": (1.5, 6, 25),
    },
    notes=("x", "y"),
)  # fmt: skip

OVERALL = Columns(
    values=(
        "always", "fleet size", "in a search", "some wait", "how many wait",
        "how many wait for a search", "how many threatened", "how many idle",
        *(f"editing: {edit}" for edit in EDITS),
        *(f"last: {gesture}" for gesture in GESTURES),
        *(f"last: {gesture}, needing {need}" for gesture in GESTURES for need in NEEDS),
        *(f"before last: {gesture}" for gesture in GESTURES),
        *(f"before last, same vehicle: {gesture}" for gesture in GESTURES),
        "current is searching", "current is threatened", "current is unreviewed", "current is HALE",
        "current has waypoints", "last gap", "actions on this vehicle", "usual gap on a vehicle",
        "usual gap between vehicles",
    ),
    clocks={
        "since action": (1.5, 6, 25, 100), "since search began": (6, 25, 100),
        "since search ended": (1.5, 6, 25), "since edit began": (1.5, 6), "since start": (25, 100),
        "until next arrival": (1.5, 6, 25),
    },
    notes=(
        "current", "tab share", "ALL tab share", "activity", "activity until", "selecting",
        *(f"could {act}" for act in ACTS),
    ),
)  # fmt: skip
_POINTER = [VEHICLE.features.index(name) for name in ("under pointer", "near pointer")]
_POINTER_CELLS = np.array([12, 60], dtype=np.float32)  # the distances at which those fade
LOOKED = slice(len(VEHICLE.features) - 3, None)  # the features of "since looked at"
_LOOKED_AT = VEHICLE.at["since looked at"]
_X, _Y = VEHICLE.at["x"], VEHICLE.at["y"]
NOWHERE = (-1e4, -1e4)  # a pointer that is not known, in cells


class Moment(NamedTuple):
    time_ms: int
    facts: AnyArray  # one flat row: OVERALL, habits, and VEHICLE for each vehicle
    cause: str
    act: int = NO_ACT
    step: Step | None = None  # the action that was just taken
    in_hand: int | None = None  # the row of the vehicle being dealt with
    is_chosen: bool = False  # the operator has just taken it in hand, unassisted


class Stretch(NamedTuple):
    """M moments in a row, as arrays."""

    time_ms: Symbols
    facts: AnyArray
    act: Symbols
    pointer: AnyArray | None  # (M, 2), in cells
    looked_ms: AnyArray | None = None  # (M, V): when each vehicle was last looked at

    @classmethod
    def of(
        cls,
        moments: Sequence[Moment],
        pointer: "PointerPath | None" = None,
        looks: "Looks | None" = None,
    ) -> "Stretch":
        times_ms, facts, _, acts, *_ = zip(*moments, strict=True)
        places, rows = pointer.before(times_ms) if pointer else None, np.array(facts)
        looked_ms = looks.before(times_ms, Facts.of(rows).vehicles.shape[1]) if looks else None
        return cls(np.array(times_ms), rows, np.array(acts), places, looked_ms)


class Facts(NamedTuple):
    """Views of several moments' facts. M moments, V vehicles."""

    overall: AnyArray  # (M, columns)
    habits: AnyArray  # (M, *HABITS_SHAPE)
    vehicles: AnyArray  # (M, V, columns)

    @classmethod
    def of(cls, rows: AnyArray) -> "Facts":
        first = len(OVERALL.blank)
        second = first + HABITS_SHAPE[0] * HABITS_SHAPE[1]
        habits = rows[:, first:second].reshape(-1, *HABITS_SHAPE)
        vehicles = rows[:, second:].reshape(len(rows), -1, len(VEHICLE.blank))
        return cls(rows[:, :first], habits, vehicles)


def vehicle_features(
    rows: AnyArray, now_ms: AnyArray, pointer: AnyArray | None, looked_ms: AnyArray | None = None
) -> AnyArray:
    """Compute (M, V, features) from (M, V, columns), and the rest as in a `Stretch`."""
    if looked_ms is not None:
        rows = rows.copy()
        rows[..., _LOOKED_AT] = looked_ms
    features = VEHICLE.features_at(rows, now_ms[:, None, None])
    if pointer is not None:
        cells = np.hypot(rows[..., _X] - pointer[:, :1], rows[..., _Y] - pointer[:, 1:])
        features[..., _POINTER] = np.exp(np.maximum(-cells[..., None] / _POINTER_CELLS, -30))
    return features


class PointerPath:
    """Where the pointer was, in cells of the map. It may lie beyond the map's edge."""

    def __init__(self) -> None:
        self._times_ms: list[int] = [-1]
        self._places: list[tuple[float, float]] = [NOWHERE]

    def __bool__(self) -> bool:
        return len(self._places) > 1

    def add(self, time_ms: int, x: float, y: float) -> None:
        self._times_ms.append(max(time_ms, self._times_ms[-1]))
        self._places.append((x, y))

    def before(self, times_ms: Sequence[int]) -> AnyArray:
        """Give its last place before each of these times, shape (M, 2)."""
        return np.array([self._places[bisect_left(self._times_ms, at) - 1] for at in times_ms])


class Looks:
    """When fixations on each vehicle became known. Vehicles are numbered from 1, row by row."""

    def __init__(self) -> None:
        self._times_ms: dict[int, list[float]] = {}

    def __bool__(self) -> bool:
        return bool(self._times_ms)

    def add(self, time_ms: int, vehicles: Sequence[int]) -> None:
        for number in vehicles:
            self._times_ms.setdefault(number, [-inf]).append(time_ms)

    def before(self, times_ms: Sequence[int], fleet: int) -> AnyArray:
        """Give the last of them before each of these times, shape (M, V)."""
        lists = [self._times_ms.get(number, [-inf]) for number in range(1, fleet + 1)]
        return np.array([[own[bisect_left(own, at) - 1] for own in lists] for at in times_ms])


def last_of_each_second(times_ms: Symbols, end_ms: int) -> Symbols:
    """Give the index of the last of these times up to and including each whole second."""
    return np.searchsorted(times_ms, np.arange(0, end_ms + 1, 1000), side="right") - 1
