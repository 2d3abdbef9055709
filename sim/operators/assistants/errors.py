"""When an unreliable assistant errs: at an exact rate, by chance, or where it is told to."""

from collections.abc import Sequence
from random import Random
from typing import Literal

Dealing = Literal["even", "random"]


class ErrorDealer:
    """Deals one kind of error over an assistant's pieces of advice.

    Dealt evenly, each run of 1 / rate pieces holds one error, at a drawn place. So the count is
    never more than one from the rate's, and yet nobody can tell when the next will come.
    """

    def __init__(self, rate: float, at_s: Sequence[float], random: Random) -> None:
        self.rate, self._random = rate, random
        self._placed_ms = sorted(round(1000 * seconds) for seconds in at_s)
        self._dealt, self._place = 0, random.random()

    def is_placed(self, now_ms: int) -> bool:
        return bool(self._placed_ms) and self._placed_ms[0] <= now_ms

    def is_due(self, pieces_before: int) -> bool:
        """Whether an even deal owes an error. One that cannot be made now stays owed."""
        return self._dealt + self._place < self.rate * (pieces_before + 1)

    def deal(self, now_ms: int) -> None:
        if self.is_placed(now_ms):
            del self._placed_ms[0]
        else:
            self._dealt, self._place = self._dealt + 1, self._random.random()
