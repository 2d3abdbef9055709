"""Model files: versioned JSON with the alphabet, the states' names and their provenance."""

import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.errors import Refusal
from app.files import read_text, validate, writing
from app.paths import ASSETS
from hmm.grammar import SYMBOLS
from hmm.model import Array, Hmm
from hmm.naming import name_states

DEFAULT_MODEL = ASSETS / "models" / "default.json"
MAX_STATES = 30
_SUM_TOLERANCE = 0.02  # rows typed by hand are rounded

Row = list[Annotated[float, Field(ge=0, le=1)]]


@dataclass(frozen=True)
class OperatorModel:
    """An HMM over the grammar's symbols, in the grammar's order."""

    name: str
    hmm: Hmm
    state_names: tuple[str, ...]
    provenance: dict[str, Any]

    def to_json(self) -> str:
        """One matrix row per line, so that people can read the file and rename states in it."""
        fields = {
            "format": 1,
            "kind": "hmm",
            "name": self.name,
            "state_names": list(self.state_names),
            "symbols": SYMBOLS,
            "initial": self.hmm.initial.tolist(),
            "transition": self.hmm.transition.tolist(),
            "emission": self.hmm.emission.tolist(),
            "provenance": self.provenance,
        }
        entries = []
        for key, value in fields.items():
            text = json.dumps(value, ensure_ascii=False)
            if key in ("state_names", "transition", "emission"):
                rows = (json.dumps(row, ensure_ascii=False) for row in json.loads(text))
                text = "[\n    " + ",\n    ".join(rows) + "\n  ]"
            entries.append(f'  "{key}": {text}')
        return "{\n" + ",\n".join(entries) + "\n}\n"


class _ModelFile(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    format: Literal[1] = 1
    kind: Literal["hmm"] = "hmm"
    name: str | None = None
    state_names: list[Annotated[str, Field(min_length=1, max_length=80)]] | None = None
    symbols: list[str]
    initial: Row = Field(min_length=1, max_length=MAX_STATES)
    transition: list[Row]
    emission: list[Row]
    provenance: dict[str, Any] = {}

    @model_validator(mode="after")
    def _is_an_hmm(self) -> Self:
        states, problems = len(self.initial), []
        if missing := [symbol for symbol in SYMBOLS if symbol not in self.symbols]:
            problems.append(f"symbols: lacks {', '.join(missing)}")
        elif len(self.symbols) != len(SYMBOLS):
            problems.append(f"symbols: must be the grammar's {len(SYMBOLS)}, once each")
        if self.state_names is not None and not (
            states == len(self.state_names) == len(set(self.state_names))
        ):
            problems.append(f"state_names: needs {states} different names, one per state")
        rows = {"initial": (self.initial, states)}
        for field, width in (("transition", states), ("emission", len(self.symbols))):
            matrix = getattr(self, field)
            if len(matrix) != states:
                problems.append(f"{field}: has {len(matrix)} rows for {states} states")
            rows |= {f"{field}, row {n}": (row, width) for n, row in enumerate(matrix, 1)}
        for place, (row, width) in rows.items():
            if len(row) != width:
                problems.append(f"{place}: has {len(row)} numbers, not {width}")
            elif abs(sum(row) - 1) > _SUM_TOLERANCE:
                problems.append(f"{place}: adds up to {sum(row):.4g}, not 1")
        if problems:
            raise ValueError("\n".join(problems))
        return self


def load_model(path: Path | None = None) -> OperatorModel:
    """Read a model file; without one, the shipped model."""
    path = path or DEFAULT_MODEL
    return parse_model(read_text(path), path)


@lru_cache(maxsize=8)  # most trials of a database share their model
def parse_model(text: str, source: Path) -> OperatorModel:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{source}: is not valid JSON: {error}") from error
    file = validate(_ModelFile, data, source)
    columns = [file.symbols.index(symbol) for symbol in SYMBOLS]
    hmm = Hmm(_rows(file.initial), _rows(file.transition), _rows(file.emission)[:, columns])
    names = tuple(file.state_names or name_states(hmm, SYMBOLS))
    return OperatorModel(file.name or source.stem, hmm, names, file.provenance)


def save_model(model: OperatorModel, path: Path) -> None:
    with writing(path) as partial:
        partial.write_text(model.to_json(), encoding="utf-8")


def _rows(values: list[float] | list[list[float]]) -> Array:
    rows = np.array(values, dtype=np.float64)
    return np.asarray(rows / rows.sum(axis=-1, keepdims=True))
