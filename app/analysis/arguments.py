"""Checks what a command or a Python call asks of a learner, before anything heavy is loaded."""

import re
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path

from app.catalogue import LEARNERS
from app.errors import Refusal
from app.files.validation import did_you_mean
from app.model_files import MAX_STATES

States = int | str | Iterable[int]


def sizes_of(states: States, name: str = "states") -> list[int]:
    """One size, several, or a range as it is typed: "2-15"."""
    sizes = [states]
    if isinstance(states, str):
        if found := re.fullmatch(r"\s*(\d{1,3})\s*(?:[-–]\s*(\d{1,3})\s*)?", states):
            sizes = list(range(int(found[1]), int(found[2] or found[1]) + 1))
    elif isinstance(states, Iterable):
        sizes = list(states)
    whole = [int(size) for size in sizes if isinstance(size, Integral)]
    if not sizes or len(whole) < len(sizes) or not 1 <= min(whole) <= max(whole) <= MAX_STATES:
        raise Refusal(f'{name}: "{states}" is not a size or a range within 1-{MAX_STATES}')
    return sorted(set(whole))


def check_learner(method: str, labels: Path | None) -> None:
    if method not in LEARNERS:
        raise Refusal(f'there is no method "{method}"; {did_you_mean(method, list(LEARNERS))}')
    if labels and method not in ("supervised", "smooth"):
        raise Refusal("--labels is for --method supervised or smooth")


def folds_for(folds: int | None, false_alarms: float | None) -> int | None:
    """Alerts are set on held-out trials, so asking for a rate asks for folds."""
    return folds or (5 if false_alarms else None)
