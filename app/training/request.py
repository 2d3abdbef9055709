"""What a command or a Python call asks of the learners. It is checked before any of them loads."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from pathlib import Path

from app.common.catalogue import MAX_STATES
from app.common.errors import Refusal, did_you_mean
from app.common.limits import check_limits

# Each is a function in `learners`.
METHODS = ["baum-welch", "supervised", "smooth", "hsmm", "context", "outlook"]
States = int | str | Iterable[int]  # one size, several, or a range as it is typed: "2-15"


@dataclass(frozen=True)
class TrainingRequest:
    states: States
    restarts: int
    folds: int | None
    seed: int
    labels: str | Path | None
    method: str | None = None  # None when all are compared
    false_alarms: float | None = None
    hold_out: int | None = None

    def __post_init__(self) -> None:
        numbers = "restarts", "folds", "seed", "false_alarms", "hold_out"
        check_limits(**{name: getattr(self, name) for name in numbers})
        if self.method not in (None, *METHODS):
            hint = did_you_mean(str(self.method), METHODS)
            raise Refusal(f'there is no method "{self.method}"; {hint}')
        if self.labels and self.method not in (None, "supervised", "smooth"):
            raise Refusal("--labels is for --method supervised or smooth")
        if not (self.sizes and 1 <= min(self.sizes) <= max(self.sizes) <= MAX_STATES):
            cause = f"is not a size or a range within 1-{MAX_STATES}"
            raise Refusal(f'--states: "{self.states}" {cause}')

    @cached_property
    def sizes(self) -> list[int]:
        if isinstance(self.states, str):
            found = re.fullmatch(r"\s*(\d{1,3})\s*(?:[-–]\s*(\d{1,3})\s*)?", self.states)
            return list(range(int(found[1]), int(found[2] or found[1]) + 1)) if found else []
        given = self.states if isinstance(self.states, Iterable) else [self.states]
        return sorted({int(size) if isinstance(size, Integral) else 0 for size in given})
