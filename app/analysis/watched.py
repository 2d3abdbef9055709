"""What the panels need of a trial that is only watched, whether stored or live."""

from collections.abc import Iterator
from contextlib import contextmanager

from sim.core.commands import Command
from sim.core.view import View
from sim.core.world import World


class Watched:
    world: World
    now_ms: int

    @property
    def view(self) -> View:
        return self.world.view(self.now_ms)

    @property
    def running(self) -> bool:
        return self.world.running

    def submit(self, command: Command) -> bool:
        """Refuse a command, since this only watches."""
        return False

    @contextmanager
    def surviving(self, part: str) -> Iterator[None]:
        """Let faults through, since there is no data to protect."""
        yield
