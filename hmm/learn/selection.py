"""Choosing the number of states by the Bayesian information criterion."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, inf, log
from statistics import median

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from hmm.learn.baum_welch import PSEUDO_COUNT, Fit, Options, baum_welch, random_start
from hmm.learn.lanes import LANES
from hmm.model import Hmm, Symbols

_SETTLING_ITERATIONS = 20
_MOST_PER_JOB = 64  # so that progress shows


@dataclass(frozen=True)
class Candidate:
    """The best restart of one size."""

    fit: Fit  # by maximum likelihood, as BIC assumes
    bic: float


@dataclass(frozen=True)
class Selection:
    candidates: dict[int, Candidate]
    trials: Sequence[Symbols]

    @property
    def best(self) -> Candidate:
        return min(self.candidates.values(), key=lambda candidate: candidate.bic)

    @cached_property
    def model(self) -> Hmm:
        """The best model, settled again with pseudo-counts, and with its commonest state first."""
        options = Options(_SETTLING_ITERATIONS, tolerance=-inf, pseudo_count=PSEUDO_COUNT)
        model = baum_welch(self.trials, [self.best.fit.model], options)[0].model
        return model.reordered(np.argsort(-model.occupancy()))


def bic(fit: Fit, actions: int) -> float:
    """Equation 15 in Boussemart et al. (2011). Lower is better."""
    return -2 * fit.log_likelihood + fit.model.free_parameters * log(actions)


def select(
    trials: Sequence[Symbols],
    alphabet: int,
    sizes: Sequence[int],
    restarts: int,
    seed: int,
    on_progress: Callable[[int], None] = lambda restarts_done: None,
    cores: int = -1,
) -> Selection:
    """Fit every size, and give those that could still win all the restarts.

    The result does not depend on `cores`.
    """
    fits: dict[int, list[Fit]] = {size: [] for size in sizes}
    actions = sum(len(trial) for trial in trials)

    def fit_batch(states: int, numbers: range) -> list[Fit]:
        starts = [random_start(states, alphabet, seed, number) for number in numbers]
        return baum_welch(trials, starts, Options())

    def fit_all(chosen: Collection[int], numbers: range) -> None:
        # A job's last starts leave lanes idle, so sizes are split only as far as the cores need.
        pieces = ceil(2 * effective_n_jobs(cores) / len(chosen)) if cores != 1 else 1
        per_job = min(_MOST_PER_JOB, LANES * ceil(len(numbers) / pieces / LANES))
        # The largest go first, so that no core is left with a long job at the end.
        jobs = (
            delayed(fit_batch)(states, numbers[first : first + per_job])
            for states in sorted(chosen, reverse=True)
            for first in range(0, len(numbers), per_job)
        )
        for batch in Parallel(n_jobs=cores, prefer="threads", return_as="generator")(jobs):
            fits[batch[0].model.states] += batch
            on_progress(len(batch))

    first = min(restarts, max(LANES, restarts // 4))
    fit_all(sizes, range(first))
    if restarts > first:
        contenders = _contenders(fits, actions)
        on_progress((len(fits) - len(contenders)) * (restarts - first))
        fit_all(contenders, range(first, restarts))
    best = {size: max(fits[size], key=lambda fit: fit.log_likelihood) for size in sorted(fits)}
    finished = {size: _finished(trials, fit) for size, fit in best.items()}
    return Selection({n: Candidate(fit, bic(fit, actions)) for n, fit in finished.items()}, trials)


def _contenders(fits: dict[int, list[Fit]], actions: int) -> list[int]:
    """Drop the sizes above the leader that trail it by more than further starts could gain.

    That is taken to be a state's share of the penalty, or twice the best start's lead over the
    middle one. Smaller sizes all stay: they are quick, and a rare start can gain them far more.
    """
    bics = {size: sorted(bic(fit, actions) for fit in own) for size, own in fits.items()}
    leader = min(bics, key=lambda size: bics[size][0])

    def margin(size: int) -> float:
        per_state = fits[size][0].model.free_parameters * log(actions) / size
        return max(per_state, 2 * (median(bics[size]) - bics[size][0]))

    return [n for n in bics if n <= leader + 1 or bics[n][0] - bics[leader][0] <= margin(n)]


def _finished(trials: Sequence[Symbols], fit: Fit) -> Fit:
    """Complete the iteration in the middle of which convergence showed, as hmmlearn does."""
    if not fit.converged:
        return fit
    last = baum_welch(trials, [fit.model], Options(max_iterations=1))[0]
    return replace(fit, model=last.model, history=(*fit.history, last.log_likelihood))
