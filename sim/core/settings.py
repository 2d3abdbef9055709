"""The building blocks of settings files."""

from collections.abc import Collection
from typing import Annotated, Any
from unicodedata import normalize

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

from sim.core.geometry import Point

# The validation context of a user's file. A stored copy spells out every key, used or not.
AS_WRITTEN = object()


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def idle_keys(self, used: Collection[str], info: ValidationInfo) -> list[str]:
        """The keys that a user's file sets although they are not among those used."""
        return sorted(self.model_fields_set - set(used)) if info.context is AS_WRITTEN else []


def _any_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _pair(value: Any) -> Any:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError("a place is two numbers, [x, y]")
    return value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def as_text(value: Any) -> Any:
    """Normalise a name, so that it is the same however its accents and spaces were typed."""
    value = str(value) if type(value) is int else value
    return normalize("NFC", value).replace("\xa0", " ").strip() if isinstance(value, str) else value


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    return value


def one_of(names: Collection[str]) -> AfterValidator:
    """Accept only the keys of a table."""

    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"should be one of {', '.join(names)}, not {name!r:.40}")
        return name

    return AfterValidator(check)


AnyCase = BeforeValidator(_any_case)
Numeric = BeforeValidator(_not_a_switch)
OneOrMore = BeforeValidator(_as_list)
Place = Annotated[Point, BeforeValidator(_pair)]
Amount = Annotated[float, Field(ge=0, le=20_000), Numeric]
Count = Annotated[int, Field(ge=0), Numeric]
Label = Annotated[str, Field(min_length=1, max_length=200), BeforeValidator(as_text)]
