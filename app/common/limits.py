"""The limits on numbers that the commands and the Python interface both take."""

from numbers import Integral, Real
from secrets import randbelow
from typing import Any

from app.common.errors import Refusal

LIMITS: dict[str, tuple[float, float]] = {
    "acceptance": (0.0, 1.0),
    "d": (0.0, 10.0),
    "duration_s": (1.0, 4 * 3600.0),
    "eta2": (0.0, 0.99),
    "false_alarms": (0.001, 0.9),
    "folds": (2, 1000),
    "heeding": (0.0, 1.0),
    "hold_out": (1, 10**6),
    "panels": (0, 1000),
    "permutations": (19, 100_000),
    "reading_s": (0.0, 60.0),
    "restarts": (1, 10_000),
    "seed": (0, 10**15),  # beyond 15 digits, a spreadsheet would round it
    "target": (0.5, 0.99),
    "trials": (1, 10**6),
    "trials_per_model": (1, 100_000),
}
# Python searches for cycles after every 700 new objects, which costs a tenth of a long job's time.
OBJECTS_PER_COLLECTION = 50_000


def bounds(name: str) -> dict[str, Any]:
    """Give a limit as the arguments of a command's option."""
    return dict(zip(("min", "max"), LIMITS[name], strict=True))


def check_limits(**arguments: float | None) -> None:
    for key, value in arguments.items():
        (least, most), name = LIMITS[key], key.removesuffix("_per_model")
        kind, what = (Integral, "a whole number") if type(most) is int else (Real, "a number")
        if value is not None and not isinstance(value, kind):
            raise Refusal(f"{name}: should be {what}, not {value!r}")
        if value is not None and not least <= value <= most:
            raise Refusal(f"{name}: should be from {least:,.16g} to {most:,.16g}, not {value}")


def seed_or_random(seed: int | None) -> int:
    return randbelow(10**9) if seed is None else seed
