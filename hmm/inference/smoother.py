"""State probabilities in hindsight."""

import numpy as np

from hmm.inference.filter import forward
from hmm.model import Array, Hmm, Symbols


def smooth(model: Hmm, symbols: Symbols) -> Array:
    """P(state at t | the whole trial), shape (T, N)."""
    predicted, smoothed, _ = forward(model, symbols)
    for step in range(len(symbols) - 2, -1, -1):
        # P(state now | next state, actions so far). Unlike backward messages it cannot overflow.
        joint = smoothed[step][:, None] * model.transition
        reachable = predicted[step + 1] > 0
        came_from = np.divide(joint, predicted[step + 1], out=joint, where=reachable)
        smoothed[step] = came_from @ smoothed[step + 1]
    return smoothed
