"""Whether groups of trials follow different HMMs: a held-out divergence, and a permutation test."""

from collections.abc import Iterator, Sequence
from math import log

import numpy as np
from scipy.optimize import linear_sum_assignment

from hmm.learn.baum_welch import counts_of
from hmm.model import Array, Hmm, Symbols

_ITERATIONS = 5
_PRIOR_ACTIONS = (
    20  # of the common model's, in each row; they keep a small group's from overfitting
)


def adapted(common: Hmm, trials: Sequence[Symbols]) -> Hmm:
    """Fit a group's model by Baum-Welch, starting from everyone's and drawn towards it."""
    priors = common.initial, common.transition, common.emission
    parts = priors
    for _ in range(_ITERATIONS if len(trials) else 0):
        _, *counts = counts_of(trials, *parts)
        totals = (own + _PRIOR_ACTIONS * prior for own, prior in zip(counts, priors, strict=True))
        initial, transition, emission = (own / own.sum(axis=-1, keepdims=True) for own in totals)
        parts = initial, transition, emission
    return Hmm(*parts)


def matched(model: Hmm, common: Hmm) -> Hmm:
    """Put its states in the order of the common states whose actions they are most like."""
    distances = np.abs(common.emission[:, None] - model.emission).sum(axis=2)
    return model.reordered(linear_sum_assignment(distances)[1])


class Divergence:
    """Each fold has a common model, which is fitted without its people and without any label."""

    def __init__(self, trials: Sequence[Symbols], folds: Symbols, common: Sequence[Hmm]) -> None:
        self._trials, self._folds, self._common = trials, folds, common

    def by_group(self, labels: Symbols) -> Array:
        """Give the bits per action that a group's model saves over the others', on its unseen."""
        groups = range(labels.max() + 1)
        bits, actions = np.zeros((len(groups), len(groups))), np.zeros(len(groups))
        for fold, common in enumerate(self._common):
            is_unseen = self._folds == fold
            models = [adapted(common, self._among(~is_unseen & (labels == own))) for own in groups]
            for group in groups:
                if unseen := self._among(is_unseen & (labels == group)):
                    actions[group] += sum(map(len, unseen))
                    bits[group] -= [
                        counts_of(unseen, own.initial, own.transition, own.emission)[0] / log(2)
                        for own in models
                    ]
        others = (bits.sum(axis=1) - bits.diagonal()) / (len(groups) - 1)
        return np.asarray((others - bits.diagonal()) / actions)

    def _among(self, which: np.ndarray) -> list[Symbols]:
        return [self._trials[at] for at in np.flatnonzero(which).tolist()]


def varies_within(labels: Symbols, people: Symbols) -> bool:
    return len(set(zip(people.tolist(), labels.tolist(), strict=True))) > len(set(people.tolist()))


def permuted(labels: Symbols, people: Symbols, count: int, seed: int) -> Iterator[Symbols]:
    """Deal the groups out afresh among whole people; or, where people met several, within each."""
    random, everyone = np.random.default_rng(seed), people.max() + 1
    of_person = np.zeros(everyone, dtype=labels.dtype)
    of_person[people] = labels
    for _ in range(count):
        if not varies_within(labels, people):
            yield random.permutation(of_person)[people]
            continue
        dealt = labels.copy()
        for own in (people == person for person in range(everyone)):
            # Trials of one condition move together, since they may be alike for other reasons.
            met, place = np.unique(labels[own], return_inverse=True)
            dealt[own] = random.permutation(met)[place]
        yield dealt
