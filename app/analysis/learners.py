"""Every way to learn a model. A new one is a function like these, named in `app.catalogue`.

Each imports its own machinery, because SciPy and numba take a second to load.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from app.analysis.corpus import Played
from app.analysis.labelling import Labels
from app.errors import Refusal
from hmm.alphabet import SYMBOLS
from hmm.inference.tracking import Model
from hmm.model import Hmm
from hmm.naming import name_states

if TYPE_CHECKING:
    from hmm.learn.selection import Selection


class Task(NamedTuple):
    sizes: Sequence[int]
    restarts: int
    seed: int
    labels: Labels
    cores: int = -1
    on_progress: Callable[[float], None] = lambda share_of_one_fit: None


class Learnt(NamedTuple):
    model: Model
    names: tuple[str, ...]
    details: dict[str, Any]  # for the model file's provenance
    selection: "Selection | None" = None
    path: Sequence[Hmm] = ()  # the model after each iteration


def baum_welch(trials: Sequence[Played], task: Task) -> Learnt:
    from hmm.learn.selection import select

    selection = select(
        [trial.symbols for trial in trials],
        len(SYMBOLS),
        task.sizes,
        task.restarts,
        task.seed,
        lambda restarts: task.on_progress(restarts / task.restarts / len(task.sizes)),
        task.cores,
    )
    best, model = selection.best, selection.model
    details = {"sizes": list(task.sizes), "restarts": task.restarts, "bic": best.bic}
    details |= {"log_likelihood": best.fit.log_likelihood, "converged": best.fit.converged}
    return Learnt(model, name_states(model, SYMBOLS), details, selection)


def supervised(trials: Sequence[Played], task: Task) -> Learnt:
    from hmm.learn.supervised import classic

    return _from_labels([classic(*_labelled(trials, task.labels))], task.labels)


def smooth(trials: Sequence[Played], task: Task) -> Learnt:
    from hmm.learn.supervised import smooth

    return _from_labels(smooth(*_labelled(trials, task.labels)), task.labels)


def _labelled(trials: Sequence[Played], labels: Labels) -> tuple[Any, ...]:
    states = [labels.by_trial[trial.stored.trial_id] for trial in trials]
    return [trial.symbols for trial in trials], states, len(labels.names), len(SYMBOLS)


def _from_labels(path: list[Hmm], labels: Labels) -> Learnt:
    details = {"labels": labels.source, "coverage": labels.coverage}
    return Learnt(path[-1], labels.names, details, path=path)


def hsmm(trials: Sequence[Played], task: Task, plain: Learnt | None = None) -> Learnt:
    """It starts from the plain HMM that BIC chooses, and keeps that size."""
    from hmm.learn.hsmm import fit

    plain = plain or baum_welch(trials, task)
    assert isinstance(plain.model, Hmm)
    model = fit([trial.trace for trial in trials], plain.model)
    details = {"sizes": list(task.sizes), "restarts": task.restarts}
    return Learnt(model, name_states(model.chain, SYMBOLS), details, plain.selection)


def context(trials: Sequence[Played], task: Task) -> Learnt:
    """It takes the largest size asked for that it can name."""
    from hmm.learn.context import MAX_STATES, fit

    if not (sizes := [size for size in task.sizes if size <= MAX_STATES]):
        raise Refusal(f"--states: the context model has at most {MAX_STATES} states")
    traces, people = [trial.trace for trial in trials], [trial.person for trial in trials]
    model, names, strength = fit(traces, people, max(sizes), task.seed)
    return Learnt(model, names, {"prior_strength": strength})
