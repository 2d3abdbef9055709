"""Works through stored trials: on every core, if there are enough to be worth it."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from app.analysis.trial_data import TrialData
from app.common.progress import Track
from app.store.listing import StoredTrial
from app.store.reader import Reader, open_reader

Result = TypeVar("Result")

_WORTH_WORKERS_MS = 2500  # of work in all; starting them takes about half of that
_AT_ONCE = 10  # trials
_INFERRING_MS = 40  # what an imported trial adds, having no stored estimates


def each_trial(
    reader: Reader,
    trials: Sequence[StoredTrial],
    work: Callable[[TrialData], Result],
    track: Track = iter,
    each_ms: float = 15,
) -> Iterator[Result]:
    """Yield each trial's result in order. Other processes must be able to import `work`.

    `each_ms` is about how long it takes for a trial.
    """
    total_ms = sum(each_ms + (0 if trial.model else _INFERRING_MS) for trial in trials)
    # Other processes would see a trial that is still running at another moment.
    if total_ms < _WORTH_WORKERS_MS or any(trial.status == "running" for trial in trials):
        results = (work(TrialData(reader, trial)) for trial in trials)
    else:
        from app.common.workers import in_processes

        parts = (trials[at : at + _AT_ONCE] for at in range(0, len(trials), _AT_ONCE))
        known = reader.is_all_readable, reader.damage
        jobs = [(reader.path.resolve(), *known, part, work) for part in parts]
        results = (own for part in in_processes(_in_a_worker, jobs) for own in part)
    return (result for _, result in zip(track(trials), results, strict=True))


def _in_a_worker(
    path: Path,
    is_all_readable: bool,
    damage: dict[int, set[str]],
    trials: Sequence[StoredTrial],
    work: Callable[[TrialData], Result],
) -> list[Result]:
    with open_reader(path) as reader:
        reader.is_all_readable, reader.damage = is_all_readable, damage
        return [work(TrialData(reader, trial)) for trial in trials]
