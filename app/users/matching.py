"""How closely user models match their people, feature by feature."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from app.common.workers import in_processes
from app.models.user_models import UserModel
from app.users.fitting import Kind, fit, play
from app.users.paper_features import GOAL_CHANGES, HAZARD_DISTANCE, IDLE
from app.users.traces import Table, UserTrace, by_person, in_plain_units, lacking, table

_CHECK_TRIALS = 8
_FITTED = {
    "paper": {HAZARD_DISTANCE, GOAL_CHANGES, IDLE, "per minute: goal changes"},
    "rich": {GOAL_CHANGES, "tally: add WP", "tally: change WP"},
    "outlook": {GOAL_CHANGES, "tally: add WP"},
}
_NEVER_FITTED = {"share: review_first", "per minute: waypoints deleted", "per minute: engagements"}
# The outlook model decides these, whatever the person's own were.
_LEFT_TO_THE_OUTLOOK = (
    "reaction", "after_search", "after_operation", "newest_first", "lapse", "idle clicks",
    "waypoints moved",
)  # fmt: skip


def _fit_and_play(own: list[UserTrace], kind: Kind, seed: int) -> tuple[UserModel, list[UserTrace]]:
    model = fit(own, kind, seed)
    return model, play(model, own, _CHECK_TRIALS, f"check {seed}")


def fit_all(
    traces: Sequence[UserTrace], kind: Kind, seed: int = 0, show: bool = False
) -> tuple[list[UserModel], list[dict[str, Any]]]:
    """A model of each person, and a row for each person and feature, from fresh trials."""
    people = by_person(traces)
    jobs = [(own, kind, seed) for own in people.values()]
    fitted = list(in_processes(_fit_and_play, jobs, show and "Fitting"))
    rows = []
    for (person, own), (_, played) in zip(people.items(), fitted, strict=True):
        for features in ("paper", "ours"):
            theirs, models = (table(each, features, lacking(traces)) for each in (own, played))
            for name, real, synthetic in zip(
                theirs.names, _means(theirs), _means(models), strict=True
            ):
                is_fitted = name in _FITTED[kind] or (
                    kind != "paper" and features == "ours" and name not in _NEVER_FITTED
                )
                is_fitted &= not (kind == "outlook" and name.endswith(_LEFT_TO_THE_OUTLOOK))
                rows.append(
                    {"participant": person, "feature": name, "fitted": int(is_fitted)}
                    | {"person": real, "model": synthetic}
                )
    return [model for model, _ in fitted], rows


def _means(trials: Table) -> list[float | None]:
    known = (column[~np.isnan(column)] for column in trials.values.T)
    return [
        round(in_plain_units(name, float(column.mean())), 4) if len(column) else None
        for name, column in zip(trials.names, known, strict=True)
    ]


def by_feature(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Sum up each feature. Its correlation says whether the models differ as the people do."""
    groups: dict[str, list[dict[str, Any]]] = {}
    for row in rows:
        if row["person"] is not None and row["model"] is not None:
            groups.setdefault(row["feature"], []).append(row)
    summary = []
    for feature, own in groups.items():
        real, synthetic = np.array([(row["person"], row["model"]) for row in own]).T
        varies = len(own) > 2 and real.std() > 1e-9 and synthetic.std() > 1e-9
        correlation = float(np.corrcoef(real, synthetic)[0, 1]) if varies else None
        means = {"people": float(real.mean()), "models": float(synthetic.mean())}
        about = {"feature": feature, "fitted": bool(own[0]["fitted"])}
        summary.append({**about, **means, "correlation": correlation})
    return summary
