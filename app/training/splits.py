"""Ways to hold trials out, and running a job for each on all cores."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from app.common.errors import Refusal
from app.models.operator_model import OperatorModel
from app.training.corpus import CorpusTrial
from app.training.forecasting import ScoredTrial, forecasts_of, foresee, scored
from hmm.inference.tracking import Model
from hmm.learn.evaluation import folds_by_group, pooled_log_normal, sums_of
from hmm.model import Array

Result = TypeVar("Result")


class Split(NamedTuple):
    seen: list[CorpusTrial]
    unseen: list[CorpusTrial]

    def sums(self, model: Model) -> list[tuple[Hashable, Array]]:
        """Each unseen trial's person and score."""
        pooled = pooled_log_normal([gap for trial in self.seen for gap in trial.gaps_s])
        return [(t.person, sums_of(forecasts_of(model, t), pooled)) for t in self.unseen]

    def outlook_scores(self, model: OperatorModel) -> list[ScoredTrial]:
        return [scored(foresee(model, trial)[1], trial) for trial in self.unseen]


def by_person(sums: Iterable[tuple[Hashable, Array]]) -> Array:
    totals: dict[Hashable, Array] = {}
    for person, own in sums:
        totals[person] = totals.get(person, 0) + own
    return np.array(list(totals.values()))


def by_participant(
    trials: Sequence[CorpusTrial], folds: int, seed: int, hold_out: int | None = None
) -> list[Split]:
    """Folds that test everyone once; or, as in the paper, `folds` random draws of a few people."""
    people = list(dict.fromkeys(trial.person for trial in trials))
    if len(people) < (needed := hold_out + 1 if hold_out else folds):
        raise Refusal(f"this split needs {needed} participants who acted, not {len(people)}")
    if hold_out:
        random = np.random.default_rng(seed)
        draws = [random.choice(len(people), hold_out, replace=False) for _ in range(folds)]
    else:
        fold_of = np.array(folds_by_group(people, folds, seed))
        draws = [np.flatnonzero(fold_of == fold) for fold in range(folds)]
    return [
        Split(*([t for t in trials if (t.person in tested) == side] for side in (False, True)))
        for tested in ({people[index] for index in draw} for draw in draws)
    ]


def across_scenarios(trials: Sequence[CorpusTrial]) -> dict[tuple[str, str], Split]:
    """Each of the two commonest scenarios, learnt to forecast the other."""
    groups: dict[str, list[CorpusTrial]] = {}
    for trial in trials:
        if trial.stored.scenario:
            groups.setdefault(trial.stored.scenario, []).append(trial)
    names = sorted(sorted(groups, key=lambda name: -len(groups[name]))[:2])
    return {(a, b): Split(groups[a], groups[b]) for a in names for b in names if a != b}


def side_by_side(jobs: Sequence[Callable[[], Result]]) -> list[Result]:
    """Run jobs in threads. Linear algebra keeps to one, so its sums are the same on any PC."""
    import scipy.linalg  # noqa: F401  # the limit reaches only libraries that are loaded
    from joblib import Parallel, delayed
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        return list(Parallel(n_jobs=-1, prefer="threads")(delayed(job)() for job in jobs))
