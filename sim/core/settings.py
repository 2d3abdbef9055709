"""The building blocks of settings files."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from sim.core.geometry import Point


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def _any_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _pair(value: Any) -> Any:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError("a place is two numbers, [x, y]")
    return value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


AnyCase = BeforeValidator(_any_case)
OneOrMore = BeforeValidator(_as_list)
Place = Annotated[Point, BeforeValidator(_pair)]
Amount = Annotated[float, Field(ge=0, le=20_000, strict=True)]
Count = Annotated[int, Field(ge=0, strict=True)]
Label = Annotated[str, Field(min_length=1, max_length=200), BeforeValidator(_as_text)]
