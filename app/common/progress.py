"""Progress bars, on stderr."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from app.common import jobs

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
    hidden = jobs.is_job or (brief and not console.is_terminal)  # the launcher draws its own
    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, redirect_stdout=False, transient=brief, disable=hidden
    ) as bar:
        task = bar.add_task(label, total=total)
        place = len(jobs.state)

        def advance(steps: float) -> None:
            bar.advance(task, steps)
            jobs.state[place:] = [(label, bar.tasks[0].completed / total if total else None)]

        advance(0)
        try:
            yield advance
        finally:
            del jobs.state[place:]


def tracked(label: str, brief: bool = False) -> Track:
    def track(items: Sequence[Any]) -> Iterator[Any]:
        with progress(label, len(items), brief) as advance:
            for item in items:
                yield item
                advance(1)

    return track
