"""The hidden part of the outlook model: a Markov-modulated point process, and its exact filter.

The operator's acts compete, each at a rate that the situation sets and the hidden state multiplies.
The state can change at any instant, but seldom does. So an act that does not come is evidence too.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hmm.model import Array, Symbols
from hmm.moments import ACTS, OVERALL

MAX_SLOW_STATES = 8
COULD = slice(OVERALL.at[f"could {ACTS[0]}"], OVERALL.at[f"could {ACTS[-1]}"] + 1)
_LOG_RATE_RANGE = -20.0, 3.0  # per second; keeps every weight in a file harmless
_TELLING = 0.2  # a log-multiplier that earns a word in a state's name
_WORDS = {
    "answer": ("slow searcher", "quick searcher"),
    "engage": ("falls behind", "keeps up"),
    "routes": ("leaves routes", "tends routes"),
}


@dataclass(frozen=True, eq=False)
class SlowStates:
    """N states, and A acts."""

    rates: Array  # (overall features, A): weights of the logarithm of each rate per second
    multipliers: Array  # (N, A)
    redraw_s: float  # the mean time until the state is drawn afresh, from all states alike

    @property
    def states(self) -> int:
        return len(self.multipliers)

    @cached_property
    def generator(self) -> Array:
        """The rates of change between states, per second. It is symmetric."""
        return np.asarray((1 / self.states - np.eye(self.states)) / self.redraw_s)

    @cached_property
    def log_multipliers(self) -> Array:
        return np.log(self.multipliers)

    def base_rates(self, features: Array, facts: Array) -> Array:
        """Give each act's rate before the state has its say, shape (M, A)."""
        low, high = _LOG_RATE_RANGE
        log_rates = np.minimum(np.maximum(features @ self.rates, low), high)
        return np.asarray(np.exp(log_rates) * facts[:, COULD])


class SlowFilter:
    """Follows P(state | everything so far). Rates hold from one moment until the next."""

    def __init__(self, model: SlowStates) -> None:
        self._model, self._identity = model, np.eye(model.states)
        self._by_act = np.vstack((model.multipliers.T, np.ones(model.states)))
        self._belief = np.full(model.states, 1 / model.states)
        self._time_s, self._totals = np.zeros(1), np.zeros((1, model.states))

    def follow(self, times_s: Array, acts: Symbols, base_rates: Array) -> Array:
        """Take in moments, each with the act that made it, if any. Return beliefs, shape (M, N)."""
        totals = np.concatenate((self._totals, base_rates.dot(self._by_act[:-1])))
        lengths_s = times_s - np.concatenate((self._time_s, times_s[:-1]))
        totals, self._totals, self._time_s = totals[:-1], totals[-1:], times_s[-1:]
        # Through a silence the belief follows exp((generator - total rates) × time).
        roots, axes = np.linalg.eigh(self._model.generator - totals[:, None] * self._identity)
        decays = np.exp((roots - roots[:, -1:]) * lengths_s[:, None])
        moves = (axes * decays[:, None]) @ axes.transpose(0, 2, 1) * self._by_act[acts, None]
        belief, beliefs = self._belief, np.empty(totals.shape)
        self.moves: Array = np.maximum(moves, 0)  # into each of these moments, with its evidence
        for index, move in enumerate(self.moves):
            joint = belief.dot(move)
            belief = beliefs[index] = joint / sum(joint.tolist())
        self._belief = belief
        return beliefs


def name_slow_states(multipliers: Array) -> tuple[str, ...]:
    """Name each state after what it makes clearly quicker or slower than usual."""
    names = []
    for row in np.log(multipliers):
        logs = dict(zip(ACTS, row.tolist(), strict=True))
        logs["routes"] = (logs["fix"] + logs["other change"]) / 2
        words = [pair[logs[act] > 0] for act, pair in _WORDS.items() if abs(logs[act]) > _TELLING]
        names.append(", ".join(words) or "average")
    return tuple(
        f"{name} ({names[: index + 1].count(name)})" if names.count(name) > 1 else name
        for index, name in enumerate(names)
    )
