"""State probabilities in hindsight."""

from collections.abc import Sequence

import numpy as np

from hmm.inference.filter import forward
from hmm.model import Array, Hmm, Symbols


def smooth(model: Hmm, symbols: Symbols) -> Array:
    """P(state at t | the whole trial), shape (T, N)."""
    return looking_back(forward(model, symbols).filtered, [model.transition] * len(symbols))


def looking_back(filtered: Array, moves: Sequence[Array]) -> Array:
    """Smooth beliefs, (T, N). `moves[t]` leads to t, up to a factor for each column."""
    smoothed = filtered.copy()
    for step in range(len(filtered) - 2, -1, -1):
        # P(state now | next state, all so far). Unlike backward messages it cannot overflow.
        joint = filtered[step][:, None] * moves[step + 1]
        reaching = joint.sum(axis=0)
        smoothed[step] = (
            np.divide(joint, reaching, out=joint, where=reaching > 0) @ smoothed[step + 1]
        )
    return smoothed
