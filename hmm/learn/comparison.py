"""The paper's three learners and two baselines, scored on the same held-out actions."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from math import log
from typing import NamedTuple

import numpy as np

from hmm.inference.filter import forecasts
from hmm.learn import baselines, supervised
from hmm.learn.baum_welch import Options, baum_welch, counts_of
from hmm.learn.evaluation import score
from hmm.learn.selection import Selection, select
from hmm.model import Array, Hmm, Symbols

_RESAMPLES = 2000


class Task(NamedTuple):
    alphabet: int
    states: int  # of the labels
    sizes: Sequence[int]
    restarts: int
    seed: int


@dataclass
class Tally:
    """One learner's held-out results."""

    by_person: dict[Hashable, Array] = field(default_factory=dict)  # actions, bits, right guesses
    curves: list[tuple[int, list[float]]] = field(
        default_factory=list
    )  # per split: actions; bits by iteration

    def curve(self) -> Array:
        """Bits per action after each iteration. A split that has converged keeps its last value."""
        longest = max(len(bits) for _, bits in self.curves)
        padded = [np.pad(bits, (0, longest - len(bits)), mode="edge") for _, bits in self.curves]
        return np.asarray(np.sum(padded, axis=0) / sum(actions for actions, _ in self.curves))

    def totals(self) -> Array:
        return np.array(list(self.by_person.values()))


def learn_all(
    trials: Sequence[Symbols],
    labels: Sequence[Symbols],
    task: Task,
    on_progress: Callable[[int], None],
) -> tuple[dict[str, list[Hmm]], Selection]:
    """Each learner's model after each of its iterations."""
    sizes = sorted({*task.sizes, task.states})
    every_size = select(trials, task.alphabet, sizes, task.restarts, task.seed, on_progress)
    selection = Selection({size: every_size.candidates[size] for size in task.sizes})
    same_size = every_size.candidates[task.states].fit
    path = [same_size.start]
    for _ in same_size.history[1:]:
        path.append(baum_welch(trials, path[-1:], Options(max_iterations=1))[0].model)
    return {
        "frequencies": [baselines.frequencies(trials, task.alphabet)],
        "previous action": [baselines.previous_action(trials, task.alphabet)],
        "supervised": [supervised.classic(trials, labels, task.states, task.alphabet)],
        "smooth": supervised.smooth(trials, labels, task.states, task.alphabet),
        "baum-welch": path,
        "baum-welch, size by BIC": [selection.model],
    }, selection


def held_out(
    trials: Sequence[Symbols],
    labels: Sequence[Symbols],
    people: Sequence[Hashable],
    splits: Sequence[set[Hashable]],
    task: Task,
    on_progress: Callable[[int], None],
) -> dict[str, Tally]:
    """Each split is the set of people held out. All their actions count, labelled or not."""
    tallies: dict[str, Tally] = {}
    for tested in splits:
        seen = [index for index, person in enumerate(people) if person not in tested]
        unseen = [index for index, person in enumerate(people) if person in tested]
        paths, _ = learn_all(
            [trials[i] for i in seen], [labels[i] for i in seen], task, on_progress
        )
        test = [trials[index] for index in unseen]
        for name, path in paths.items():
            tally = tallies.setdefault(name, Tally())
            bits = [-counts_of(test, m.initial, m.transition, m.emission)[0] / log(2) for m in path]
            tally.curves.append((sum(map(len, test)), bits))
            for index in unseen:
                actions, per_action, right = score(
                    [forecasts(path[-1], trials[index])], [trials[index]]
                )
                sums = np.array([1, per_action, right]) * actions
                tally.by_person[people[index]] = tally.by_person.get(people[index], 0) + sums
    return tallies


def with_interval(sums: Array, actions: Array, seed: int = 0) -> tuple[float, float, float]:
    """A figure per action, with its 95 % interval from resampling people."""
    drawn = np.random.default_rng(seed).integers(len(sums), size=(_RESAMPLES, len(sums)))
    low, high = np.percentile(sums[drawn].sum(axis=1) / actions[drawn].sum(axis=1), [2.5, 97.5])
    return float(sums.sum() / actions.sum()), float(low), float(high)
