"""Scores the five learners and the baselines on the same held-out actions."""

from collections.abc import Hashable, Sequence
from functools import partial
from math import log
from typing import Any, NamedTuple

import numpy as np

from app.analysis import learners
from app.analysis.claims import BY_BIC, ONE_STATE, PAPERS_LEARNERS, claims
from app.analysis.corpus import Corpus, Played
from app.analysis.learners import Learnt, Task
from app.analysis.splits import Split, across_scenarios, by_person, side_by_side
from hmm.alphabet import SYMBOLS
from hmm.inference.tracking import follow
from hmm.learn import baselines
from hmm.learn.baum_welch import PSEUDO_COUNT, Options, baum_welch, counts_of
from hmm.learn.evaluation import FIGURES, figures_of, with_interval
from hmm.learn.selection import Selection
from hmm.model import Array, Hmm
from hmm.naming import name_states

_SETTLED_BITS = 0.01


class Comparison(NamedTuple):
    figures: dict[str, Any]  # what --json prints
    models: dict[str, Learnt]  # fitted to all the trials
    curves: dict[str, Array]  # held-out bits per action, by iteration
    context_chain: Hmm


class _Tested(NamedTuple):
    sums: dict[str, list[tuple[Hashable, Array]]]
    bits_by_iteration: dict[str, list[float]]


def steps_in(corpus: Corpus, splits: Sequence[Split]) -> int:
    """For the progress bar."""
    return 2 * (len(splits) + 1) + len(across_scenarios(corpus.acted))


def compare(corpus: Corpus, splits: Sequence[Split], task: Task) -> Comparison:
    task = task._replace(cores=1)
    trials, crossings = corpus.acted, across_scenarios(corpus.acted)
    jobs: list[Any] = [partial(_learn_all, trials, task)]
    jobs += [partial(_test, split, task) for split in splits]
    jobs += [partial(_cross, split, task) for split in crossings.values()]
    models, *results = side_by_side(jobs)
    tested: list[_Tested] = results[: len(splits)]

    sums = {name: by_person(s for t in tested for s in t.sums[name]) for name in tested[0].sums}
    actions = sum(len(trial.actions) for split in splits for trial in split.unseen)
    curves = {
        n: _total([t.bits_by_iteration[n] for t in tested]) / actions for n in PAPERS_LEARNERS
    }
    selection = models[BY_BIC].selection
    figures = {
        **corpus.summary(),
        "labels": task.labels.source,
        "coverage": task.labels.coverage,
        "people_tested": len(sums["smooth"]),
        "bic": {size: candidate.bic for size, candidate in selection.candidates.items()},
        "states_by_bic": selection.model.states,
        "learners": {
            name: {figure: with_interval(own, figure) for figure in FIGURES}
            | {"iterations": _settles_after(curves[name]) if name in curves else None}
            for name, own in sums.items()
        },
        "hidden_states_add": {
            figure: with_interval(sums["context"], figure, less=sums[ONE_STATE])
            for figure in FIGURES
        },
        "across_scenarios": [
            {"trained_on": trained_on, "scored_on": scored_on, **scores}
            for (trained_on, scored_on), scores in zip(
                crossings, results[len(splits) :], strict=True
            )
        ],
    }
    figures["claims"] = claims(figures, sums, {n: models[n].model for n in PAPERS_LEARNERS})
    return Comparison(figures, models, curves, _on_average(models["context"], trials))


def _learn_all(trials: Sequence[Played], task: Task) -> dict[str, Learnt]:
    symbols, labelled = [trial.symbols for trial in trials], len(task.labels.names)
    every_size = learners.baum_welch(trials, task._replace(sizes=sorted({*task.sizes, labelled})))
    assert every_size.selection
    candidates = every_size.selection.candidates
    selection = Selection({size: candidates[size] for size in task.sizes}, symbols)
    by_bic = Learnt(selection.model, name_states(selection.model, SYMBOLS), {}, selection)
    # The winning start is run again, to see it after each iteration.
    path, one_step = [candidates[labelled].fit.start], Options(1, pseudo_count=PSEUDO_COUNT)
    for _ in candidates[labelled].fit.history[1:]:
        path.append(baum_welch(symbols, path[-1:], one_step)[0].model)
    models = {
        "frequencies": Learnt(baselines.frequencies(symbols, len(SYMBOLS)), (), {}),
        "previous action": Learnt(baselines.previous_action(symbols, len(SYMBOLS)), (), {}),
        "supervised": learners.supervised(trials, task),
        "smooth": learners.smooth(trials, task),
        "baum-welch": Learnt(path[-1], name_states(path[-1], SYMBOLS), {}, path=path),
        BY_BIC: by_bic,
        "hsmm": learners.hsmm(trials, task, by_bic),
        "context": learners.context(trials, task._replace(sizes=range(5))),
    }
    task.on_progress(1)
    return models


def _test(split: Split, task: Task) -> _Tested:
    """All the unseen people's actions count, labelled or not."""
    models = _learn_all(split.seen, task)
    models[ONE_STATE] = learners.context(split.seen, task._replace(sizes=[1]))
    unseen = [trial.symbols for trial in split.unseen]
    return _Tested(
        {name: split.sums(learnt.model) for name, learnt in models.items()},
        {
            name: [
                -counts_of(unseen, model.initial, model.transition, model.emission)[0] / log(2)
                for model in models[name].path
            ]
            for name in PAPERS_LEARNERS
        },
    )


def _cross(split: Split, task: Task) -> dict[str, Any]:
    models = {
        "context": learners.context(split.seen, task._replace(sizes=range(5))).model,
        "previous action": baselines.previous_action([t.symbols for t in split.seen], len(SYMBOLS)),
    }
    task.on_progress(1)
    return {name: figures_of(by_person(split.sums(model))) for name, model in models.items()}


def _total(curves: list[list[float]]) -> Array:
    """A split that has converged keeps its last value."""
    longest = max(map(len, curves))
    return np.asarray(sum(np.pad(c, (0, longest - len(c)), mode="edge") for c in curves))


def _settles_after(curve: Array) -> int:
    """The iteration from which the held-out score stays close to its last value."""
    unsettled = np.flatnonzero(np.abs(curve - curve[-1]) > _SETTLED_BITS)
    return int(unsettled[-1]) + 1 if len(unsettled) else 1


def _on_average(learnt: Learnt, trials: Sequence[Played]) -> Hmm:
    """A model's transitions and emissions over all the situations met, by its filtered states."""
    states = learnt.model.states
    moves, emitted = np.full((states, states), 1e-9), np.full((states, len(SYMBOLS)), 1e-9)
    for trial in trials:
        beliefs = np.array([belief for _, belief in follow(learnt.model, trial.trace)])
        moves += beliefs[:-1].T @ beliefs[1:]
        emitted += beliefs.T @ np.eye(len(SYMBOLS))[trial.symbols]
    rows = (counts / counts.sum(axis=-1, keepdims=True) for counts in (moves[0], moves, emitted))
    return Hmm(*rows)
