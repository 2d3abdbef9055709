"""The forward filter. The live panel and batch scoring share one step, `condition`."""

from typing import NamedTuple

import numpy as np

from hmm.model import Array, Hmm, Symbols


class Filtered(NamedTuple):
    predicted: Array  # (T, N): P(state at t | actions before t)
    filtered: Array  # (T, N): P(state at t | actions up to t)
    evidence: Array  # (T,): P(action t | actions before t)

    @property
    def log_likelihood(self) -> float:
        return float(np.log(self.evidence).sum())


def condition(predicted: Array, likelihood: Array) -> tuple[Array, float]:
    """Return P(state | actions so far), shape (N,), and P(this action | those before)."""
    joint = predicted * likelihood
    evidence = joint.sum()  # positive, because no emission is zero
    return joint / evidence, float(evidence)


class OnlineFilter:
    """A plain HMM's filter. It takes one action at a time, so it cannot use the future."""

    def __init__(self, model: Hmm) -> None:
        self._model = model
        self.filtered = model.initial
        self.predicted = model.initial

    def observe(self, symbol: int) -> float:
        """Take in an action and return the probability that was forecast for it."""
        self.filtered, evidence = condition(self.predicted, self._model.emission[:, symbol])
        self.predicted = self.filtered @ self._model.transition
        return evidence

    def forecast(self) -> Array:
        """P(next action), shape (M,)."""
        return self.predicted @ self._model.emission


def forward(model: Hmm, symbols: Symbols) -> Filtered:
    shape = (len(symbols), model.states)
    result = Filtered(np.empty(shape), np.empty(shape), np.empty(len(symbols)))
    online = OnlineFilter(model)
    for step, symbol in enumerate(symbols):
        result.predicted[step] = online.predicted
        result.evidence[step] = online.observe(symbol)
        result.filtered[step] = online.filtered
    return result


def forecasts(model: Hmm, symbols: Symbols) -> Array:
    """P(action t | actions before t) for every symbol, shape (T, M)."""
    return forward(model, symbols).predicted @ model.emission
