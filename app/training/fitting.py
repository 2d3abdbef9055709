"""Fits a model to stored trials and, given folds, scores it and sets its alerts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from app.common.errors import Refusal
from app.common.progress import progress
from app.common.version import code_version
from app.models.loading import taught
from app.models.model_files import AlertSettings
from app.models.operator_model import OperatorModel
from app.training import alerting, learners, scoring
from app.training.corpus import Corpus, CorpusTrial
from app.training.forecasting import figures_by_fleet
from app.training.learners import FitResult, TrainingOptions
from app.training.request import TrainingRequest
from app.training.splits import Split, by_participant, by_person, side_by_side
from hmm.inference.alerts import DEFAULT_FALSE_ALARMS, trials_needed
from hmm.learn.evaluation import figures_of


class Trained(NamedTuple):
    model: OperatorModel
    fitted: FitResult


def train(
    corpus: Corpus, request: TrainingRequest, name: str, credit: str | None, show: bool = False
) -> Trained:
    """Fit a model. With folds, repeat the whole procedure without each group of participants."""
    options, method = TrainingOptions.of(request, corpus), str(request.method)
    # Alerts are set on held-out trials, so asking for a rate asks for folds.
    folds = request.folds or (5 if request.false_alarms else 0)
    false_alarms = request.false_alarms or DEFAULT_FALSE_ALARMS
    splits = by_participant(corpus.acted, folds, options.seed) if folds else []
    learner = getattr(learners, method.replace("-", "_"))

    def fit(trials: Sequence[CorpusTrial]) -> FitResult:
        shares: list[float] = []  # of this fit, as far as its learner reports them

        def report(share: float) -> None:
            shares.append(share)
            advance(share)

        fitted: FitResult = learner(
            trials, options._replace(cores=1 if splits else -1, on_progress=report)
        )
        advance(1 - sum(shares))
        return fitted

    subsets = corpus.acted, *(split.seen for split in splits)
    provenance: dict[str, Any] = {"method": method, "credit": credit, **corpus.summary()}
    held_out: dict[str, Any] = {}
    alerts = None
    with progress(show and "Training", folds + 2 if folds else 1) as advance:
        whole, *parts = side_by_side([partial(fit, trials) for trials in subsets])
        if splits:
            sums = (s.sums(part.model) for s, part in zip(splits, parts, strict=True))
            held_out = {"folds": folds, **figures_of(by_person(chain(*sums)))}
        models = [OperatorModel(name, part.model, part.names, {}) for part in parts]
        if splits and method == "outlook":
            scores = (s.outlook_scores(model) for s, model in zip(splits, models, strict=True))
            held_out["outlook"] = figures_by_fleet(list(chain(*scores)))
        if splits and len(corpus.acted) >= trials_needed(false_alarms):
            alerts, held_out["alerts"] = _alerts(splits, models, false_alarms)
        advance(1)
    provenance |= {"seed": options.seed, **whole.details, "held_out": held_out or None}
    provenance |= _origin(corpus)
    return Trained(OperatorModel(name, whole.model, whole.names, provenance, alerts), whole)


def train_own(
    model: OperatorModel,
    corpus: Corpus,
    request: TrainingRequest,
    credit: str | None,
    show: bool = False,
) -> OperatorModel:
    """Let a user's class learn from all the trials. With folds, also score it on unseen people."""
    if not scoring.needs_to_learn(model):
        raise Refusal(f"model {model.name}: is not a class with `learn`, so it cannot be trained")
    if request.labels or request.false_alarms:
        raise Refusal("--labels and --false-alarms are not for your own model")
    figures = None
    if request.folds:
        tested = scoring.held_out(
            model, by_participant(corpus.acted, request.folds, request.seed), show
        )
        figures = {"folds": request.folds} | scoring.figures_in(tested.values())
    with progress(show and "Training", None):
        learnt = taught(model, [trial.past for trial in corpus.acted])
    provenance = {"method": model.name, "credit": credit, **corpus.summary(), "held_out": figures}
    return replace(learnt, provenance=provenance | _origin(corpus))


def _origin(corpus: Corpus) -> dict[str, str]:
    trained_on = " ".join(sorted(trial.fingerprint for trial in corpus.trials))
    return {"code_version": code_version(), "trained_on": trained_on}


def _alerts(
    splits: Sequence[Split], models: Sequence[OperatorModel], false_alarms: float
) -> tuple[AlertSettings, dict[str, Any]]:
    """Thresholds from all folds; and how each fold fares under those of the others."""
    tested = [(fold, trial) for fold, split in enumerate(splits) for trial in split.unseen]
    peaks = np.array([alerting.peaks(models[fold], t.events, t.known) for fold, t in tested])
    fold_of = np.array([fold for fold, _ in tested])
    others = [alerting.settings_for(peaks[fold_of != f], false_alarms) for f in range(len(splits))]
    delays = [
        alerting.delays_s(
            replace(models[fold], alerts=others[fold]), t.events, t.known, t.fingerprint
        )
        for fold, t in tested
    ]
    figures = alerting.summarise(peaks, [others[fold] for fold in fold_of], delays)
    return alerting.settings_for(peaks, false_alarms), figures
