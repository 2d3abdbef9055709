"""What every kind of model says about the next action, and the interface that it does so by."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from hmm.alphabet import FAMILIES, MODES, SYMBOLS
from hmm.inference.gaps import GapDistribution
from hmm.model import Array, Symbols
from hmm.trace import LOOK, OPEN_MENU, Situation, Step

_IS_KIND = np.eye(len(FAMILIES))
_LEAD_UP_S = 3.0  # before an action, the operator is taken to be at work on it


class Forecast(NamedTuple):
    """A forecast of the next action."""

    states: Array  # (N,)
    symbols: Array  # (M,)
    wait: GapDistribution | None = None  # its components run over the states, once or several times
    choices: Array | None = None  # (V, gestures), from a model that tells vehicles apart
    watching: int | None = None  # the state that does no operations, if there is one

    def by_vehicle(self, kinds: Symbols) -> Array:
        """Split it by vehicle and gesture, shape (V, 6). A plain model splits a kind evenly."""
        if self.choices is not None:
            return self.choices
        by_kind = self.symbols[1:].reshape(len(FAMILIES), len(MODES))
        return np.asarray(by_kind[kinds] / np.bincount(kinds)[kinds, None])

    def states_after(self, silent_s: float) -> Array:
        """P(state | this much silence), which favours the states in which actions are slow to come.

        Where a state stands for watching, the operator is in it until an action is near.
        """
        if self.wait is None:
            return self.states
        left = self.wait.outlasting(silent_s)
        later = 0 if self.watching is None else self.wait.outlasting(silent_s + _LEAD_UP_S)
        joint: Array = (left - later).reshape(-1, len(self.states)).sum(axis=0)
        joint[self.watching or 0] += np.sum(later)
        return joint / float(joint.sum())


def as_symbols(choices: Array, kinds: Symbols, tab_share: Any, all_tab_share: Any) -> Array:
    """Turn (..., V, gestures) choices into the grammar's symbols, where a look may be by a tab."""
    by_kind = _IS_KIND.take(kinds, axis=1) @ choices
    by_kind[..., OPEN_MENU] += by_kind[..., LOOK] * (1 - tab_share)
    by_kind[..., LOOK] *= tab_share
    symbols = np.empty((*choices.shape[:-2], len(SYMBOLS)))
    symbols[..., :1], symbols[..., 1:] = all_tab_share, by_kind.reshape(*choices.shape[:-2], -1)
    return symbols


class Tracker(Protocol):
    """Any model's filter. It takes one action at a time, and its first two calls alternate."""

    def forecast(self, situation: Situation) -> Forecast: ...

    def observe(self, step: Step) -> Array:
        """P(state | all so far), shape (N,)."""

    def states_if_engaging(self, row: int, symbol: int) -> Array:
        """P(state | the next action engages this vehicle), which is not taken in as observed."""
