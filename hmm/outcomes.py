"""What came after each moment of a trial: what an outlook is fitted to and scored on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmm.model import Array, Symbols

SHORTEST_WAIT_S, LONGEST_WAIT_S = 0.5, 120  # waits beyond these are not told apart


class Actions(NamedTuple):
    """A trial's actions on vehicles."""

    time_ms: Symbols
    row: Symbols
    gesture: Symbols


class Cases(NamedTuple):
    """One row for each whole second of each wait, or of each threat."""

    second: Symbols
    row: Symbols  # of the vehicle
    age: Symbols  # whole seconds since its first
    until_s: Array  # from that second until it ended
    served: NDArray[np.bool_]  # the operator ended it

    @classmethod
    def of(cls, rows: list[tuple[int, int, int, float, bool]]) -> "Cases":
        second, row, age, until_s, served = np.array(rows, dtype=np.float64).reshape(-1, 5).T
        return cls(second.astype(int), row.astype(int), age.astype(int), until_s, served > 0)


class Outcomes(NamedTuple):
    end_ms: int
    actions: Actions
    waits: Cases
    threats: Cases
    editing: Symbols  # the whole seconds within edits that were completed

    def next_rows(self, seconds: Symbols) -> Symbols:
        """Give the row of the vehicle that is acted on next after each second, or else -1."""
        following = np.searchsorted(self.actions.time_ms, 1000 * seconds, side="right")
        return np.append(self.actions.row, -1)[following]
