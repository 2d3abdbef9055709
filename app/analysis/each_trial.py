"""Works through stored trials: on every core, if there are enough to be worth it."""

import gc
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TypeVar

from app.analysis.trial_data import TrialData
from app.common.progress import Track
from app.models.operator_model import load_model
from app.store.listing import StoredTrial
from app.store.reader import Reader, open_reader

Result = TypeVar("Result")

_WORTH_WORKERS, _AT_ONCE = 200, 25  # trials; an imported one counts for more, as it is inferred
_IMPORTED_COST = 4


def each_trial(
    reader: Reader,
    trials: Sequence[StoredTrial],
    work: Callable[[TrialData], Result],
    track: Track = iter,
) -> Iterator[Result]:
    """Yield each trial's result in order. Other processes must be able to import `work`."""
    cost = sum(1 if trial.model else _IMPORTED_COST for trial in trials)
    # Other processes would see a trial that is still running at another moment.
    if cost < _WORTH_WORKERS or any(trial.status == "running" for trial in trials):
        results = _worked(reader, trials, work)
    else:
        from app.common.workers import in_processes

        parts = (trials[at : at + _AT_ONCE] for at in range(0, len(trials), _AT_ONCE))
        jobs = [(reader.path.resolve(), reader.damage, part, work) for part in parts]
        results = chain.from_iterable(in_processes(_in_a_worker, jobs))
    return (result for _, result in zip(track(trials), results, strict=True))


def _worked(
    reader: Reader, trials: Sequence[StoredTrial], work: Callable[[TrialData], Result]
) -> Iterator[Result]:
    stand_in = load_model()
    return (work(TrialData(reader, trial, stand_in)) for trial in trials)


def _in_a_worker(
    path: Path,
    damage: dict[int, set[str]],
    trials: Sequence[StoredTrial],
    work: Callable[[TrialData], Result],
) -> list[Result]:
    gc.set_threshold(100_000)  # or a tenth of the time goes on searching for cycles
    with open_reader(path) as reader:
        reader.damage = damage
        return list(_worked(reader, trials, work))
