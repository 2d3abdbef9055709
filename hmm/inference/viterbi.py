"""The single likeliest sequence of states."""

import numpy as np

from hmm.model import Hmm, Symbols


def viterbi(model: Hmm, symbols: Symbols) -> tuple[Symbols, float]:
    """Return the path, shape (T,), and the log of its joint probability with the actions."""
    path = np.zeros(len(symbols), dtype=np.int64)
    if len(symbols) == 0:
        return path, 0.0
    with np.errstate(divide="ignore"):
        best, transition = np.log(model.initial), np.log(model.transition)
    emission = np.log(model.emission)
    came_from = np.zeros((len(symbols), model.states), dtype=np.int64)
    best = best + emission[:, symbols[0]]
    for step in range(1, len(symbols)):
        scores = best[:, None] + transition
        came_from[step] = scores.argmax(axis=0)
        best = scores.max(axis=0) + emission[:, symbols[step]]
    path[-1] = best.argmax()
    for step in range(len(symbols) - 1, 0, -1):
        path[step - 1] = came_from[step, path[step]]
    return path, float(best.max())
