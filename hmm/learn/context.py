"""Fits the context model: its states are the paper's four, each tied to its own operations.

A selection can belong to any state, so what stays hidden is its purpose. Left free, the states
forecast no better and drift away from their names, so rule-made labels have a share in the fit.
"""

from collections.abc import Hashable, Sequence
from dataclasses import astuple
from math import log, prod
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from hmm import trace as tr
from hmm.alphabet import SYMBOLS
from hmm.inference.context import OTHER, PULL, TIMING, ContextModel
from hmm.inference.tracking import follow
from hmm.labels import STATES, rule_labels
from hmm.learn.context_objective import Objective
from hmm.learn.evaluation import folds_by_group
from hmm.model import Array
from hmm.trace import GESTURES, NEEDS, Trace

MAX_STATES = len(STATES)
STRENGTHS = (2.0, 1.0, 0.5)  # multiples of the priors' precisions, tried in this order
_G = len(GESTURES)
# With fewer states, the last one takes on the work of those that are missing.
_ORDER = ("visual task", "normal navigation", "threat navigation", "monitoring")
_STATE_OF = {tr.ENGAGE: 0, tr.SET_GOAL: 1, tr.MOVE_WAYPOINT: 2, tr.ADD_WAYPOINT: 2}
_OUT_OF_CHARACTER = -12.0  # the logit of an operation in another state than its own
_LABEL_DOUBT = 1e-3
_LABELLED_SHARE = 0.2  # of the objective; more would begin to cost forecasts
_TRIAL_ITERATIONS, _FINAL_ITERATIONS = 20, 150
_INNER_FOLDS = 4


class Fitted(NamedTuple):
    model: ContextModel
    names: tuple[str, ...]
    strength: float


class Weights:
    """Maps the optimiser's vector to a model, and gives each entry its Gaussian prior.

    Some weights are a sum of a part of their own and a part shared with their neighbours, so that
    a rare gesture borrows from the common ones.
    """

    def __init__(self, objective: Objective, states: int) -> None:
        vehicle, overall = objective.vehicles.shape[1], objective.overall.shape[1]
        habit = objective.habits.shape[2]
        by_column = np.full((overall, PULL.start + states), 4.0)
        by_column[:, TIMING], by_column[:, PULL] = (15, 15, 40, 40), 40
        by_column[(objective.overall == 1).all(axis=0)] = 0.3  # intercepts
        self._blocks = [
            np.full((vehicle, _G), 4.0),
            by_column,
            np.full((2 * _G, habit), 8.0),
            np.full((states, 2 * len(NEEDS), _G), 5.0),
            np.full((_G, 4, states), 5.0),
            np.full((states + 1, states), 2.0),
            # The shared parts.
            np.full((vehicle, 1), 4.0),
            np.full((overall, 1), 4.0),
            np.full((1, habit), 0.3),
            np.full((states, 1, _G), 0.1),
            np.full((states, 2 * len(NEEDS), 1), 1.0),
        ]
        self.precision = np.concatenate([block.ravel() for block in self._blocks])
        self._cuts = np.cumsum([prod(block.shape) for block in self._blocks])[:-1]
        self._character = np.zeros((states, 1, _G))
        for gesture, state in _STATE_OF.items():
            self._character[np.arange(states) != min(state, states - 1), 0, gesture] = (
                _OUT_OF_CHARACTER
            )

    def model(self, vector: Array) -> ContextModel:
        pieces = zip(np.split(vector.copy(), self._cuts), self._blocks, strict=True)
        vehicles, overall, habits, state_logits, timing, transition, *shared = (
            piece.reshape(block.shape) for piece, block in pieces
        )
        overall[:, OTHER] += shared[1]
        state_logits += shared[3] + shared[4] + self._character
        return ContextModel(
            vehicles + shared[0], overall, habits + shared[2], state_logits, timing, transition
        )

    def gradient(self, slopes: ContextModel) -> Array:
        shared = (
            slopes.vehicles.sum(axis=1),
            slopes.overall[:, OTHER].sum(axis=1),
            slopes.habits.sum(axis=0),
            slopes.state_logits.sum(axis=1),
            slopes.state_logits.sum(axis=2),
        )
        return np.concatenate([part.ravel() for part in (*astuple(slopes), *shared)])


def fit(traces: Sequence[Trace], people: Sequence[Hashable], states: int, seed: int = 0) -> Fitted:
    """Fit the model, with the priors' strength that best forecasts a quarter of these people."""
    everyone, strength = Objective(traces), 1.0
    weights = Weights(everyone, states)
    if len(set(people)) >= _INNER_FOLDS:
        strength = _choose_strength(traces, folds_by_group(people, _INNER_FOLDS, seed), states)
    labels = _label_weights(traces, states) if states > 1 else None
    start = np.zeros(len(weights.precision))
    vector = _climb(everyone, weights, start, strength, _FINAL_ITERATIONS, labels)
    names = (
        *_ORDER[: states - 1],
        {1: "any work", 2: "navigation"}.get(states, _ORDER[states - 1]),
    )
    return Fitted(weights.model(vector), names, strength)


def _choose_strength(traces: Sequence[Trace], fold_of: Sequence[int], states: int) -> float:
    seen = Objective([trace for trace, at in zip(traces, fold_of, strict=True) if at])
    unseen = [trace for trace, at in zip(traces, fold_of, strict=True) if not at]
    weights = Weights(seen, states)
    vector = np.zeros(len(weights.precision))
    scores: dict[float, float] = {}
    for strength in STRENGTHS:
        iterations = _TRIAL_ITERATIONS * (1 if scores else 2)  # the first starts from nothing
        vector = _climb(seen, weights, vector, strength, iterations)
        model = weights.model(vector)
        scores[strength] = sum(
            log(forecast.symbols[step.symbol])
            for trace in unseen
            for step, (forecast, _) in zip(trace, follow(model, trace), strict=True)
        )
        if scores[strength] < max(scores.values()):
            break
    return max(scores, key=scores.__getitem__)


def _climb(
    objective: Objective,
    weights: Weights,
    start: Array,
    strength: float,
    iterations: int,
    labels: Array | None = None,
) -> Array:
    precision = strength * weights.precision
    unit = 1 / np.sqrt(precision + 3)  # evens out the curvature, which L-BFGS is slow to learn

    def loss(scaled: Array) -> tuple[float, Array]:
        vector = scaled * unit
        value, slopes = objective(weights.model(vector), labels, _LABELLED_SHARE)
        gradient = (precision * vector - weights.gradient(slopes)) * unit
        return (precision @ vector**2 / 2 - value) / objective.steps, gradient / objective.steps

    options = {"maxiter": iterations, "gtol": 0}
    return np.asarray(
        minimize(loss, start / unit, jac=True, method="L-BFGS-B", options=options).x * unit
    )


def _label_weights(traces: Sequence[Trace], states: int) -> Array:
    """(steps, N): 1 for the state of each action's rule-made label, else next to 0."""
    sure = np.eye(states) + _LABEL_DOUBT
    actions = ([(s.time_ms, SYMBOLS[s.symbol], s.vehicle, s.assisted) for s in t] for t in traces)
    labels = [label for own in actions for label in rule_labels(own)]
    return np.array(
        [sure[min(_ORDER.index(name), states - 1)] if name else np.ones(states) for name in labels]
    )
