"""Fits a user model, by holding the expert back until it plays like one person."""

from collections.abc import Sequence
from itertools import cycle, islice
from math import exp, isnan, log, sqrt
from statistics import fmean
from typing import Literal

import numpy as np

from app.common.errors import Refusal
from app.common.version import code_version
from app.models.operator_model import load_model
from app.models.user_models import UserModel
from app.simulation.batches import played_by, simulate
from app.trial.config import TrialConfig
from app.users.paper_features import GOAL_CHANGES, HAZARD_DISTANCE, IDLE
from app.users.traces import UserTrace, trace_of
from app.users.urges import fitted_urges
from sim.core.streams import stream
from sim.operators.users.profiles import (
    Choices,
    Diligence,
    OutlookProfile,
    PaperProfile,
    Pauses,
    RichProfile,
    Urges,
)

Kind = Literal["rich", "paper", "outlook"]

_ROUNDS, _TRIALS_PER_ROUND = {"rich": 5, "paper": 5, "outlook": 2}, 6
# A person's few observations are blended with this many of the typical value.
_PRIOR_PAUSES, _PRIOR_CHOICES = 1.5, 1.0
_FOR_SPREAD = 6  # a spread takes more to pin down than a median does


def play(model: UserModel, like: Sequence[UserTrace], trials: int, purpose: str) -> list[UserTrace]:
    """Play fresh trials, in the scenarios of those given. Each purpose has worlds of its own."""
    scenarios = [trace.scenario for trace in like if trace.scenario]
    if not scenarios:
        raise Refusal(f"participant {model.participant} has no trial whose scenario is known")
    random, state_model = stream(0, "operator", model.participant, purpose), load_model()
    traces = []
    for scenario in islice(cycle(scenarios), trials):
        config = played_by(TrialConfig(scenario, 0, state_model), model, random.randrange(10**9))
        traces.append(trace_of(model.participant, scenario, simulate(config, model).events))
    return traces


def fit(own: Sequence[UserTrace], kind: Kind, seed: int = 0) -> UserModel:
    """Fit a model: read off what the logs show, then calibrate the rest by playing."""
    profile: PaperProfile | RichProfile | OutlookProfile = _read_manner(own)
    if kind != "rich":
        profile = _read_constraints(own) if kind == "paper" else _read_urges(own)
    provenance = {
        "trials": len(own),
        "scenarios": sorted({trace.scenario.name for trace in own if trace.scenario}),
        "code_version": code_version(),
    }
    model = UserModel(participant=own[0].person, profile=profile, provenance=provenance)
    per_round = max(1, _TRIALS_PER_ROUND // len(own)) * min(len(own), 2 * _TRIALS_PER_ROUND)
    for number in range(_ROUNDS[kind]):
        played = play(model, own, per_round, f"fit {seed} {number}")
        gain = 1 / max(1, number)  # later rounds average out the noise of the earlier ones
        if isinstance(profile, RichProfile):
            diligence = _adjusted(profile.diligence, own, played, gain)
            profile = profile.model_copy(update={"diligence": diligence})
        elif isinstance(profile, OutlookProfile):
            profile = profile.model_copy(update={"urges": _spurred(profile.urges, own, played)})
        else:
            profile = _tightened(profile, own, played, gain)
        model = model.model_copy(update={"profile": profile})
    return model


def _mean(traces: Sequence[UserTrace], feature: str) -> float | None:
    values = [trace.paper[feature] for trace in traces if not isnan(trace.paper[feature])]
    return fmean(values) if values else None


def _minutes(traces: Sequence[UserTrace]) -> float:
    return max(0.01, fmean(trace.habits.minutes for trace in traces))


def _read_constraints(own: Sequence[UserTrace]) -> PaperProfile:
    """Read the paper's constraints. A Java log has no positions, so it sets no hazard distance."""
    cells = _mean(own, HAZARD_DISTANCE)
    return PaperProfile(
        hazard_cells=cells and round(cells, 1),
        goal_changes_per_min=round((_mean(own, GOAL_CHANGES) or 0) / _minutes(own), 3),
        idle_s=round(_mean(own, IDLE) or 0, 2),
    )


def _tightened(
    limits: PaperProfile, own: Sequence[UserTrace], played: Sequence[UserTrace], gain: float
) -> PaperProfile:
    changes = {}
    for field, feature, unit in (
        ("hazard_cells", HAZARD_DISTANCE, 1),
        ("goal_changes_per_min", GOAL_CHANGES, _minutes(own)),
        ("idle_s", IDLE, 1),
    ):
        wanted, got = _mean(own, feature), _mean(played, feature)
        if wanted is not None and got is not None:
            changes[field] = round(max(0, getattr(limits, field) + gain * (wanted - got) / unit), 3)
    return limits.model_copy(update=changes)


def _read_manner(own: Sequence[UserTrace]) -> RichProfile:
    pauses, choices = {}, {}
    for name, typical in Pauses():
        seen = np.log([max(0.02, s) for trace in own for s in trace.habits.pauses.get(name, [])])
        low, median, high = np.log(typical)
        if len(seen):
            own_low, own_median, own_high = np.quantile(seen, [0.1, 0.5, 0.9])
            trust = len(seen) / (len(seen) + _FOR_SPREAD)
            below = (median - low) * (1 - trust) + (own_median - own_low) * trust
            above = (high - median) * (1 - trust) + (own_high - own_median) * trust
            median += (own_median - median) * len(seen) / (len(seen) + _PRIOR_PAUSES)
            low, high = median - below, median + above
        pauses[name] = tuple(min(3600, max(0.01, round(exp(v), 3))) for v in (low, median, high))
    for name, share in Choices():
        made = [choice for trace in own for choice in trace.habits.choices.get(name, [])]
        choices[name] = round(
            (sum(made) + _PRIOR_CHOICES * share) / (len(made) + _PRIOR_CHOICES), 4
        )
    return RichProfile(
        pauses=Pauses.model_validate(pauses), choices=Choices.model_validate(choices)
    )


def _read_urges(own: Sequence[UserTrace]) -> OutlookProfile:
    manner = _read_manner(own)
    urges = fitted_urges([trace.exposure for trace in own if trace.exposure])
    return OutlookProfile(pauses=manner.pauses, choices=manner.choices, urges=urges)


def _spurred(urges: Urges, own: Sequence[UserTrace], played: Sequence[UserTrace]) -> Urges:
    """Make up for the urges that come to nothing, because no better route or goal is to be had."""
    changes = {}
    for work, click in (("detour", "added"), ("goal", "goal")):
        wanted, got = (fmean(t.habits.counts.get(click, 0) for t in ts) + 1 for ts in (own, played))
        changes[work] = round(min(100, getattr(urges, work) * max(0.5, min(2, wanted / got))), 4)
    return urges.model_copy(update=changes)


def _adjusted(
    diligence: Diligence, own: Sequence[UserTrace], played: Sequence[UserTrace], gain: float
) -> Diligence:
    """Scale each figure by how far its effect falls short of the person's."""

    def effects(traces: Sequence[UserTrace]) -> dict[str, float]:
        def total(name: str) -> float:
            made = (
                t.habits.counts.get(name) or sum(t.habits.choices.get(name, [])) for t in traces
            )
            return sum(made) / len(traces) + 0.1

        busy, edits = total("edit_while_waiting"), total("goal") + total("added")
        return {
            "goal_changes": total("goal"),
            "detours": total("added"),
            "while_waiting": busy / max(0.1, edits - busy),
            "idle_clicks_per_min": total("idle_click"),
            "nudges_per_min": max(0.1, total("moved") - total("adjust_waypoint")),
        }

    wanted, got = effects(own), effects(played)
    scaled = {
        name: value * exp(gain * max(-1.5, min(1.5, log(wanted[name] / got[name]))))
        for name, value in diligence
    }
    # Heeding more while vehicles wait also adds edits, so the two shares make room for that.
    for name in ("goal_changes", "detours"):
        scaled[name] /= sqrt(sqrt(min(1, scaled["while_waiting"]) / diligence.while_waiting))
    limits = {"idle_clicks_per_min": 60, "nudges_per_min": 60}
    return Diligence(
        **{n: round(max(0.002, min(limits.get(n, 1), v)), 4) for n, v in scaled.items()}
    )
