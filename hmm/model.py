"""A hidden Markov model with N states over M symbols."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
AnyArray = NDArray[Any]  # where single precision halves the time, or the type varies
Symbols = NDArray[np.int64]  # one trial's actions, as indices into the alphabet

# Stands in for a zero emission, so that no action is impossible and no posterior is NaN.
EMISSION_FLOOR = 1e-12


@dataclass(frozen=True, eq=False)
class Hmm:
    initial: Array  # (N,)
    transition: Array  # (N, N), from row to column
    emission: Array  # (N, M)

    def __post_init__(self) -> None:
        object.__setattr__(self, "emission", np.maximum(self.emission, EMISSION_FLOOR))

    @property
    def states(self) -> int:
        return len(self.initial)

    @property
    def free_parameters(self) -> int:
        states, symbols = self.emission.shape
        return int((states - 1) + states * (states - 1) + states * (symbols - 1))

    def occupancy(self, steps: int = 70) -> Array:
        """The expected share of each state over a trial of typical length."""
        belief, total = self.initial, np.zeros(self.states)
        for _ in range(steps):
            total, belief = total + belief, belief @ self.transition
        return total / steps

    def reordered(self, order: NDArray[np.intp]) -> "Hmm":
        return Hmm(self.initial[order], self.transition[np.ix_(order, order)], self.emission[order])
