"""What a model of any kind forecasts in a stored trial: before each action, and each second."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from app.models.inferring import infer
from app.models.operator_model import OperatorModel
from app.models.own_model import OwnModel
from app.training.corpus import CorpusTrial
from hmm.grammar.steps import StepReader
from hmm.inference.forecast import Forecast
from hmm.inference.outlook import OutlookModel
from hmm.inference.tracking import Model, follow, tracker
from hmm.learn.outlook_scores import BySecond, Scores, outlook_figures, pooled, score
from hmm.moments import last_of_each_second
from hmm.trace import Step


class ScoredTrial(NamedTuple):
    person: Hashable
    fleet: int
    scores: Scores


def forecasts_of(model: Model, trial: CorpusTrial) -> list[tuple[Step, Forecast]]:
    """Pair each action with its forecast, as it stood just after the action before."""
    if isinstance(model, OutlookModel):
        return trial.packed.forecasts(trial.packed.foreseen_by(model))
    return list(zip(trial.trace, (own for own, _ in follow(model, trial.trace)), strict=True))


def foresee(
    model: OperatorModel, trial: CorpusTrial
) -> tuple[list[tuple[Step, Forecast]], BySecond]:
    """Give those, and each second's outlook. Other kinds of model have only `next` and a state."""
    if isinstance(parameters := model.parameters, OutlookModel):
        packed = trial.packed
        outlooks = packed.foreseen_by(parameters)
        return packed.forecasts(outlooks), BySecond.of(
            outlooks, packed.at_second, model.state_names
        )
    if isinstance(parameters, OwnModel):
        return _by_own(model, trial)
    reader, online, forecasts = StepReader(), tracker(parameters), []
    for step in reader.read(trial.events):
        if isinstance(step, Step):
            forecasts.append((step, online.forecast(step.before)))
            online.observe(step)
    standing = (*(forecast for _, forecast in forecasts), online.forecast(reader.situation))
    chances = [forecast.by_vehicle(reader.situation.kinds).sum(axis=1) for forecast in standing]
    end_ms, estimates = trial.events[-1].time_ms, infer(model, trial.events).estimates
    times_ms = np.array([-1, *(step.time_ms for step, _ in forecasts)])
    following = np.array(chances)[last_of_each_second(times_ms, end_ms)]
    following /= following.sum(axis=1, keepdims=True)
    shown_ms, states = np.array([(estimate.time_ms, estimate.state) for estimate in estimates]).T
    nothing = np.full((*following.shape, 3), np.nan)
    state = states[last_of_each_second(shown_ms, end_ms)]
    return forecasts, BySecond(following, nothing, nothing[..., 0], state, model.state_names)


def _by_own(
    model: OperatorModel, trial: CorpusTrial
) -> tuple[list[tuple[Step, Forecast]], BySecond]:
    estimates = infer(model, trial.events, trial.known).estimates
    standing = (own for own in estimates if own.cause in ("start", "action") and own.forecast)
    steps = (
        own for own in StepReader(with_features=False).read(trial.events) if isinstance(own, Step)
    )
    forecasts = [
        (step, Forecast(np.array(own.probabilities), np.array(own.forecast)))
        for step, own in zip(steps, standing, strict=False)
    ]
    times_ms = np.array([own.time_ms for own in estimates])
    seconds = [estimates[at] for at in last_of_each_second(times_ms, trial.events[-1].time_ms)]
    following, fix = np.full((2, len(seconds), len(trial.fleet)), np.nan)
    wait_s, rows = np.full((*fix.shape, 3), np.nan), {n: row for row, n in enumerate(trial.fleet)}
    for second, outlook in enumerate(own.outlook for own in seconds):
        for table, said in (
            zip((following, wait_s, fix), (outlook.next, outlook.waits, outlook.fix), strict=True)
            if outlook
            else ()
        ):
            for number, value in said.items():
                table[second, rows[number]] = value
    state = np.array([own.state for own in seconds])
    return forecasts, BySecond(following, wait_s, fix, state, model.state_names)


def scored(outlook: BySecond, trial: CorpusTrial) -> ScoredTrial:
    return ScoredTrial(trial.person, outlook.next.shape[1], score(outlook, trial.outcomes))


def by_people(trials: Iterable[ScoredTrial]) -> list[Scores]:
    people: dict[Hashable, list[Scores]] = {}
    for trial in trials:
        people.setdefault(trial.person, []).append(trial.scores)
    return list(map(pooled, people.values()))


def figures_by_fleet(trials: list[ScoredTrial]) -> dict[str, Any]:
    """Give the outlook's figures, and the same within each size of fleet, as pooling flatters."""
    by_fleet = {
        str(fleet): outlook_figures(pooled([t.scores for t in trials if t.fleet == fleet]))
        for fleet in sorted({trial.fleet for trial in trials})
    }
    return outlook_figures(pooled([trial.scores for trial in trials])) | {"by_fleet": by_fleet}
