"""Scores the learners and the baselines on the same held-out actions."""

from collections.abc import Hashable, Sequence
from functools import partial
from math import log
from typing import Any, NamedTuple

import numpy as np

from app.common.progress import progress
from app.models.operator_model import OperatorModel
from app.training import learners
from app.training.claims import BY_BIC, ONE_STATE, PAPERS_LEARNERS, claims
from app.training.corpus import Corpus, CorpusTrial
from app.training.forecasting import ScoredTrial
from app.training.learners import FitResult, TrainingOptions
from app.training.outlook_comparison import (
    ONE_SLOW_STATE,
    OUTLOOK,
    fit_outlooks,
    outlook_figures,
)
from app.training.request import TrainingRequest
from app.training.splits import Split, across_scenarios, by_participant, by_person, side_by_side
from hmm.alphabet import SYMBOLS
from hmm.inference.context import ContextModel
from hmm.inference.outlook import OutlookModel
from hmm.inference.slow_states import SlowStates
from hmm.inference.tracking import follow
from hmm.learn import baselines
from hmm.learn.baum_welch import PSEUDO_COUNT, Options, baum_welch, counts_of
from hmm.learn.evaluation import FIGURES, figures_of, with_interval
from hmm.learn.outlook import USUAL_STATES
from hmm.learn.selection import Selection
from hmm.learn.slow_states import fit_slow_states
from hmm.model import Array, Hmm
from hmm.moments import ACTIVITIES
from hmm.naming import name_states

_SETTLED_BITS = 0.01


class Comparison(NamedTuple):
    figures: dict[str, Any]  # what --json prints
    models: dict[str, FitResult]  # fitted to all the trials
    curves: dict[str, Array]  # held-out bits per action, by iteration
    context_chain: Hmm
    slow_states: SlowStates


class _Tested(NamedTuple):
    sums: dict[str, list[tuple[Hashable, Array]]]
    bits_by_iteration: dict[str, list[float]]
    outlook_scores: dict[str, list[ScoredTrial]]


def compare(corpus: Corpus, request: TrainingRequest, show: bool = False) -> Comparison:
    trials, crossings = corpus.acted, across_scenarios(corpus.acted)
    options = TrainingOptions.of(request, corpus)
    splits = by_participant(trials, request.folds or 5, request.seed, request.hold_out)
    outlooks = fit_outlooks(splits, request.seed, show)
    with progress(show and "Comparing", 2 * (len(splits) + 1) + len(crossings)) as advance:
        options = options._replace(cores=1, on_progress=advance)
        jobs: list[Any] = [partial(_learn_all, trials, options)]
        jobs += [partial(_test, *own, options) for own in zip(splits, outlooks, strict=True)]
        jobs += [partial(_cross, split, options) for split in crossings.values()]
        models, *results = side_by_side(jobs)
    tested: list[_Tested] = results[: len(splits)]

    sums = {name: by_person(s for t in tested for s in t.sums[name]) for name in tested[0].sums}
    actions = sum(len(trial.actions) for split in splits for trial in split.unseen)
    curves = {
        n: _total([t.bits_by_iteration[n] for t in tested]) / actions for n in PAPERS_LEARNERS
    }
    selection = models[BY_BIC].selection
    figures = {
        "left_out": corpus.chosen.left_out,
        **corpus.summary(),
        "labels": options.labels.source,
        "coverage": options.labels.coverage,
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
    figures |= outlook_figures([own.outlook_scores for own in tested])
    figures["claims"] = claims(figures, sums, {n: models[n].model for n in PAPERS_LEARNERS})
    slow_states = fit_slow_states([trial.packed.timeline for trial in trials], USUAL_STATES)
    return Comparison(figures, models, curves, _on_average(models["context"], trials), slow_states)


def _learn_all(trials: Sequence[CorpusTrial], options: TrainingOptions) -> dict[str, FitResult]:
    symbols, labelled = [trial.symbols for trial in trials], len(options.labels.names)
    every_size = learners.baum_welch(
        trials, options._replace(sizes=sorted({*options.sizes, labelled}))
    )
    assert every_size.selection
    candidates = every_size.selection.candidates
    selection = Selection({size: candidates[size] for size in options.sizes}, symbols)
    by_bic = FitResult(selection.model, name_states(selection.model, SYMBOLS), {}, selection)
    # The winning start is run again, to see it after each iteration.
    path, one_step = [candidates[labelled].fit.start], Options(1, pseudo_count=PSEUDO_COUNT)
    for _ in candidates[labelled].fit.history[1:]:
        path.append(baum_welch(symbols, path[-1:], one_step)[0].model)
    models = {
        "frequencies": FitResult(baselines.frequencies(symbols, len(SYMBOLS)), (), {}),
        "previous action": FitResult(baselines.previous_action(symbols, len(SYMBOLS)), (), {}),
        "supervised": learners.supervised(trials, options),
        "smooth": learners.smooth(trials, options),
        "baum-welch": FitResult(path[-1], name_states(path[-1], SYMBOLS), {}, path=path),
        BY_BIC: by_bic,
        "hsmm": learners.hsmm(trials, options, by_bic),
        "context": learners.context(trials, options._replace(sizes=range(5))),
    }
    options.on_progress(1)
    return models


def _test(split: Split, outlooks: dict[str, OutlookModel], options: TrainingOptions) -> _Tested:
    """Score every learner on all of the unseen people's actions, labelled or not."""
    models = _learn_all(split.seen, options)
    models[ONE_STATE] = learners.context(split.seen, options._replace(sizes=[1]))
    unseen = [trial.symbols for trial in split.unseen]

    def bits(model: Hmm) -> float:
        return -counts_of(unseen, model.initial, model.transition, model.emission)[0] / log(2)

    sums = {name: split.sums(fitted.model) for name, fitted in models.items()}
    sums |= {name: split.sums(outlooks[name]) for name in (ONE_SLOW_STATE, OUTLOOK)}
    curves = {name: list(map(bits, models[name].path)) for name in PAPERS_LEARNERS}
    ahead = [OperatorModel("context", models["context"].model, models["context"].names, {})]
    ahead += [OperatorModel(name, own, ACTIVITIES, {}) for name, own in outlooks.items()]
    return _Tested(sums, curves, {model.name: split.outlook_scores(model) for model in ahead})


def _cross(split: Split, options: TrainingOptions) -> dict[str, Any]:
    models = {
        "context": learners.context(split.seen, options._replace(sizes=range(5))).model,
        "previous action": baselines.previous_action([t.symbols for t in split.seen], len(SYMBOLS)),
    }
    options.on_progress(1)
    return {name: figures_of(by_person(split.sums(model))) for name, model in models.items()}


def _total(curves: list[list[float]]) -> Array:
    """Add the splits' curves up. One that has converged keeps its last value."""
    longest = max(map(len, curves))
    return np.asarray(sum(np.pad(c, (0, longest - len(c)), mode="edge") for c in curves))


def _settles_after(curve: Array) -> int:
    """The iteration from which the held-out score stays close to its last value."""
    unsettled = np.flatnonzero(np.abs(curve - curve[-1]) > _SETTLED_BITS)
    return int(unsettled[-1]) + 1 if len(unsettled) else 1


def _on_average(fitted: FitResult, trials: Sequence[CorpusTrial]) -> Hmm:
    """A model's transitions and emissions over all the situations met, by its filtered states."""
    assert isinstance(fitted.model, ContextModel)
    states = fitted.model.states
    moves, emitted = np.full((states, states), 1e-9), np.full((states, len(SYMBOLS)), 1e-9)
    for trial in trials:
        beliefs = np.array([belief for _, belief in follow(fitted.model, trial.trace)])
        moves += beliefs[:-1].T @ beliefs[1:]
        emitted += beliefs.T @ np.eye(len(SYMBOLS))[trial.symbols]
    rows = (counts / counts.sum(axis=-1, keepdims=True) for counts in (moves[0], moves, emitted))
    return Hmm(*rows)
