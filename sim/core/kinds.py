"""The kinds of vehicle. A new one takes a line in `KINDS`, and scenarios can then name it."""

from typing import Annotated, Literal, NamedTuple

from sim.core.settings import one_of

# A MALE takes red targets; a HALE designates grey ones; a UUV keeps to the water.
Family = Literal["male", "hale", "uuv"]


class Kind(NamedTuple):
    family: Family  # whose rules, camera, symbol and part of the grammar it has
    pace: float = 1.0  # a multiple of that family's speed


KINDS = {"male": Kind("male"), "hale": Kind("hale"), "uuv": Kind("uuv")}


def family(kind: str) -> Family:
    return KINDS[kind].family


VehicleKind = Annotated[str, one_of(KINDS)]
