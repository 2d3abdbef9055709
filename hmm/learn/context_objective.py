"""The context model's exact likelihood and its gradient."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from hmm.inference.context import CURRENT, OTHER, PULL, TIMING, ContextModel, odds
from hmm.inference.gaps import LEAST_SPREAD, density, slopes
from hmm.learn.context_kernel import posteriors
from hmm.model import Array
from hmm.trace import GESTURES, NEEDS, NO_VEHICLE, Trace

_G, _GROUPS = len(GESTURES), 2 * len(NEEDS)
# Adds up each gesture over the groups of vehicles other than the current one.
_OF_OTHERS = np.kron(np.arange(_GROUPS)[:, None] < len(NEEDS), np.eye(_G))


class Objective:
    """log P(choices, gaps | situations) and its gradient, for all trials at once."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        steps = [step for trace in traces for step in trace]
        seen = [step.before for step in steps]
        self.steps = len(steps)
        self.overall = np.array([situation.overall for situation in seen])
        self.habits = np.array([situation.habits for situation in seen])
        self.vehicles = np.concatenate([situation.vehicles for situation in seen])
        fleets = [len(situation.kinds) for situation in seen]
        self._step_of = np.repeat(np.arange(len(steps)), fleets)
        first_rows = np.cumsum([0, *fleets[:-1]])
        groups = np.concatenate([situation.groups for situation in seen])
        self._current = np.flatnonzero(groups >= len(NEEDS))
        self._current_step = self._step_of[self._current]
        self._cell = self._step_of * _GROUPS + groups
        # A state leans the same way for all vehicles of a group, so their odds can be added first.
        self._add_up = csr_array(
            (np.ones(len(groups)), (self._cell, np.arange(len(groups)))),
            shape=(len(steps) * _GROUPS, len(groups)),
        )
        rows = np.array([step.row for step in steps])
        self._chose = rows != NO_VEHICLE
        self._row = first_rows + np.maximum(rows, 0)
        self._gesture = np.array([step.gesture for step in steps])
        self._outcome = groups[self._row] * _G + self._gesture
        self._stays = (self._chose & (groups[self._row] >= len(NEEDS))).astype(int)
        self._last = np.array([situation.last_gesture for situation in seen])
        self._is_last = np.eye(_G)[:, self._last]
        self._is_first = np.array([step.gap_s is None for step in steps])
        self._timed = np.array([[step.paced_s is not None] for step in steps])
        self._log_gap = np.log([[step.gap_s or 1.0] for step in steps])

    def __call__(
        self, model: ContextModel, labels: Array | None = None, labelled_share: float = 0
    ) -> tuple[float, ContextModel]:
        """Give value and gradient. `labels` (steps, N) weigh the states in that share of it."""
        every, chose, timed = np.arange(self.steps), self._chose[:, None], self._timed
        shared = self.overall @ model.overall
        shared[:, : 2 * _G] += np.einsum("tof,of->to", self.habits, model.habits)
        logits = self.vehicles @ model.vehicles
        logits += np.take(shared[:, OTHER], self._step_of, axis=0)
        logits[self._current] = shared[self._current_step, CURRENT]
        base = odds(logits)
        by_group = (self._add_up @ base).reshape(self.steps, -1)
        leaning = model.state_odds.reshape(-1, model.states)
        totals = by_group @ leaning
        chosen = base[self._row, self._gesture, None] * leaning[self._outcome] / totals

        timing, stays = shared[:, TIMING], self._stays
        log_median = timing[every, stays, None] + model.timing[self._last, stays]
        widening = odds(timing[every, 2 + stays, None] + model.timing[self._last, 2 + stays])
        gap = self._log_gap, log_median, LEAST_SPREAD + widening
        likelihood = np.where(chose, chosen, 1) * np.where(timed, density(*gap), 1)
        chain = self._is_first, odds(model.transition), odds(shared[:, PULL]) * totals
        found: Sequence[Any] = posteriors(*chain, likelihood)
        if labels is not None:
            pairs = zip(found, posteriors(*chain, likelihood * labels), strict=True)
            found = [free + labelled_share * (labelled - free) for free, labelled in pairs]
        value, belief, by_transition, by_pull = found

        # Each slope is what was done, less what was expected.
        weight = (belief * chose - by_pull) / totals
        by_leaning = -(by_group.T @ weight) * leaning
        np.add.at(by_leaning, self._outcome, belief * chose)
        expected = -(weight @ leaning.T)
        by_logit = base * np.take(expected.reshape(-1, _G), self._cell, axis=0)
        by_logit[self._row, self._gesture] += self._chose
        by_shared = np.zeros_like(shared)
        by_shared[self._current_step, CURRENT] = by_logit[self._current]
        by_logit[self._current] = 0
        by_shared[:, OTHER] = (expected * by_group) @ _OF_OTHERS
        by_shared[every, self._gesture] += self._chose & (stays == 0)
        by_shared[:, PULL] = by_pull
        by_median, by_spread = (slope * belief * timed for slope in slopes(*gap))
        by_timing = np.zeros((self.steps, 4, model.states))
        by_timing[every, stays], by_timing[every, 2 + stays] = by_median, by_spread * widening
        by_shared[:, TIMING] = by_timing @ np.ones(model.states)
        return value, ContextModel(
            self.vehicles.T @ by_logit,
            self.overall.T @ by_shared,
            np.einsum("tof,to->of", self.habits, by_shared[:, : 2 * _G]),
            by_leaning.T.reshape(model.state_logits.shape),
            (self._is_last @ by_timing.reshape(self.steps, -1)).reshape(model.timing.shape),
            by_transition,
        )
