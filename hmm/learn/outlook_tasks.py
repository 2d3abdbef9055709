"""What each of the outlook's networks learns from: its examples, and the slopes of its loss.

The seconds of one long silence, wait or threat say much the same thing, so later ones weigh less.
"""

import numpy as np
from scipy.special import expit, softmax

from hmm.inference.gaps import LEAST_SPREAD, density, slopes, survival
from hmm.inference.outlook import (
    FIX_S,
    GAP_PARTS,
)
from hmm.learn.examples import PackedTrial
from hmm.model import AnyArray, Symbols
from hmm.moments import OVERALL, Facts
from hmm.outcomes import LONGEST_WAIT_S, SHORTEST_WAIT_S
from hmm.trace import LEAST_GAP_S, NO_VEHICLE

_ACTION_WEIGHT = 20  # of the moment of an action, against any other
_GESTURE_SHARE = 0.3  # at those others, the vehicle matters more than the gesture

Table = tuple[AnyArray, ...]  # examples: their moments, weights and vehicles, and what a loss needs


def _before_actions(trial: PackedTrial) -> tuple[Symbols, AnyArray, Symbols, AnyArray]:
    """Give each moment that has an action after it: its weight, that action and the gap to it."""
    moments = np.arange(len(trial.time_ms))
    moments = moments[trial.following_action(moments) < len(trial.action_at)]
    action = trial.following_action(moments)
    gap_s = (trial.time_ms[trial.action_at[action]] - trial.time_ms[moments]) / 1000
    is_action = np.isin(moments, [0, *trial.action_at])
    weights = np.where(is_action, _ACTION_WEIGHT, 1 / np.sqrt(np.maximum(1, gap_s / 10)))
    return moments, weights, action, gap_s


def choices(trial: PackedTrial) -> Table:
    moments, weights, action, _ = _before_actions(trial)
    changed = np.flatnonzero(np.diff(trial.fact_row, prepend=-1))
    still_s = (trial.time_ms - trial.time_ms[changed][trial.fact_row])[moments] / 1000
    row, gesture = np.array([(s.row, s.gesture) for s in trial.steps], int).reshape(-1, 2)[action].T
    share = np.where(weights > 1, 1, _GESTURE_SHARE)
    weights = weights / (1 + still_s / 10) * (row != NO_VEHICLE)
    return moments, weights, row, gesture, share.astype(np.float32)


def _note(trial: PackedTrial, moments: Symbols, note: str) -> Symbols:
    notes = Facts.of(trial.facts).overall[:, OVERALL.at[note]]
    return notes[trial.fact_row[moments]].astype(int)


def gaps(trial: PackedTrial) -> Table:
    moments, weights, _, gap_s = _before_actions(trial)
    # Weighing by the gap would bias it. A gap within an instant says nothing of a person's pace.
    weights = (
        np.clip(weights, 1, _ACTION_WEIGHT / 2)
        * ((gap_s > LEAST_GAP_S) | (weights <= 1))
        * (moments > 0)
    )
    return (
        moments,
        weights,
        _note(trial, moments, "current"),
        np.log(np.maximum(gap_s, LEAST_GAP_S)),
    )


def selections(trial: PackedTrial) -> Table:
    moments = np.flatnonzero(_note(trial, np.arange(len(trial.time_ms)), "selecting"))
    last = trial.following_action(moments) - 1
    moments, last = moments[last >= 0], last[last >= 0]
    return moments, np.ones(len(moments)), _note(trial, moments, "current"), trial.purpose[last]


def waits(trial: PackedTrial) -> Table:
    second, row, age, until_s, served = trial.outcomes.waits
    log_s = np.log(np.clip(until_s, SHORTEST_WAIT_S, LONGEST_WAIT_S))
    return trial.at_second[second], 1 / (1 + age), row, log_s, served & (until_s < LONGEST_WAIT_S)


def threats(trial: PackedTrial) -> Table:
    second, row, age, until_s, served = trial.outcomes.threats
    has_time = 1000 * (second + FIX_S) <= trial.outcomes.end_ms
    return trial.at_second[second], has_time / (1 + age / 5), row, served & (until_s <= FIX_S)


# The slopes of each network's negative log-likelihood, by its outputs.


def wait_slopes(outputs: AnyArray, log_s: AnyArray, is_seen: AnyArray) -> AnyArray:
    """A wait whose end is not seen says only that it was at least so long."""
    log_median, widening = outputs[:, 0], np.exp(np.minimum(outputs[:, 1], 5))
    spread = LEAST_SPREAD + widening
    by_median, by_spread = slopes(log_s, log_median, spread)
    ended = (1 - survival(log_s, log_median, spread)) / spread
    by_median = np.where(is_seen, by_median, ended)
    by_spread = np.where(is_seen, by_spread, ended * (log_s - log_median) / spread)
    return -np.column_stack((by_median, by_spread * widening))


def fix_slopes(outputs: AnyArray, is_fixed: AnyArray) -> AnyArray:
    return np.asarray(expit(outputs) - is_fixed[:, None])


def gap_slopes(outputs: AnyArray, log_s: AnyArray) -> AnyArray:
    logits, log_median, log_widening = np.float64(outputs).reshape(-1, 3, GAP_PARTS).swapaxes(0, 1)
    shares, widening = softmax(logits, axis=1), np.exp(np.minimum(log_widening, 5))
    gap = log_s[:, None], log_median, LEAST_SPREAD + widening
    joint = shares * density(*gap)
    part = joint / joint.sum(axis=1, keepdims=True)
    by_median, by_spread = slopes(*gap)
    return np.hstack((shares - part, -part * by_median, -part * by_spread * widening))


def purpose_slopes(outputs: AnyArray, purpose: Symbols) -> AnyArray:
    return np.asarray(softmax(outputs, axis=1) - np.eye(outputs.shape[1])[purpose])
