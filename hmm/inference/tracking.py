"""Follows a trial with any of the models that move from action to action."""

from collections.abc import Iterator

import numpy as np

from hmm.inference.context import ContextFilter, ContextModel
from hmm.inference.filter import OnlineFilter, condition
from hmm.inference.forecast import Forecast, Tracker
from hmm.inference.hsmm import Hsmm, HsmmFilter
from hmm.inference.outlook import OutlookModel
from hmm.model import Array, Hmm
from hmm.trace import Situation, Step, Trace

ActionModel = Hmm | Hsmm | ContextModel
Model = ActionModel | OutlookModel


class _HmmTracker:
    def __init__(self, model: Hmm) -> None:
        self._model, self._filter = model, OnlineFilter(model)

    def forecast(self, situation: Situation) -> Forecast:
        return Forecast(self._filter.predicted, self._filter.forecast())

    def observe(self, step: Step) -> Array:
        self._filter.observe(step.symbol)
        return self._filter.filtered

    def states_if_engaging(self, row: int, symbol: int) -> Array:
        # The chain expects a selection first, which the assistant skips, so it has no say here.
        return condition(np.ones(self._model.states), self._model.emission[:, symbol])[0]


def tracker(model: ActionModel) -> Tracker:
    match model:
        case Hmm():
            return _HmmTracker(model)
        case Hsmm():
            return HsmmFilter(model)
        case ContextModel():
            return ContextFilter(model)


def follow(model: ActionModel, trace: Trace) -> Iterator[tuple[Forecast, Array]]:
    """For each step: what was forecast for it, and the belief after it."""
    online = tracker(model)
    for step in trace:
        yield online.forecast(step.before), online.observe(step)
