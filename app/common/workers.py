"""Runs jobs in worker processes: on every core, or on whichever joblib backend is active."""

import gc
from collections.abc import Callable, Iterator, Sequence
from itertools import starmap
from multiprocessing import parent_process
from typing import Any, Literal, TypeVar

from joblib import Parallel, delayed

from app.common.limits import OBJECTS_PER_COLLECTION
from app.common.progress import progress

Result = TypeVar("Result")


def in_processes(
    work: Callable[..., Result],
    arguments: Sequence[tuple[Any, ...]],
    label: str | Literal[False] = False,
) -> Iterator[Result]:
    """Yield each job's result, in order. With a label, progress is shown."""
    if parent_process():  # a worker's cores are taken already
        results = starmap(work, arguments)
    else:
        results = Parallel(-1, return_as="generator")(
            delayed(_in_a_worker)(work, own) for own in arguments
        )
    with progress(label, len(arguments)) as advance:
        for result in results:
            advance(1)
            yield result


def _in_a_worker(work: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    return work(*arguments)
