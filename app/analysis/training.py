"""Fits a model to stored trials and, given folds, scores it and sets its alerts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np

from app.analysis import alerting
from app.analysis.corpus import Corpus, Played
from app.analysis.learners import Learnt, Task
from app.analysis.splits import Split, by_participant, by_person, side_by_side
from app.catalogue import LEARNERS
from app.model_files import AlertSettings
from app.models import OperatorModel
from app.version import code_version
from hmm.inference.alerts import DEFAULT_FALSE_ALARMS, trials_needed
from hmm.learn.evaluation import figures_of


class Trained(NamedTuple):
    model: OperatorModel
    learnt: Learnt


def train(
    corpus: Corpus,
    name: str,
    method: str,
    task: Task,
    folds: int | None = None,
    false_alarms: float = DEFAULT_FALSE_ALARMS,
    credit: str | None = None,
) -> Trained:
    """With `folds`, the whole procedure is repeated without each group of participants."""
    splits = by_participant(corpus.acted, folds, task.seed) if folds else []
    learner = resolve_name(LEARNERS[method])

    def fit(trials: Sequence[Played]) -> Learnt:
        shares: list[float] = []  # of this fit, as far as its learner reports them

        def report(share: float) -> None:
            shares.append(share)
            task.on_progress(share)

        learnt: Learnt = learner(
            trials, task._replace(cores=1 if splits else -1, on_progress=report)
        )
        task.on_progress(1 - sum(shares))
        return learnt

    subsets = corpus.acted, *(split.seen for split in splits)
    whole, *parts = side_by_side([partial(fit, trials) for trials in subsets])
    provenance: dict[str, Any] = {"method": method, "credit": credit, **corpus.summary()}
    provenance |= {"seed": task.seed, **whole.details, "held_out": None}
    alerts = None
    if splits:
        sums = (own for s, part in zip(splits, parts, strict=True) for own in s.sums(part.model))
        provenance["held_out"] = {"folds": folds, **figures_of(by_person(sums))}
        if len(corpus.acted) >= trials_needed(false_alarms):
            models = [OperatorModel(name, part.model, part.names, {}) for part in parts]
            alerts, provenance["held_out"]["alerts"] = _alerts(splits, models, false_alarms)
        task.on_progress(1)
    trained_on = " ".join(sorted(trial.fingerprint for trial in corpus.trials))
    provenance |= {"code_version": code_version(), "trained_on": trained_on}
    return Trained(OperatorModel(name, whole.model, whole.names, provenance, alerts), whole)


def _alerts(
    splits: Sequence[Split], models: Sequence[OperatorModel], false_alarms: float
) -> tuple[AlertSettings, dict[str, Any]]:
    """Thresholds from all folds; and how each fold fares under those of the others."""
    tested = [(fold, trial) for fold, split in enumerate(splits) for trial in split.unseen]
    peaks = np.array([alerting.peaks(models[fold], trial.events) for fold, trial in tested])
    fold_of = np.array([fold for fold, _ in tested])
    others = [alerting.settings_for(peaks[fold_of != f], false_alarms) for f in range(len(splits))]
    delays = [
        alerting.delays_s(replace(models[fold], alerts=others[fold]), t.events, t.fingerprint)
        for fold, t in tested
    ]
    figures = alerting.summarise(peaks, [others[fold] for fold in fold_of], delays)
    return alerting.settings_for(peaks, false_alarms), figures
