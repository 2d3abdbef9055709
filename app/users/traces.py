"""What is kept of a trial for telling users apart and for modelling them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from math import asin, ceil, exp, isnan, nan, sin, sqrt
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from app.analysis.durations import mean_reaction, mean_until_served
from app.analysis.each_trial import each_trial
from app.analysis.selection import TrialSelection, choose
from app.analysis.trial_data import TrialData
from app.common.progress import Track
from app.importers.java_events import playable_scenario
from app.store.reader import open_reader
from app.users.habits import Habits, habits
from app.users.paper_features import NEED_POSITIONS, paper_features
from app.users.urges import Exposure, exposure_of
from hmm.model import Array
from sim.core import events as ev
from sim.core.scenario import Scenario
from sim.episodes import episodes_of
from sim.operators.users.profiles import Choices, Pauses

_PAUSES = [name for name in Pauses.model_fields if name not in ("lapse", "look_to_engage")]
_CHOICES = [*Choices.model_fields, "review_first"]
_RATES = {
    "goal changes": ["goal"], "waypoints added": ["added"], "waypoints moved": ["moved"],
    "waypoints deleted": ["deleted"], "idle clicks": ["idle_click"],
    "engagements": ["search", "engaged"],
}  # fmt: skip
_WHOLE_TRIAL = 100  # how many observations a figure for a whole trial counts as
_LEAST_PAUSE_S = 0.02


class UserTrace(NamedTuple):
    person: str
    scenario: Scenario | None  # None for a Java log that does not name its own
    habits: Habits
    paper: dict[str, float]
    has_positions: bool
    service: dict[str, float]  # see `service_of`
    exposure: Exposure | None = None  # only where it was asked for


def trace_of(
    person: str,
    scenario: Scenario | None,
    events: Sequence[ev.TimedEvent],
    with_exposure: bool = False,
) -> UserTrace:
    has_positions = any(isinstance(timed.event, ev.RoutePlanned) for timed in events)
    paper = paper_features(events, scenario.hazards.radius_cells if scenario else 0)
    hazards = scenario.hazards if scenario and has_positions else None
    exposure = exposure_of(events, hazards) if with_exposure else None
    service = service_of(events)
    return UserTrace(person, scenario, habits(events), paper, has_positions, service, exposure)


def service_of(events: Sequence[ev.TimedEvent]) -> dict[str, float]:
    """Measure how well the vehicles were served. NaN is for a trial with no wait, or no threat."""
    episodes = episodes_of(events)
    missed = [threat.served_by != "operator" for threat in episodes.threats]
    values = {
        "wait_s": mean_until_served(episodes.waits),
        "threats_missed": sum(missed) / len(missed) if missed else None,
        "time_to_fix_s": mean_reaction(episodes.threats),
    }
    return {name: nan if value is None else value for name, value in values.items()}


def read_traces(
    db: Path, track: Track = iter, with_exposure: bool = False, **which: Any
) -> tuple[list[UserTrace], TrialSelection]:
    """Unassisted trials that have a participant. IDs belong to their dataset and kind."""
    traces, scenarios = [], dict[Scenario, Scenario]()
    with open_reader(db) as reader:
        chosen = choose(reader, of_users=True, **which)
        kinds: defaultdict[tuple[str, str | None], set[str]] = defaultdict(set)
        for trial in chosen.trials:
            kinds[trial.dataset, trial.participant].add(trial.person[1])
        read = each_trial(reader, chosen.trials, partial(_stored_trace, with_exposure), track)
        for trial, trace in zip(chosen.trials, read, strict=True):
            person = str(trial.participant)
            if len(chosen.datasets) > 1:
                person = f"{trial.dataset}/{person}"
            if len(kinds[trial.dataset, trial.participant]) > 1 and trial.person[1] != "real":
                person += f" ({trial.person[1]})"
            shared = trace.scenario and scenarios.setdefault(trace.scenario, trace.scenario)
            traces.append(trace._replace(person=person, scenario=shared))
    return traces, chosen


def _stored_trace(with_exposure: bool, data: TrialData) -> UserTrace:
    scenario = data.reader.scenario(data.id) or playable_scenario(data.trial.scenario)
    return trace_of("", scenario, data.events, with_exposure)


def by_person(traces: Sequence[UserTrace]) -> dict[str, list[UserTrace]]:
    groups: dict[str, list[UserTrace]] = {}
    for trace in traces:
        groups.setdefault(trace.person, []).append(trace)
    return groups


def own_features(done: Habits) -> dict[str, tuple[float, int]]:
    """Each value, on a scale that evens out its noise, with the observations behind it."""
    features = {}
    for name in _PAUSES:
        logs = np.sort(np.log(np.maximum(done.pauses.get(name, []), _LEAST_PAUSE_S)))
        # The slowest quarter says more about distraction than about the person's hand.
        quick = logs[: ceil(0.75 * len(logs))]
        features[f"pause in s: {name}"] = quick.mean() if len(logs) else nan, len(logs)
        if name in ("search", "menu_to_engage"):
            features[f"log spread: {name}"] = logs.std() if len(logs) > 2 else nan, len(logs)
    for name in _CHOICES:
        made = done.choices.get(name, [])
        features[f"share: {name}"] = asin(sqrt(np.mean(made))) if made else nan, len(made)
    for name, clicks in _RATES.items():
        count = sum(done.counts.get(click, 0) for click in clicks)
        features[f"per minute: {name}"] = sqrt(count / max(done.minutes, 0.01)), _WHOLE_TRIAL
    return features


def in_plain_units(feature: str, value: float) -> float:
    """Undo the scale of `own_features`."""
    match feature.partition(":")[0]:
        case "pause in s":
            return exp(value)
        case "share":
            return sin(value) ** 2
        case "per minute":
            return value * value
    return value


class Table(NamedTuple):
    """One row for each trial."""

    names: list[str]
    values: Array  # NaN where a trial gave no occasion for a feature
    counts: Array  # of the observations behind each value
    people: np.ndarray
    scenarios: np.ndarray

    def rows(self, which: np.ndarray) -> "Table":
        return Table(self.names, *(part[which] for part in self[1:]))


def lacking(traces: Sequence[UserTrace]) -> list[str]:
    """The features that some source does not supply."""
    return [] if all(trace.has_positions for trace in traces) else list(NEED_POSITIONS)


def table(traces: Sequence[UserTrace], features: str, drop: Sequence[str] = ()) -> Table:
    """Tabulate the "paper" features or "ours"."""
    rows = [
        own_features(trace.habits)
        if features == "ours"
        else {name: (value, _WHOLE_TRIAL) for name, value in trace.paper.items()}
        for trace in traces
    ]
    names = [name for name in rows[0] if name not in drop]
    return Table(
        names,
        np.array([[row[name][0] for name in names] for row in rows], dtype=float),
        np.array([[0 if isnan(row[n][0]) else row[n][1] for n in names] for row in rows], float),
        np.array([trace.person for trace in traces]),
        np.array([trace.scenario.name if trace.scenario else "" for trace in traces]),
    )
