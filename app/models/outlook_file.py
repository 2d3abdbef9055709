"""The model file of the outlook model."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from app.models.model_files import (
    ModelFile,
    StateName,
    Strict,
    Weights,
    misfits,
    table_misfits,
    weights_of,
)
from hmm.alphabet import SYMBOLS
from hmm.grammar.features import HABIT_FEATURES
from hmm.inference.outlook import OUTPUTS, SHARED_FEATURES, Network, OutlookModel
from hmm.inference.slow_states import MAX_SLOW_STATES, SlowStates, name_slow_states
from hmm.inference.tracking import Model
from hmm.model import Array
from hmm.moments import ACTIVITIES, ACTS, HABITS_SHAPE, OVERALL, VEHICLE

_DECIMALS = 3  # of the weights, which are stored with every trial
_MOST_UNITS = 500


class NetworkFile(Strict):
    """Lists each feature's weights: on the hidden units, and then straight on the outputs."""

    vehicle: dict[str, Weights]
    shared: dict[str, Weights]
    output: list[Weights] = Field(max_length=_MOST_UNITS)  # a row for each hidden unit


class OutlookFile(ModelFile):
    slow_state_names: list[StateName] | None = None
    multipliers: list[list[Annotated[float, Field(ge=1e-3, le=20)]]] = Field(
        min_length=1, max_length=MAX_SLOW_STATES
    )
    redraw_s: float = Field(ge=1, le=1e5)
    rates: dict[str, Weights]
    sharpness: float = Field(default=1, ge=0.1, le=3)
    habits: dict[str, Weights]
    networks: dict[str, NetworkFile]

    @property
    def states(self) -> int:
        return len(ACTIVITIES)

    def names(self) -> tuple[str, ...]:
        return tuple(self.state_names or ACTIVITIES)

    def problems(self) -> Iterator[str]:
        slow, names = len(self.multipliers), self.slow_state_names
        if names is not None and not slow == len(names) == len(set(names)):
            yield f"slow_state_names: needs {slow} different names, one per row of multipliers"
        yield from misfits("multipliers", self.multipliers, (slow, len(ACTS)))
        yield from table_misfits("rates", self.rates, OVERALL.features, len(ACTS))
        yield from table_misfits("habits", self.habits, HABIT_FEATURES, HABITS_SHAPE[1])
        if self.networks.keys() != OUTPUTS.keys():
            yield f"networks: should be {', '.join(OUTPUTS)}"
            return
        for name, own in self.networks.items():
            place, hidden = f"networks.{name}", len(own.output)
            width = hidden + OUTPUTS[name]
            yield from table_misfits(f"{place}.vehicle", own.vehicle, VEHICLE.features, width)
            yield from table_misfits(f"{place}.shared", own.shared, SHARED_FEATURES, width)
            yield from misfits(f"{place}.output", own.output, (hidden, OUTPUTS[name]))

    def parameters(self) -> Model:
        rates = weights_of(self.rates, OVERALL.features, len(ACTS))
        slow = SlowStates(rates, np.array(self.multipliers), self.redraw_s)
        networks = {}
        for name, own in self.networks.items():
            width = len(own.output) + OUTPUTS[name]
            networks[name] = Network(
                weights_of(own.vehicle, VEHICLE.features, width),
                weights_of(own.shared, SHARED_FEATURES, width),
                np.reshape(own.output, (-1, OUTPUTS[name])),
            )
        names = tuple(self.slow_state_names or name_slow_states(slow.multipliers))
        habits = weights_of(self.habits, HABIT_FEATURES, HABITS_SHAPE[1])
        return OutlookModel(slow, names, networks, habits, self.sharpness)

    @staticmethod
    def fields_of(model: Any) -> dict[str, Any]:
        return {
            "symbols": SYMBOLS,
            "slow_state_names": model.slow_names,
            "multipliers": model.slow.multipliers.clip(1e-3, 20).round(_DECIMALS).tolist(),
            "redraw_s": round(model.slow.redraw_s, 1),
            "rates": _table(OVERALL.features, model.slow.rates),
            "sharpness": model.sharpness,
            "habits": _table(HABIT_FEATURES, model.habits),
            "networks": {name: _network_fields(own) for name, own in model.networks.items()},
        }


def _network_fields(network: Network) -> dict[str, Any]:
    """Give a network's weights, without the hidden units that decay has left with no say."""
    output = network.output.round(_DECIMALS) + 0.0
    kept = np.append(output.any(axis=1), np.ones(output.shape[1], dtype=bool))
    return {
        "vehicle": _table(VEHICLE.features, network.vehicle[:, kept]),
        "shared": _table(SHARED_FEATURES, network.shared[:, kept]),
        "output": output[output.any(axis=1)].tolist(),
    }


def _table(features: Sequence[str], weights: Array) -> dict[str, list[float]]:
    rows = (weights.round(_DECIMALS) + 0.0).tolist()  # the sum turns -0.0 into 0.0
    return {feature: row for feature, row in zip(features, rows, strict=True) if any(row)}
