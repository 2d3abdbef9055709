"""What a synthetic operator and an assistant must offer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from sim.core.commands import Advice, Command
from sim.core.view import View


class Decision(NamedTuple):
    commands: Sequence[Command] = ()
    busy_ms: int = 0  # until the next look; with no commands, 0 waits for the next event


class Operator(Protocol):
    def act(self, view: View) -> Decision:
        """Choose commands from what the screen shows."""


class Assistant(Protocol):
    def advise(self, view: View, state: Mapping[str, float]) -> Iterable[Advice]:
        """Yield what is worth doing, best first. `state` is each operator state's probability."""
