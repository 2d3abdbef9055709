"""Fits the outlook's five networks to a set of examples."""

from collections.abc import Callable, Iterator, Mapping
from itertools import cycle
from math import log

import numpy as np
from scipy.special import softmax

from hmm.inference.outlook import (
    OUTPUTS,
    Network,
    choice_logits,
)
from hmm.learn import outlook_tasks as tasks
from hmm.learn.examples import Examples, PackedTrial
from hmm.learn.networks import Adam, Batch, Recipe, fit_network
from hmm.model import AnyArray
from hmm.moments import HABITS_SHAPE

RECIPES = {
    "choice": Recipe(48, 1000, decay=1.7, dropout=0.1, sparsity=0, centred=False),
    "wait": Recipe(12, 800, decay=1.8, dropout=0.1, sparsity=0.002),
    "fix": Recipe(8, 600, decay=1.8, dropout=0.15, sparsity=0.0015),
    "gap": Recipe(12, 1000, decay=0.6, dropout=0.05, sparsity=0.001),
    "purpose": Recipe(4, 400, decay=2, dropout=0.1, sparsity=0.001),
}
# Each network's examples and loss, and the outputs that it starts from.
_TASKS: dict[
    str, tuple[Callable[[PackedTrial], tasks.Table], Callable[..., AnyArray], list[float]]
] = {
    "wait": (tasks.waits, tasks.wait_slopes, [log(20), -0.5]),
    "fix": (tasks.threats, tasks.fix_slopes, [-1]),
    "gap": (tasks.gaps, tasks.gap_slopes, [0, 0, 0, -0.5, 1, 2.5, -1, -1, -1]),
    "purpose": (tasks.selections, tasks.purpose_slopes, [0, 0, 0, 0]),
}
_RECIPE_ACTIONS = 4000  # the recipes suit this much data; more takes longer, and less restraint
_CHOICE_BATCH, _BATCH = 128, 256


class NetworkLearner:
    def __init__(
        self, examples: Examples, seed: int, recipes: Mapping[str, Recipe] = RECIPES
    ) -> None:
        self._examples, self._seed, self._recipes = examples, seed, recipes
        self._random = np.random.default_rng(seed)
        actions = sum(len(trial.steps) for trial in examples.trials)
        self._plenty = max(0.25, (actions / _RECIPE_ACTIONS) ** 0.5)

    def _recipe(self, name: str, strength: float) -> Recipe:
        """Scale a recipe. Each fit draws the same batches, so that strengths compare fairly."""
        self._random = np.random.default_rng(self._seed)
        recipe, restraint = self._recipes[name], strength / self._plenty
        return recipe._replace(
            steps=round(recipe.steps * self._plenty),
            decay=recipe.decay * restraint,
            sparsity=recipe.sparsity * restraint,
        )

    def _draws(
        self, table_of: Callable[[PackedTrial], tasks.Table], size: int, fleet: int | None = None
    ) -> tuple[float, Iterator[tasks.Table]]:
        """Give the total weight of the trials' examples, and endless batches drawn by weight."""
        tables = [
            (moments + first, *rest)
            for trial, first in zip(
                self._examples.trials, self._examples.first_moments, strict=True
            )
            if fleet in (None, trial.fleet)
            for moments, *rest in [table_of(trial)]
        ]
        moments, weights, *rest = map(np.concatenate, zip(*tables, strict=True))
        ends = np.cumsum(weights)

        def batches() -> Iterator[tasks.Table]:
            while True:
                drawn = np.searchsorted(ends, self._random.random(size) * ends[-1])
                yield tuple(column[drawn] for column in (moments, *rest))

        return float(weights.sum()), batches()

    def of_one_vehicle(self, name: str, strength: float = 1) -> Network:
        """Fit a network whose examples are of one vehicle each. With none, it gives its start."""
        table_of, slopes_of, start = _TASKS[name]
        examples, (weight, batches) = self._examples, self._draws(table_of, _BATCH)

        def draw() -> Batch:
            moments, rows, *answers = next(batches)
            return Batch(
                examples.vehicles(moments, rows[:, None]),
                examples.shared[moments],
                lambda outputs: slopes_of(outputs[:, 0], *answers).astype(np.float32),
            )

        if not weight:
            return Network.constant(start)
        return fit_network(draw, np.array(start), self._recipe(name, strength), self._random)

    def choice(self, strength: float = 1) -> tuple[Network, AnyArray]:
        """Fit the choice of vehicle and gesture. A batch holds fleets of one size."""
        examples, recipe = self._examples, self._recipe("choice", strength)
        fleets = sorted({trial.fleet for trial in examples.trials})
        draws = {fleet: self._draws(tasks.choices, _CHOICE_BATCH, fleet) for fleet in fleets}
        weights = np.array([weight for weight, _ in draws.values()])
        # A habit's weight has a part for each gesture, and a part that they all share.
        habits = Adam(np.zeros(HABITS_SHAPE, dtype=np.float32), recipe.decay, recipe.steps)
        common = Adam(np.zeros((HABITS_SHAPE[0], 1), dtype=np.float32), 0.0, recipe.steps)
        if not weights.any():
            return Network.constant([0] * OUTPUTS["choice"]), np.zeros(HABITS_SHAPE)
        # Each size takes its turns evenly, as often as its share of the examples.
        shares = np.cumsum(weights) / weights.sum()
        turns = cycle(np.searchsorted(shares, np.arange(1, 1000) * 0.618034 % 1).tolist())

        def draw() -> Batch:
            fleet = fleets[next(turns)]
            moments, row, gesture, gesture_share = next(draws[fleet][1])
            counts, every = examples.habits(moments), np.arange(len(moments))
            is_current = np.arange(fleet) == examples.current[moments, None]

            def slopes_of(outputs: AnyArray) -> AnyArray:
                sums = np.einsum("bho,ho->bo", counts, habits.weights + common.weights)
                excess = softmax(choice_logits(outputs, sums, is_current), axis=(1, 2))
                own = excess[every, row]
                own /= own.sum(axis=1, keepdims=True) + 1e-20
                excess[every, row] -= (1 - gesture_share[:, None]) * own
                excess[every, row, gesture] -= gesture_share
                on_current = excess * is_current[..., None]
                any_gesture = excess.sum(axis=2, keepdims=True)
                by_sum = np.concatenate((excess - on_current, on_current), axis=2).sum(axis=1)
                by_habit = np.einsum("bho,bo->ho", counts, by_sum)
                habits.step(by_habit / len(every))
                common.step(by_habit.sum(axis=1, keepdims=True) / len(every))
                return np.concatenate((excess, on_current, any_gesture), axis=2)

            vehicles = examples.vehicles(moments, np.arange(fleet))
            return Batch(vehicles, examples.shared[moments], slopes_of)

        network = fit_network(draw, np.zeros(OUTPUTS["choice"]), recipe, self._random)
        return network, (habits.average + common.average).astype(np.float64)
