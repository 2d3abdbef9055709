"""How well forecasts foretold what people did."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from hmm.inference.filter import forecasts
from hmm.model import Array, Hmm, Symbols


class Score(NamedTuple):
    actions: int
    bits_per_action: float
    top_guess: float  # the share of actions that were the likeliest forecast


def score(forecast_tables: Sequence[Array], trials: Sequence[Symbols]) -> Score:
    """Pool all actions. Each table is (T, M), for the trial beside it."""
    forecast, symbols = np.concatenate(forecast_tables), np.concatenate(trials)
    bits = -np.log2(forecast[np.arange(len(symbols)), symbols])
    top_guess = np.mean(forecast.argmax(axis=1) == symbols)
    return Score(len(symbols), float(bits.mean()), float(top_guess))


def folds_by_group(groups: Sequence[Hashable], folds: int, seed: int) -> list[int]:
    """Each trial's fold. A group, such as a participant, is never split."""
    names = list(dict.fromkeys(groups))
    order = np.random.default_rng(seed).permutation(len(names))
    fold_of = {names[index]: rank % folds for rank, index in enumerate(order)}
    return [fold_of[group] for group in groups]


def cross_validate(
    trials: Sequence[Symbols], fold_of: Sequence[int], learn: Callable[[list[int]], Hmm]
) -> Score:
    """Score every trial with a model that was learnt, size included, without its fold.

    `learn` gets the indices of the trials that it may use.
    """
    tables, held_out = [], []
    for fold in sorted(set(fold_of)):
        model = learn([index for index, at in enumerate(fold_of) if at != fold])
        for trial, at in zip(trials, fold_of, strict=True):
            if at == fold:
                tables.append(forecasts(model, trial))
                held_out.append(trial)
    return score(tables, held_out)
