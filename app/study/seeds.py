"""Which worlds a study's steps get, in a way that edits to other steps leave alone.

A step is known by its type and its rank among those of that type, such as "trial 2". Format 1 drew
from the step's number instead, so its numbers are fixed when the first participant begins.
"""

from collections import Counter
from collections.abc import Mapping

from app.study.protocol import Protocol

SeedNumbers = Mapping[str, int]  # by a step's type and rank


def step_ranks(protocol: Protocol) -> list[str]:
    seen: Counter[str] = Counter()
    ranks = []
    for step in protocol.steps:
        seen[step.type] += 1
        ranks.append(f"{step.type} {seen[step.type]}")
    return ranks


def own_seed_numbers(protocol: Protocol) -> SeedNumbers:
    """Give the seed numbers of a study in which nobody has taken part yet."""
    ranks = step_ranks(protocol) if protocol.format == 1 else []
    return {rank: number for number, rank in enumerate(ranks, 1)}
