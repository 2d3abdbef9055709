"""What an estimator says of the operator at one instant."""

from typing import Any, Literal, NamedTuple

from hmm.grammar.actions import Action

Cause = Literal["start", "action", "event", "searching", "search_ended", "silence"]
DUE_LEVELS = 0.1, 0.5, 0.9


class ExpectedWait(NamedTuple):
    """The further wait of a waiting vehicle: its 10, 50 and 90 % points."""

    low_s: float
    wait_s: float
    high_s: float


class ExpectedThreat(NamedTuple):
    fix: float  # the chance that the operator changes the route within 20 s
    hazard_s: float | None  # until the vehicle is in the hazard; a Java log does not say
    risk: float | None  # the chance of damage


class Tally(NamedTuple):
    """How the forecast vehicle has fared at the operator's turns so far."""

    named: int = 0
    turns: int = 0
    by_chance: float = 0.0


class Outlook(NamedTuple):
    """What lies ahead for each vehicle, by its number."""

    next: dict[int, float]  # the chance that the next action on any vehicle is on this one
    waits: dict[int, ExpectedWait]
    threats: dict[int, ExpectedThreat]
    in_hand: int | None  # the vehicle that the operator is dealing with, or last dealt with
    tally: Tally

    @property
    def wait_s(self) -> dict[int, float]:
        return {number: wait.wait_s for number, wait in self.waits.items()}

    @property
    def fix(self) -> dict[int, float]:
        return {number: threat.fix for number, threat in self.threats.items()}

    @property
    def risk(self) -> dict[int, float]:
        return {number: own.risk for number, own in self.threats.items() if own.risk is not None}

    @property
    def turns(self) -> dict[int, float]:
        """The chance of each other vehicle being the one turned to, likeliest first."""
        others = {number: chance for number, chance in self.next.items() if number != self.in_hand}
        total = sum(others.values()) or 1.0
        return {n: others[n] / total for n in sorted(others, key=lambda number: -others[number])}

    @property
    def forecast_vehicle(self) -> int | None:
        return next(iter(self.turns), None)

    def as_stored(self) -> dict[str, Any]:
        """Give it as JSON holds it, where each row begins with its vehicle."""
        return {
            "next": list(self.next.items()),
            "waits": [(number, *wait) for number, wait in self.waits.items()],
            "threats": [(number, *threat) for number, threat in self.threats.items()],
            "in_hand": self.in_hand,
            "tally": self.tally,
        }

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Outlook":
        return cls(
            dict(stored["next"]),
            {number: ExpectedWait(*wait) for number, *wait in stored["waits"]},
            {number: ExpectedThreat(*threat) for number, *threat in stored["threats"]},
            stored["in_hand"],
            Tally(*stored["tally"]),
        )


class Estimate(NamedTuple):
    time_ms: int
    cause: Cause
    actions_seen: int
    state: int  # the likeliest
    probabilities: list[float]  # per state
    forecast: list[float]  # per symbol, for the next action
    last_action: Action | None
    surprise_bits: float | None  # of the last action
    due_s: list[float] | None = None  # until the next action, at DUE_LEVELS, if the model says
    # Only the outlook model gives these.
    slow_states: list[float] | None = None
    outlook: Outlook | None = None

    @property
    def action_index(self) -> int | None:
        """The action that led to this estimate, if one did."""
        return self.actions_seen - 1 if self.cause == "action" else None
