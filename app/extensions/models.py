"""The operator-state model as a kind of class: what it is told, and the checks on what it says."""

import pickle
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from app.common.catalogue import MAX_STATES
from app.common.errors import did_you_mean
from app.extensions.naming import NamedClass
from hmm.alphabet import SYMBOLS
from hmm.feature_table import COLUMNS, feature_values
from hmm.moments import Stretch
from sim.core.events import TimedEvent
from sim.core.scenario import Scenario

PARTS = ("states", "action", "next", "wait_s", "fix")
_COLUMN_AT = {name: at for at, name in enumerate(COLUMNS)}
_LEAST_CHANCE = 1e-6  # so that no one surprise costs more than 20 bits


class Now:
    """The present moment of a trial, as a model's `estimate` gets it."""

    def __init__(self, vehicles: list[int], stretch: Stretch) -> None:
        self.time_s: float = int(stretch.time_ms[0]) / 1000
        self.vehicles, self._stretch = vehicles, stretch

    def values(self, columns: Sequence[str] = COLUMNS) -> np.ndarray:
        """Give these columns of `api.features`, with a row for each vehicle."""
        for name in [columns] if isinstance(columns, str) else columns:
            if name not in _COLUMN_AT:
                raise KeyError(f'there is no feature "{name}"; {did_you_mean(name, [*COLUMNS])}')
        at = _COLUMN_AT[columns] if isinstance(columns, str) else [_COLUMN_AT[n] for n in columns]
        return self._values[:, at]

    @cached_property
    def _values(self) -> np.ndarray:
        return np.asarray(feature_values(self._stretch)[0])


class Ask(NamedTuple):
    events: list[TimedEvent]  # since it was last asked
    vehicles: list[int]
    stretch: Stretch  # of one moment
    waiting: list[int]
    threatened: list[int]


class Learn(NamedTuple):
    trials: list[Any]


Said = dict[str, dict[Any, Any]]  # by part


class ModelClass(NamedClass):
    KIND, METHOD, BUNDLED = "model", "estimate", {}

    learnt: bytes | None = None  # the instance, pickled after it has learnt

    @classmethod
    def setting_names(cls) -> list[str]:
        return []

    def prepared(self, instance: Any) -> Any:
        return pickle.loads(self.learnt) if self.learnt else instance

    @staticmethod
    def call(instance: Any, scenario: Scenario, /, *arguments: Any) -> Any:
        if not arguments:
            return hasattr(instance, "learn")
        if isinstance(request := arguments[0], Learn):
            import cloudpickle

            instance.learn(request.trials)
            return cloudpickle.dumps(instance)
        for timed in request.events if hasattr(instance, "see") else ():
            instance.see(timed)
        return _checked(instance.estimate(Now(list(request.vehicles), request.stretch)), request)


def _checked(given: object, ask: Ask) -> Said:
    if not isinstance(given, Mapping) or not given:
        raise TypeError(f"`estimate` should return a dict with some of: {', '.join(PARTS)}")
    said: Said = {}
    for part, own in given.items():
        if part == "states":
            if not (isinstance(own, Mapping) and 0 < len(own) <= MAX_STATES):
                raise TypeError(f"states: should be a dict of 1 to {MAX_STATES} chances, by name")
            said[part] = _chances(part, {str(k)[:80]: v for k, v in own.items()}, None)
        elif part in ("action", "next"):
            said[part] = _chances(part, own, SYMBOLS if part == "action" else ask.vehicles)
        elif part in ("wait_s", "fix"):
            said[part] = _of_some(part, _by_key(part, own, ask.vehicles), ask)
        else:
            raise TypeError(
                f"{part!r:.40} is no part of an estimate; {did_you_mean(str(part), [*PARTS])}"
            )
    return said


def _by_key(part: str, given: Any, keys: Sequence[Hashable]) -> Mapping[Any, Any]:
    """Take a dict, or a list or array in the keys' order."""
    if isinstance(given, Mapping):
        for stray in given.keys() - set(keys):
            raise ValueError(
                f"{part}: there is no {stray!r:.40}; it takes {', '.join(map(str, keys))}"
            )
        return given
    if isinstance(given, str) or not hasattr(given, "__len__") or len(given) != len(keys):
        raise TypeError(f"{part}: should be a dict, or a list of {len(keys)} values")
    return dict(zip(keys, given, strict=True))


def _numbers(part: str, values: Any, most: float) -> np.ndarray:
    try:
        numbers = np.array(values, dtype=float)
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if not ((numbers >= 0) & (numbers <= most)).all():
        raise ValueError(f"{part}: should be numbers from 0 to {most:g}, not {values!r:.80}")
    return numbers


def _chances(part: str, given: Any, keys: Sequence[Hashable] | None) -> dict[Any, float]:
    """What a dict leaves out has no chance. The names of states are the model's own."""
    own = given if keys is None else _by_key(part, given, keys)
    chances = _numbers(part, [own.get(key, 0) for key in keys or own], 1 + 1e-6)
    if chances.ndim != 1 or abs(chances.sum() - 1) > 0.01:
        raise ValueError(f"{part}: its chances should sum to 1, not {chances.sum():.3g}")
    chances = np.maximum(chances, 0 if keys is None else _LEAST_CHANCE)
    return dict(zip(keys or own, (chances / chances.sum()).round(9).tolist(), strict=True))


def _of_some(part: str, given: Mapping[int, Any], ask: Ask) -> dict[int, Any]:
    """Take a value for every vehicle that it applies to, so that no model can pick its cases."""
    said, is_wait = {}, part == "wait_s"
    for number in ask.waiting if is_wait else ask.threatened:
        if number not in given:
            raise ValueError(
                f"{part}: lacks vehicle {number}, which {'waits' if is_wait else 'is threatened'}"
            )
        values = _numbers(part, given[number], 1e6 if is_wait else 1)
        if values.shape and not (is_wait and values.shape == (3,) and (np.diff(values) >= 0).all()):
            what = "a median, or the 10, 50 and 90 % points" if is_wait else "one chance"
            raise ValueError(f"{part}: vehicle {number} should have {what}")
        said[number] = (values * np.ones(3)).round(2).tolist() if is_wait else float(values)
    return said
