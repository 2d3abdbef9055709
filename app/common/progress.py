"""Progress bars, on stderr."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

Track = Callable[[Sequence[Any]], Iterable[Any]]  # `iter` shows nothing


@contextmanager
def progress(
    label: str | Literal[False], total: int | None, brief: bool = False
) -> Iterator[Callable[[float], None]]:
    """Yield a function that moves the bar on. Without a total it pulses; a brief one then goes."""
    if not label:
        yield lambda steps: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    console = Console(stderr=True)
    hidden = brief and not console.is_terminal
    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, redirect_stdout=False, transient=brief, disable=hidden
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda steps: bar.advance(task, steps)


def tracked(label: str, brief: bool = False) -> Track:
    def track(items: Sequence[Any]) -> Iterator[Any]:
        with progress(label, len(items), brief) as advance:
            for item in items:
                yield item
                advance(1)

    return track
