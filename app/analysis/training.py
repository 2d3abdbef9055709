"""Fits a model to stored trials."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from app.analysis.corpus import Corpus
from app.analysis.labelling import Labels
from app.errors import Refusal
from app.models import OperatorModel
from app.version import code_version
from hmm.grammar import SYMBOLS
from hmm.learn.evaluation import Score, cross_validate, folds_by_group
from hmm.learn.selection import Selection, select
from hmm.model import Hmm
from hmm.naming import name_states


class Trained(NamedTuple):
    model: OperatorModel
    selection: Selection | None  # only Baum-Welch chooses a size
    held_out: Score | None


def train(
    corpus: Corpus,
    name: str,
    sizes: Sequence[int],
    restarts: int,
    seed: int = 0,
    folds: int | None = None,
    credit: str | None = None,
    on_progress: Callable[[int], None] = lambda restarts_done: None,
    method: str = "baum-welch",
    labels: Labels | None = None,
) -> Trained:
    """With `folds`, also score the whole procedure on participants that it has not seen."""
    trials, people = corpus.acted(corpus.sequences), corpus.acted(corpus.people)
    states = corpus.acted(labels.sequences) if labels else []

    def learn(used: Sequence[int]) -> tuple[Hmm, Selection | None]:
        own = [trials[index] for index in used]
        if labels is None:
            selection = select(own, len(SYMBOLS), sizes, restarts, seed, on_progress)
            return selection.model, selection
        from hmm.learn.supervised import classic, smooth  # SciPy, which Baum-Welch does without

        task = (
            own,
            [states[index] for index in used],
            len(labels.names),
            len(SYMBOLS),
        )
        on_progress(len(sizes) * restarts)
        return classic(*task) if method == "supervised" else smooth(*task)[-1], None

    held_out = None
    if folds:
        if len(set(people)) < folds:
            raise Refusal(f"{folds} folds need {folds} participants, not {len(set(people))}")
        held_out = cross_validate(
            trials, folds_by_group(people, folds, seed), lambda used: learn(used)[0]
        )

    hmm, selection = learn(range(len(trials)))
    provenance: dict[str, Any] = {"method": method, "credit": credit, **corpus.summary()}
    if labels:
        provenance |= {"labels": labels.source, "coverage": labels.coverage}
    if selection:
        best = selection.best
        provenance |= {"sizes": list(sizes), "restarts": restarts, "seed": seed, "bic": best.bic}
        provenance |= {"log_likelihood": best.fit.log_likelihood, "converged": best.fit.converged}
    provenance |= {
        "held_out": held_out and {"folds": folds, **held_out._asdict()},
        "code_version": code_version(),
        "trained_on": " ".join(sorted(corpus.fingerprints)),
    }
    names = labels.names if labels else name_states(hmm, SYMBOLS)
    return Trained(OperatorModel(name, hmm, names, provenance), selection, held_out)
