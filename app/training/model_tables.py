"""What a model makes of stored trials, as tables: live, and in hindsight."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from app.common.errors import Refusal
from app.models.estimates import Estimate
from app.models.inferring import Inferences, infer
from app.models.operator_model import OperatorModel
from app.models.own_model import OwnModel
from app.training.corpus import CorpusTrial
from app.training.splits import by_participant
from hmm.alphabet import SYMBOLS
from hmm.inference import hindsight
from hmm.inference.outlook import OutlookModel
from hmm.moments import OVERALL


def fold_table(trials: Sequence[CorpusTrial], folds: int, seed: int) -> pl.DataFrame:
    """Give each trial's fold, from 0. They are those of `train`, `evaluate` and `compare`."""
    splits = by_participant([trial for trial in trials if trial.actions], folds, seed)
    fold_of = {t.person: fold for fold, split in enumerate(splits) for t in split.unseen}
    rows = [(t.stored.trial_id, t.stored.participant, fold_of.get(t.person, 0)) for t in trials]
    return pl.DataFrame(rows, {"trial_id": int, "participant": str, "fold": int}, orient="row")


def estimate_table(model: OperatorModel, trials: Iterable[CorpusTrial]) -> pl.DataFrame:
    frames = [
        _with_whose(trial, _estimates(model, infer(model, trial.events, trial.known), trial.fleet))
        for trial in trials
    ]
    return pl.concat(frames, how="diagonal_relaxed")


def _with_whose(trial: CorpusTrial, table: pl.DataFrame) -> pl.DataFrame:
    stored = trial.stored
    return table.with_columns(
        trial_id=pl.lit(stored.trial_id, pl.Int64),
        participant=pl.lit(stored.participant, pl.String),
    )


def _estimates(model: OperatorModel, found: Inferences, fleet: Sequence[int]) -> pl.DataFrame:
    rows, alerts = [], iter(found.alerts)
    alert, coming = None, next(alerts, None)
    for own in found.estimates:
        while coming and coming.time_ms <= own.time_ms:
            alert, coming = coming, next(alerts, None)
        low_s, due_s, high_s = own.due_s or (None, None, None)
        row: dict[str, Any] = {"time_s": own.time_ms / 1000, "cause": own.cause}
        row |= {"surprise_bits": own.surprise_bits, "due_s": due_s}
        row |= dict(zip(model.state_names, own.probabilities, strict=True))
        row |= {"likeliest": model.state_names[own.state]} if model.state_names else {}
        row |= {"due_low_s": low_s, "due_high_s": high_s}
        row["last_action"] = own.last_action and own.last_action.symbol
        row |= {"last_alert": alert and alert.sign, "last_alert_s": alert and alert.time_ms / 1000}
        row |= {
            f"action:{name}": chance for name, chance in zip(SYMBOLS, own.forecast, strict=False)
        }
        slow = zip(model.slow_state_names, own.slow_states or (), strict=True)
        rows.append(row | {f"slow_state:{name}": p for name, p in slow} | _outlook(own, fleet))
    return pl.DataFrame(rows, infer_schema_length=None)


def _outlook(estimate: Estimate, fleet: Sequence[int]) -> dict[str, Any]:
    if not (outlook := estimate.outlook):
        return {}
    row: dict[str, Any] = {"in_hand": outlook.in_hand, "forecast_vehicle": outlook.forecast_vehicle}
    row |= {f"tally_{name}": value for name, value in outlook.tally._asdict().items()}
    for n in fleet:
        row[f"next:{n}"] = outlook.next.get(n)
        row[f"wait_low_s:{n}"], row[f"wait_s:{n}"], row[f"wait_high_s:{n}"] = outlook.waits.get(
            n, _NONE
        )
        row[f"fix:{n}"], row[f"hazard_s:{n}"], row[f"risk:{n}"] = outlook.threats.get(n, _NONE)
    return row


_NONE = None, None, None


def hindsight_table(model: OperatorModel, trials: Iterable[CorpusTrial]) -> pl.DataFrame:
    """Give a row for each action; for the outlook's slow states, each second."""
    if isinstance(parameters := model.parameters, OwnModel):
        raise Refusal(
            f"model {model.name}: your own model sees only the past, and has no hindsight"
        )
    names, frames = model.slow_state_names or model.state_names, []
    for trial in trials:
        if isinstance(parameters, OutlookModel):
            time_ms, acts, overall = trial.packed.timeline
            overall = overall.astype(np.float64)
            rates = parameters.slow.base_rates(
                OVERALL.features_at(overall, time_ms[:, None]), overall
            )
            chances = hindsight.by_moment(parameters.slow, time_ms / 1000, acts, rates)
            chances = chances[trial.packed.at_second]
            place = pl.DataFrame({"time_s": np.arange(len(chances), dtype=float)})
        else:
            chances = hindsight.by_action(parameters, trial.trace)
            done = [(own.time_ms / 1000, own.symbol) for own in trial.actions]
            place = pl.DataFrame(done, {"time_s": float, "symbol": str}, orient="row")
        trial.forget()
        states = [pl.Series(name, own) for name, own in zip(names, chances.T, strict=True)]
        likeliest = pl.Series("likeliest", names).gather(chances.argmax(axis=1))
        frames.append(_with_whose(trial, place.hstack([*states, likeliest])))
    return pl.concat(frames)
