"""Fits a model to stored trials."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from app.analysis.corpus import Corpus
from app.errors import Refusal
from app.models import OperatorModel
from app.version import code_version
from hmm.grammar import SYMBOLS
from hmm.learn.evaluation import Score, cross_validate, folds_by_group
from hmm.learn.selection import Selection, select
from hmm.model import Symbols
from hmm.naming import name_states


class Trained(NamedTuple):
    model: OperatorModel
    selection: Selection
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
) -> Trained:
    """With `folds`, also score the whole procedure on participants that it has not seen."""

    def learn(trials: list[Symbols]) -> Selection:
        return select(trials, len(SYMBOLS), sizes, restarts, seed, on_progress)

    held_out = None
    if folds:
        acted = [index for index, sequence in enumerate(corpus.sequences) if len(sequence)]
        people = corpus.people
        groups = [people[index] for index in acted]
        if len(set(groups)) < folds:
            raise Refusal(f"{folds} folds need {folds} participants; there are {len(set(groups))}")
        held_out = cross_validate(
            [corpus.sequences[index] for index in acted],
            folds_by_group(groups, folds, seed),
            lambda trials: learn(trials).model,
        )

    selection = learn(corpus.sequences)
    provenance = {
        "method": "baum-welch",
        "credit": credit,
        **corpus.summary(),
        "sizes": list(sizes),
        "restarts": restarts,
        "seed": seed,
        "log_likelihood": selection.best.fit.log_likelihood,
        "bic": selection.best.bic,
        "converged": selection.best.fit.converged,
        "held_out": held_out and {"folds": folds, **held_out._asdict()},
        "code_version": code_version(),
        "trained_on": " ".join(sorted(corpus.fingerprints)),
    }
    hmm = selection.model
    return Trained(
        OperatorModel(name, hmm, name_states(hmm, SYMBOLS), provenance), selection, held_out
    )
