"""Choosing the number of states by the Bayesian information criterion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, inf, log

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
    """Fit every size from every restart. The result does not depend on `cores`."""

    def fit_batch(states: int, numbers: range) -> list[Fit]:
        starts = [random_start(states, alphabet, seed, number) for number in numbers]
        return baum_welch(trials, starts, Options())

    # A job's last starts leave lanes idle, so sizes are split only as far as the cores need.
    pieces = ceil(2 * effective_n_jobs(cores) / len(sizes)) if cores != 1 else 1
    per_job = min(_MOST_PER_JOB, LANES * ceil(restarts / pieces / LANES))
    # The largest go first, so that no core is left with a long job at the end.
    jobs = (
        delayed(fit_batch)(states, range(first, min(first + per_job, restarts)))
        for states in sorted(sizes, reverse=True)
        for first in range(0, restarts, per_job)
    )
    best: dict[int, Fit] = {}
    for fits in Parallel(n_jobs=cores, prefer="threads", return_as="generator")(jobs):
        for fit in fits:
            states = fit.model.states
            if states not in best or fit.log_likelihood > best[states].log_likelihood:
                best[states] = fit
        on_progress(len(fits))
    actions = sum(len(trial) for trial in trials)
    finished = {size: _finished(trials, fit) for size, fit in sorted(best.items())}
    return Selection({n: Candidate(fit, bic(fit, actions)) for n, fit in finished.items()}, trials)


def _finished(trials: Sequence[Symbols], fit: Fit) -> Fit:
    """Complete the iteration in the middle of which convergence showed, as hmmlearn does."""
    if not fit.converged:
        return fit
    last = baum_welch(trials, [fit.model], Options(max_iterations=1))[0]
    return replace(fit, model=last.model, history=(*fit.history, last.log_likelihood))
