"""What a synthetic operator and an assistant must offer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from sim.core.commands import Advice, Command
from sim.core.view import View

MOST_IDEAS = 30  # of an assistant's that are read at one asking


class Decision(NamedTuple):
    commands: Sequence[Command] = ()
    busy_ms: int = 0  # until the next look; with no commands, 0 waits for the next event
    patience_ms: int | None = None  # the longest that it waits for one
    absorbed: bool = False  # the next look goes on with this work, and misses any advice
    delay_ms: int = 0  # it only puts off, by so much, whatever the operator was going to do


class OperatorState(NamedTuple):
    """What the operator model says just now."""

    probabilities: Mapping[str, float]  # of each state, by name
    attention: Mapping[int, float]  # the chance that the next action is on each vehicle
    silent_s: float  # since the last command
    lateness: float | None  # the chance of having acted by now; None if the model has no timing
    # The outlook model alone fills these, the last four for the vehicles that they apply to.
    slow_states: Mapping[str, float] = {}  # the chance of each, by name
    wait_s: Mapping[int, float] = {}  # the further wait to expect: its median
    wait_interval_s: Mapping[int, tuple[float, float]] = {}  # holds four such waits in five
    fix: Mapping[int, float] = {}  # the chance that a threatened route is changed within 20 s
    risk: Mapping[int, float] = {}  # the chance that the threat does damage


class Operator(Protocol):
    def act(self, view: View) -> Decision:
        """Choose commands from what the screen shows."""


class Assistant(Protocol):
    def advise(self, view: View, state: OperatorState) -> Iterable[Advice]:
        """Yield what is worth doing, best first. One instance serves one trial."""
