"""A trial's seed, when none is given."""

from secrets import randbelow

MAX_SEED = 10**15  # beyond 15 digits, a spreadsheet would round it


def seed_or_random(seed: int | None) -> int:
    return randbelow(10**9) if seed is None else seed
