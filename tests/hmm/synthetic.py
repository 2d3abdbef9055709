"""Made-up situations and steps, and the models' generative stories written out plainly."""

import numpy as np
from scipy.special import softmax
from scipy.stats import fisk

from hmm.inference.context import ContextModel
from hmm.inference.gaps import LEAST_SPREAD
from hmm.inference.hsmm import Hsmm
from hmm.learn.baum_welch import random_start
from hmm.trace import Situation, Step

FACTS = 3


def seconds(log_median, spread):
    return fisk(1 / spread, scale=np.exp(log_median))


def step_of(symbol=0, gap_s=None, row=0, gesture=0, before=None):
    return Step(0, symbol, row + 1, row, gesture, gap_s, False, before, None)


def random_hsmm(states, seed, alphabet=3):
    random = np.random.default_rng(seed)
    gaps, durations = (
        [random.normal(mean, 1, states), random.uniform(0.2, 1, states)] for mean in (0, 1)
    )
    return Hsmm(random_start(states, alphabet, seed, 0), np.array(gaps), np.array(durations))


def random_context(states, seed, size=0.7):
    random = np.random.default_rng(seed)
    shapes = (FACTS, 6), (FACTS, 16 + states), (12, FACTS), (states, 8, 6), (6, 4, states)
    return ContextModel(*(random.normal(0, size, s) for s in (*shapes, (states + 1, states))))


def random_situation(random, current, last_gesture, fleet=3):
    groups = random.integers(4, size=fleet) + 4 * (np.arange(fleet) == current)
    overall = np.r_[1, random.normal(size=FACTS - 1)]
    vehicles, habits = random.normal(size=(fleet, FACTS)), random.normal(size=(12, FACTS))
    kinds = np.arange(fleet) % 3
    return Situation(current, last_gesture, kinds, groups, vehicles, overall, habits, 0.3, 0.1)


def context_choice(model, came_from, situation):
    """P(state, vehicle, gesture | the state before), as one softmax."""
    shared = situation.overall @ model.overall
    habit = (situation.habits * model.habits).sum(axis=1)
    logits = np.zeros((model.states, len(situation.kinds), 6))
    for state, row in np.ndindex(logits.shape[:2]):
        if row == situation.current:
            own = shared[6:12] + habit[6:]
        else:
            own = shared[:6] + habit[:6] + situation.vehicles[row] @ model.vehicles
        leaning = model.state_logits[state, situation.groups[row]]
        logits[state, row] = own + leaning + shared[16 + state] + model.transition[came_from, state]
    return softmax(logits)


def context_gap(model, state, row, situation):
    stays = int(row == situation.current)
    timing = (situation.overall @ model.overall)[12:16] + model.timing[
        situation.last_gesture, :, state
    ]
    return timing[stays], LEAST_SPREAD + np.exp(timing[2 + stays])


def draw_seconds(random, log_median, spread):
    return float(np.exp(random.logistic(log_median, spread)))


def sample_context(model, length, random):
    trace, state, row, gesture = [], -1, -1, 0
    for _ in range(length):
        situation = random_situation(random, row, gesture)
        chances = context_choice(model, state, situation)
        state, row, gesture = np.unravel_index(
            random.choice(chances.size, p=chances.ravel()), chances.shape
        )
        gap_s = draw_seconds(random, *context_gap(model, state, row, situation)) if trace else None
        symbol = 1 + 6 * situation.kinds[row] + max(1, gesture)
        trace.append(step_of(symbol, gap_s, row, gesture, situation))
    return trace


def sample_hsmm(model, length, random):
    trace, chain, left_s, chances = [], model.chain, 0, model.chain.initial
    for _ in range(length):
        if left_s <= 0:
            state = random.choice(chain.states, p=chances)
            left_s, chances = (
                draw_seconds(random, *model.durations[:, state]),
                chain.transition[state],
            )
        gap_s = draw_seconds(random, *model.gaps[:, state]) if trace else None
        left_s -= gap_s or 1
        trace.append(
            step_of(random.choice(chain.emission.shape[1], p=chain.emission[state]), gap_s)
        )
    return trace
