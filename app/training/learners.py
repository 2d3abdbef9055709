"""Every way to learn a model. A new one is a function like these, named in `request.METHODS`.

Each imports its own machinery, because SciPy and numba take a second to load.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from app.common.errors import Refusal
from app.training.corpus import Corpus, CorpusTrial
from app.training.labelling import Labels, label
from app.training.request import TrainingRequest
from hmm.alphabet import SYMBOLS
from hmm.inference.slow_states import MAX_SLOW_STATES
from hmm.inference.tracking import Model
from hmm.model import Hmm
from hmm.moments import ACTIVITIES
from hmm.naming import name_states

if TYPE_CHECKING:
    from hmm.learn.selection import Selection


class TrainingOptions(NamedTuple):
    sizes: Sequence[int]
    restarts: int
    seed: int
    labels: Labels
    cores: int = -1
    on_progress: Callable[[float], None] = lambda share_of_one_fit: None

    @classmethod
    def of(cls, request: TrainingRequest, corpus: Corpus) -> "TrainingOptions":
        labels = label(corpus, Path(request.labels) if request.labels else None)
        return cls(request.sizes, request.restarts, request.seed, labels)


class FitResult(NamedTuple):
    model: Model
    names: tuple[str, ...]
    details: dict[str, Any]  # for the model file's provenance
    selection: "Selection | None" = None
    path: Sequence[Hmm] = ()  # the model after each iteration


def baum_welch(trials: Sequence[CorpusTrial], options: TrainingOptions) -> FitResult:
    from hmm.learn.selection import select

    def report(restarts_done: int) -> None:
        options.on_progress(restarts_done / options.restarts / len(options.sizes))

    symbols, starts = [trial.symbols for trial in trials], (options.restarts, options.seed)
    selection = select(symbols, len(SYMBOLS), options.sizes, *starts, report, options.cores)
    best, model = selection.best, selection.model
    details = {"sizes": list(options.sizes), "restarts": options.restarts, "bic": best.bic}
    details |= {"log_likelihood": best.fit.log_likelihood, "converged": best.fit.converged}
    return FitResult(model, name_states(model, SYMBOLS), details, selection)


def supervised(trials: Sequence[CorpusTrial], options: TrainingOptions) -> FitResult:
    from hmm.learn.supervised import classic

    return _from_labels([classic(*_labelled(trials, options.labels))], options.labels)


def smooth(trials: Sequence[CorpusTrial], options: TrainingOptions) -> FitResult:
    from hmm.learn.supervised import smooth

    return _from_labels(smooth(*_labelled(trials, options.labels)), options.labels)


def _labelled(trials: Sequence[CorpusTrial], labels: Labels) -> tuple[Any, ...]:
    states = [labels.by_trial[trial.stored.trial_id] for trial in trials]
    return [trial.symbols for trial in trials], states, len(labels.names), len(SYMBOLS)


def _from_labels(path: list[Hmm], labels: Labels) -> FitResult:
    details = {"labels": labels.source, "coverage": labels.coverage}
    return FitResult(path[-1], labels.names, details, path=path)


def hsmm(
    trials: Sequence[CorpusTrial], options: TrainingOptions, plain: FitResult | None = None
) -> FitResult:
    """Fit the semi-Markov model, from the plain HMM that BIC chooses and at that size."""
    from hmm.learn.hsmm import fit

    plain = plain or baum_welch(trials, options)
    assert isinstance(plain.model, Hmm)
    model = fit([trial.trace for trial in trials], plain.model)
    details = {"sizes": list(options.sizes), "restarts": options.restarts}
    return FitResult(model, name_states(model.chain, SYMBOLS), details, plain.selection)


def context(trials: Sequence[CorpusTrial], options: TrainingOptions) -> FitResult:
    """Fit the context model, at the largest size asked for that it can name."""
    from hmm.learn.context import MAX_STATES, fit

    if not (sizes := [size for size in options.sizes if size <= MAX_STATES]):
        raise Refusal(f"--states: the context model has at most {MAX_STATES} states")
    traces, people = [trial.trace for trial in trials], [trial.person for trial in trials]
    model, names, strength = fit(traces, people, max(sizes), options.seed)
    return FitResult(model, names, {"prior_strength": strength})


def outlook(trials: Sequence[CorpusTrial], options: TrainingOptions) -> FitResult:
    """Fit the outlook model, with the number of slow states that is nearest to the usual four."""
    from hmm.learn.outlook import USUAL_STATES, fit, tune

    if (states := min(options.sizes, key=lambda n: abs(n - USUAL_STATES))) > MAX_SLOW_STATES:
        raise Refusal(f"--states: the outlook model has at most {MAX_SLOW_STATES} slow states")
    packed = [trial.packed for trial in trials]
    options.on_progress(0.2)
    tuning = tune(packed, [trial.person for trial in trials], states, options.seed)
    options.on_progress(0.45)
    model = fit(packed, states, tuning, options.seed)
    return FitResult(model, ACTIVITIES, {"tuning": tuning._asdict()})
