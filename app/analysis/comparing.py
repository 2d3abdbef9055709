"""Runs the comparison of Boussemart et al. (2011) on stored trials, and judges its claims."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np

from app.analysis.corpus import Corpus
from app.analysis.labelling import Labels
from app.errors import Refusal
from hmm.grammar import SYMBOLS
from hmm.learn.comparison import Tally, Task, held_out, learn_all, with_interval
from hmm.learn.evaluation import folds_by_group
from hmm.model import Array, Hmm

PAPERS_LEARNERS = ("supervised", "smooth", "baum-welch")
_SETTLED_BITS = 0.01
_NOT_MALE = np.array([symbol.startswith(("uuv", "hale")) for symbol in SYMBOLS])


class Comparison(NamedTuple):
    figures: dict[str, Any]  # what --json prints
    models: dict[str, Hmm]  # fitted to all the trials
    curves: dict[str, Array]


def splits_of(corpus: Corpus, folds: int, hold_out: int | None, seed: int) -> list[set[Hashable]]:
    """Folds that test everyone once; or, as in the paper, `folds` random draws of a few people."""
    people = list(dict.fromkeys(corpus.acted(corpus.people)))
    if len(people) < (needed := hold_out + 1 if hold_out else folds):
        raise Refusal(f"this split needs {needed} participants who acted, not {len(people)}")
    if hold_out:
        random = np.random.default_rng(seed)
        return [
            {people[i] for i in random.choice(len(people), hold_out, replace=False)}
            for _ in range(folds)
        ]
    fold_of = folds_by_group(people, folds, seed)
    return [
        {p for p, at in zip(people, fold_of, strict=True) if at == fold} for fold in range(folds)
    ]


def compare(
    corpus: Corpus,
    labels: Labels,
    splits: list[set[Hashable]],
    task: Task,
    on_progress: Callable[[int], None],
) -> Comparison:
    trials, states = corpus.acted(corpus.sequences), corpus.acted(labels.sequences)
    people = corpus.acted(corpus.people)
    tallies = held_out(trials, states, people, splits, task, on_progress)
    paths, selection = learn_all(trials, states, task, on_progress)
    models = {name: path[-1] for name, path in paths.items()}
    curves = {name: tallies[name].curve() for name in PAPERS_LEARNERS}
    learners = {}
    for name, tally in tallies.items():
        actions, bits, right = tally.totals().T
        learners[name] = {
            "bits_per_action": with_interval(bits, actions),
            "top_guess": with_interval(right, actions),
            "iterations": _settles_after(curves[name]) if name in curves else None,
        }
    figures = {
        **corpus.summary(),
        "labels": labels.source,
        "coverage": labels.coverage,
        "people_tested": len(tallies["smooth"].by_person),
        "bic": {size: candidate.bic for size, candidate in selection.candidates.items()},
        "states_by_bic": selection.model.states,
        "learners": learners,
    }
    figures["claims"] = [
        {"claim": claim, "verdict": verdict, "evidence": evidence}
        for claim, verdict, evidence in _claims(figures, tallies, models)
    ]
    return Comparison(figures, models, curves)


def _settles_after(curve: Array) -> int:
    """The iteration from which the held-out score stays close to its last value."""
    unsettled = np.flatnonzero(np.abs(curve - curve[-1]) > _SETTLED_BITS)
    return int(unsettled[-1]) + 1 if len(unsettled) else 1


def _claims(
    figures: dict[str, Any], tallies: dict[str, Tally], models: dict[str, Hmm]
) -> Iterator[tuple[str, str, str]]:
    def verdict(holds: bool) -> str:
        return "holds" if holds else "does not hold"

    size = figures["states_by_bic"]
    yield "BIC chooses four states.", verdict(size == 4), f"It chooses {size}."
    for claim, better, worse in (
        (
            "Unsupervised learning forecasts better than classic supervised.",
            "baum-welch",
            "supervised",
        ),
        ("Unsupervised learning forecasts better than smooth supervised.", "baum-welch", "smooth"),
        ("Smooth supervised learning forecasts better than classic.", "smooth", "supervised"),
    ):
        (actions, ours, _), (_, theirs, _) = tallies[better].totals().T, tallies[worse].totals().T
        gain, low, high = with_interval(theirs - ours, actions)
        result = "undecided" if low <= 0 <= high or len(actions) < 3 else verdict(gain > 0)
        yield claim, result, f"It saves {gain:.3f} bits per action ({low:.3f} to {high:.3f})."
    classic, smooth, unsupervised = (
        figures["learners"][name]["iterations"] for name in PAPERS_LEARNERS
    )
    yield (
        "Classic converges first, then unsupervised, then smooth.",
        verdict(classic < unsupervised < smooth),
        f"They take {classic}, {unsupervised} and {smooth} iterations.",
    )
    classic, smooth, unsupervised = (
        models[name].emission[:, _NOT_MALE].sum(axis=1).max() for name in PAPERS_LEARNERS
    )
    yield (
        "Only the unsupervised model gives UUVs and HALEs a state of their own.",
        verdict(bool(unsupervised > 0.8 > max(classic, smooth))),
        f"Their largest share of a state is {unsupervised:.0%}, against {classic:.0%} (classic) "
        f"and {smooth:.0%} (smooth); over 80% counts as their own.",
    )
