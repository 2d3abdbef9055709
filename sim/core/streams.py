"""One random stream per choice, so that no choice can reshuffle another."""

from random import Random
from typing import Literal

Concern = Literal[
    "vehicles",
    "targets",
    "hazards",
    "assignment",
    "pictures",
    "operator",
    "assistant",
    "script",
    "study",
]


def stream(seed: int, concern: Concern, *choice: int | str) -> Random:
    # The key's spelling is permanent: changing it changes every seeded run.
    return Random("/".join(map(str, (seed, concern, *choice))))
