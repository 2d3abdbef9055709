"""What a model file of each kind must hold, and how its numbers become a model."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.common.catalogue import MAX_STATES
from hmm.alphabet import SYMBOLS
from hmm.grammar.features import HABIT_FEATURES, OVERALL_FEATURES, VEHICLE_FEATURES
from hmm.inference.alerts import Sign
from hmm.inference.context import PULL, ContextModel
from hmm.inference.gaps import LEAST_SPREAD
from hmm.inference.hsmm import Hsmm
from hmm.inference.tracking import Model
from hmm.model import Array, Hmm
from hmm.naming import name_states
from hmm.trace import GESTURES, NEEDS

_SUM_TOLERANCE = 0.02  # rows typed by hand are rounded
_DECIMALS = 4  # of a context model's weights, which are stored with every trial

StateName = Annotated[str, Field(min_length=1, max_length=80)]
Shares = list[Annotated[float, Field(ge=0, le=1)]]
Weights = list[Annotated[float, Field(ge=-1000, le=1000)]]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class AlertSettings(Strict):
    false_alarms: float = Field(gt=0, lt=1)
    thresholds: dict[Sign, Annotated[float, Field(ge=0, le=1e6)]]


class ModelFile(Strict):
    format: Literal[1] = 1
    kind: str = "hmm"
    name: str | None = None
    state_names: list[StateName] | None = None
    symbols: list[str]
    alerts: AlertSettings | None = None
    provenance: dict[str, Any] = {}

    @property
    @abstractmethod
    def states(self) -> int: ...

    @abstractmethod
    def problems(self) -> Iterator[str]: ...

    @abstractmethod
    def parameters(self) -> Model: ...

    @staticmethod
    @abstractmethod
    def fields_of(model: Any) -> dict[str, Any]: ...

    def names(self) -> tuple[str, ...]:
        return tuple(self.state_names or (f"state {n + 1}" for n in range(self.states)))

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        problems = []
        if missing := [symbol for symbol in SYMBOLS if symbol not in self.symbols]:
            problems.append(f"symbols: lacks {', '.join(missing)}")
        elif len(self.symbols) != len(SYMBOLS):
            problems.append(f"symbols: must be the grammar's {len(SYMBOLS)}, once each")
        if self.state_names is not None and not (
            self.states == len(self.state_names) == len(set(self.state_names))
        ):
            problems.append(f"state_names: needs {self.states} different names, one per state")
        if problems := [*problems, *self.problems()]:
            raise ValueError("\n".join(problems))
        return self


class HmmFile(ModelFile):
    initial: Shares = Field(min_length=1, max_length=MAX_STATES)
    transition: list[Shares]
    emission: list[Shares]

    @property
    def states(self) -> int:
        return len(self.initial)

    def problems(self) -> Iterator[str]:
        yield from misfits("initial", self.initial, (self.states,), are_shares=True)
        yield from misfits("transition", self.transition, (self.states,) * 2, are_shares=True)
        shape = self.states, len(self.symbols)
        yield from misfits("emission", self.emission, shape, are_shares=True)

    def chain(self) -> Hmm:
        columns = [self.symbols.index(symbol) for symbol in SYMBOLS]
        return Hmm(_rows(self.initial), _rows(self.transition), _rows(self.emission)[:, columns])

    def parameters(self) -> Model:
        return self.chain()

    def names(self) -> tuple[str, ...]:
        return tuple(self.state_names or name_states(self.chain(), SYMBOLS))

    @staticmethod
    def fields_of(model: Any) -> dict[str, Any]:
        parts = ("initial", "transition", "emission")
        return {"symbols": SYMBOLS} | {part: getattr(model, part).tolist() for part in parts}


class Seconds(Strict):
    """A log-logistic distribution for each state."""

    median_s: list[Annotated[float, Field(ge=1e-12, le=1e12)]]
    spread: list[Annotated[float, Field(ge=LEAST_SPREAD, le=1e12)]]


class HsmmFile(HmmFile):
    gaps: Seconds
    durations: Seconds

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        for name, times in (("gaps", self.gaps), ("durations", self.durations)):
            for part, values in times:
                yield from misfits(f"{name}.{part}", values, (self.states,))

    def parameters(self) -> Model:
        gaps, durations = (
            np.array([np.log(times.median_s), times.spread])
            for times in (self.gaps, self.durations)
        )
        return Hsmm(self.chain(), gaps, durations)

    @staticmethod
    def fields_of(model: Any) -> dict[str, Any]:
        times = {"gaps": model.gaps, "durations": model.durations}
        return HmmFile.fields_of(model.chain) | {
            name: {"median_s": np.exp(log_medians).tolist(), "spread": spreads.tolist()}
            for name, (log_medians, spreads) in times.items()
        }


class ContextFile(ModelFile):
    """Lists weights by the name of their feature. One that is left out weighs nothing."""

    leanings: list[list[Weights]] = Field(min_length=1, max_length=MAX_STATES)  # state logits
    transition: list[Weights]
    timing: list[list[Weights]]
    vehicles: dict[str, Weights]
    overall: dict[str, Weights]
    habits: dict[str, Weights]

    @property
    def states(self) -> int:
        return len(self.leanings)

    def _tables(self) -> dict[str, tuple[Mapping[str, Weights], Sequence[str], int]]:
        return {
            "vehicles": (self.vehicles, VEHICLE_FEATURES, len(GESTURES)),
            "overall": (self.overall, OVERALL_FEATURES, PULL.start + self.states),
            "habits": (self.habits, HABIT_FEATURES, 2 * len(GESTURES)),
        }

    def problems(self) -> Iterator[str]:
        n = self.states
        yield from misfits("leanings", self.leanings, (n, 2 * len(NEEDS), len(GESTURES)))
        yield from misfits("transition", self.transition, (n + 1, n))
        yield from misfits("timing", self.timing, (len(GESTURES), 4, n))
        for field, table in self._tables().items():
            yield from table_misfits(field, *table)

    def parameters(self) -> Model:
        vehicles, overall, habits = (weights_of(*table) for table in self._tables().values())
        rest = map(np.array, (self.leanings, self.timing, self.transition))
        return ContextModel(vehicles, overall, habits.T.copy(), *rest)

    @staticmethod
    def fields_of(model: Any) -> dict[str, Any]:
        rounded = {
            part: getattr(model, part).round(_DECIMALS) for part in ContextModel.__annotations__
        }
        return {
            "symbols": SYMBOLS,
            "leanings": rounded["state_logits"].tolist(),
            **{part: rounded[part].tolist() for part in ("transition", "timing")},
            "vehicles": dict(zip(VEHICLE_FEATURES, rounded["vehicles"].tolist(), strict=True)),
            "overall": dict(zip(OVERALL_FEATURES, rounded["overall"].tolist(), strict=True)),
            "habits": dict(zip(HABIT_FEATURES, rounded["habits"].T.tolist(), strict=True)),
        }


def table_misfits(
    place: str, table: Mapping[str, Weights], features: Sequence[str], width: int
) -> Iterator[str]:
    for feature, row in table.items():
        if feature not in features:
            yield f"{place}.{feature:.60}: is not a fact that this version knows"
        yield from misfits(f"{place}.{feature:.60}", row, (width,))


def weights_of(table: Mapping[str, Weights], features: Sequence[str], width: int) -> Array:
    """Give a row for each feature. One that the table leaves out weighs nothing."""
    return np.array([table.get(feature, [0.0] * width) for feature in features])


def misfits(
    place: str, values: list[Any], shape: tuple[int, ...], are_shares: bool = False
) -> Iterator[str]:
    if len(values) != shape[0]:
        yield f"{place}: has {len(values)} {'rows' if shape[1:] else 'numbers'}, not {shape[0]}"
    elif shape[1:]:
        for number, row in enumerate(values, 1):
            yield from misfits(f"{place}, row {number}", row, shape[1:], are_shares)
    elif are_shares and abs(sum(values) - 1) > _SUM_TOLERANCE:
        yield f"{place}: adds up to {sum(values):.4g}, not 1"


def _rows(values: list[float] | list[list[float]]) -> Array:
    rows = np.array(values, dtype=np.float64)
    return np.asarray(rows / rows.sum(axis=-1, keepdims=True))
