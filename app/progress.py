"""Progress bars, on stderr."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[float], None]]:
    """Yield a function that moves the bar on by some steps."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda steps: bar.advance(task, steps)


def tracked(label: str) -> Callable[[Sequence[Item]], Iterator[Item]]:
    def track(items: Sequence[Item]) -> Iterator[Item]:
        with progress(label, len(items)) as advance:
            for item in items:
                yield item
                advance(1)

    return track
