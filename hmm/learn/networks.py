"""Fits one of the outlook's networks, by Adam with weight decay and averaged weights."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hmm.inference.outlook import Network
from hmm.model import AnyArray
from hmm.moments import LOOKED

_RATE, _WARM_UP_STEPS = 0.005, 20
_LEAST_SCALE = 0.4  # a rare feature is not blown up to unit variance
_FIRST_BATCHES = 16  # give the features' means and scales
_ALWAYS = 0  # the shared feature that carries the intercepts


class Batch(NamedTuple):
    """B examples, each of V vehicles."""

    vehicles: AnyArray  # (B, V, features)
    shared: AnyArray  # (B, features)
    slopes: Callable[[AnyArray], AnyArray]  # the loss's, by the (B, V, O) outputs


class Recipe(NamedTuple):
    hidden: int
    steps: int
    decay: float  # of the weights, relative to the learning rate
    dropout: float  # of shared features
    sparsity: float  # the weight of the penalty on the first layer's absolute values
    centred: bool = True  # whether the vehicles' features are standardised too


class Adam:
    """Moves arrays in place, and averages them over the second half of the steps."""

    def __init__(self, weights: AnyArray, decay: AnyArray | float, steps: int) -> None:
        self.weights, self.average = weights, weights.copy()
        self._decay, self._steps, self._taken = decay, steps, 0
        self._momentum, self._square = np.zeros_like(weights), np.zeros_like(weights)

    def step(self, slopes: AnyArray) -> None:
        self._taken += 1
        rate = _RATE * min(1, self._taken / _WARM_UP_STEPS)
        self._momentum += 0.1 * (slopes - self._momentum)
        self._square += 0.01 * (slopes * slopes - self._square)
        stride = rate * (1 - 0.99**self._taken) ** 0.5
        self.weights -= rate * self._decay * self.weights
        self.weights -= stride * self._momentum / (np.sqrt(self._square) + 1e-6)
        self.average += (self.weights - self.average) / max(1, self._taken - self._steps // 2)


def fit_network(
    draw: Callable[[], Batch], start: AnyArray, recipe: Recipe, random: np.random.Generator
) -> Network:
    """Fit a network whose outputs begin at `start`. A feature that is never met weighs nothing."""
    sample = [draw() for _ in range(_FIRST_BATCHES)]
    rows = np.concatenate([batch.vehicles.reshape(-1, batch.vehicles.shape[2]) for batch in sample])
    shared = np.concatenate([batch.shared for batch in sample])
    mean_v, scale_v = rows.mean(axis=0), np.maximum(rows.std(axis=0), _LEAST_SCALE)
    if not recipe.centred:
        mean_v, scale_v = 0 * mean_v, np.ones_like(scale_v)
    mean_s, scale_s = shared.mean(axis=0), np.maximum(shared.std(axis=0), _LEAST_SCALE)
    mean_s[_ALWAYS], scale_s[_ALWAYS] = 0, 1

    hidden, width, cut = recipe.hidden, recipe.hidden + len(start), len(mean_v)
    first = np.zeros((cut + len(mean_s), width), dtype=np.float32)
    is_varied = np.concatenate((rows.std(axis=0), shared.std(axis=0)))[:, None] > 1e-6
    # Gaze's features start at zero, so that having them changes no fit to traces without gaze.
    is_drawn = np.ones(len(first), dtype=bool)
    is_drawn[:cut][LOOKED] = False
    first[is_drawn, :hidden] = (
        random.normal(0, 0.05, (is_drawn.sum(), hidden)) * is_varied[is_drawn]
    )
    first[cut + _ALWAYS, hidden:] = start
    output = random.normal(0, 0.05, (hidden, len(start))).astype(np.float32)
    is_penalised = np.ones((len(first), 1), dtype=np.float32)
    is_penalised[cut + _ALWAYS] = 0
    by_first = Adam(first, recipe.decay * is_penalised, recipe.steps)
    by_output = Adam(output, recipe.decay, recipe.steps)
    floors = np.array([0] * hidden + [-np.inf] * len(start), dtype=np.float32)
    kept = random.random((4096, len(mean_s))) > recipe.dropout
    masks = (kept / (1 - recipe.dropout) / scale_s).astype(np.float32)
    masks[:, _ALWAYS] = 1

    for _ in range(recipe.steps):
        batch = draw()
        size, fleet, _ = batch.vehicles.shape
        own = batch.vehicles.reshape(size * fleet, -1)
        own = (own - mean_v) / scale_v if recipe.centred else own
        offset = random.integers(len(masks) - size)
        common = (batch.shared - mean_s) * masks[offset : offset + size]
        units = (own @ first[:cut]).reshape(size, fleet, width) + (common @ first[cut:])[:, None]
        units = np.maximum(units, floors, out=units).reshape(-1, width)
        outputs = units[:, :hidden] @ output + units[:, hidden:]
        slopes = batch.slopes(outputs.reshape(size, fleet, -1)).reshape(outputs.shape) / size
        by_unit = np.hstack(((slopes @ output.T) * (units[:, :hidden] > 0), slopes))
        by_example = by_unit.reshape(size, fleet, width).sum(axis=1)
        gradient = np.vstack((own.T @ by_unit, common.T @ by_example))
        if recipe.sparsity:
            gradient += recipe.sparsity * is_penalised * np.sign(first)
        by_first.step(gradient)
        by_output.step(units[:, :hidden].T @ slopes)

    # The standardising goes into the weights.
    weights = by_first.average.astype(np.float64) / np.concatenate((scale_v, scale_s))[:, None]
    weights[cut + _ALWAYS] -= np.concatenate((mean_v, mean_s)) @ weights
    return Network(weights[:cut], weights[cut:], by_output.average.astype(np.float64))
