"""A trial as the models see it: steps, each with the situation that it left behind."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmm.model import Array, Symbols

# Finer than the grammar's modes in one way and coarser in another: a right click opens a vehicle's
# menu, while a left click and a tab both only show the vehicle.
GESTURES = ("look", "open menu", "move waypoint", "add or delete waypoint", "set goal", "engage")
LOOK, OPEN_MENU, MOVE_WAYPOINT, ADD_WAYPOINT, SET_GOAL, ENGAGE = range(len(GESTURES))
NEEDS = ("nothing", "engaging", "a detour", "a goal")
NO_VEHICLE = -1
LEAST_GAP_S = 0.05  # synthetic operators and accepted advice take several actions in one instant


class Situation(NamedTuple):
    """What the operator could know when an action was done. V vehicles, in the fleet's order."""

    current: int  # the row of the vehicle last acted on
    last_gesture: int
    kinds: Symbols  # (V,)
    groups: Symbols  # (V,): an index into NEEDS, plus len(NEEDS) for the current vehicle
    vehicles: Array  # (V, facts)
    overall: Array  # (facts,)
    habits: Array  # (2 × gestures, facts): each gesture on another vehicle, then on the current one
    tab_share: float  # of this person's looks
    all_tab_share: float  # of this person's actions


class Step(NamedTuple):
    time_ms: int
    symbol: int
    vehicle: int | None
    row: int  # of that vehicle
    gesture: int
    gap_s: float | None  # since the last action. Java logs lack the start, so the first has none.
    assisted: bool
    before: Situation
    after: Situation

    @property
    def paced_s(self) -> float | None:
        """The gap, if it says anything of a person's pace. One within an instant does not."""
        return self.gap_s if self.gap_s and self.gap_s > LEAST_GAP_S else None

    @property
    def turns(self) -> bool:
        """Whether it turns to another vehicle: a decision, where the rest is mostly menus."""
        return self.row not in (self.before.current, NO_VEHICLE)


Trace = Sequence[Step]


def symbols_of(trace: Trace) -> Symbols:
    return np.array([step.symbol for step in trace], dtype=np.int64)
