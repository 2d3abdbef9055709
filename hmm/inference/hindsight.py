"""P(hidden state | the whole trial), exactly, for every kind of model."""

import numpy as np

from hmm.inference.context import ContextFilter, ContextModel
from hmm.inference.hsmm import Hsmm, HsmmFilter
from hmm.inference.slow_states import SlowFilter, SlowStates
from hmm.inference.smoother import looking_back, smooth
from hmm.inference.tracking import ActionModel
from hmm.model import Array, Symbols
from hmm.trace import Trace, symbols_of


def by_action(model: ActionModel, trace: Trace) -> Array:
    """Give (actions, states)."""
    if not trace:
        return np.zeros((0, model.states))
    if isinstance(model, ContextModel):
        return _of_the_context_model(model, trace)
    return _of_spells(model, trace) if isinstance(model, Hsmm) else smooth(model, symbols_of(trace))


def by_moment(model: SlowStates, times_s: Array, acts: Symbols, base_rates: Array) -> Array:
    """Give (moments, slow states)."""
    online = SlowFilter(model)
    return looking_back(online.follow(times_s, acts, base_rates), list(online.moves))


def _of_the_context_model(model: ContextModel, trace: Trace) -> Array:
    online, moves, filtered = ContextFilter(model), [], []
    for step in trace:
        online.forecast(step.before)
        moves.append(online.moves())
        filtered.append(online.observe(step))
    return looking_back(np.array(filtered), moves)


def _of_spells(model: Hsmm, trace: Trace) -> Array:
    """Go back over pairs of a state and the action at which its spell began."""
    online, spells = HsmmFilter(model), []
    for step in trace:
        online.observe(step)
        spells.append(online.spells)
    later = spells[-1][0]
    smoothed = [later.sum(axis=0)]
    for by_start, going_on in spells[-2::-1]:
        # The last row of `later` is a spell that begins there. Its others go on from here.
        ending = np.maximum(by_start - going_on, 0)
        beginning = ending.sum(axis=0) @ model.chain.transition
        lift = np.divide(later[-1], beginning, out=np.zeros(model.states), where=beginning > 0)
        now = ending * (model.chain.transition @ lift)
        now[len(now) - len(later) + 1 :] += later[:-1]
        smoothed.append((later := now).sum(axis=0))
    return np.array(smoothed[::-1])
