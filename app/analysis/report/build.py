"""Gathers what the report shows, and fills its template."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from math import inf
from pathlib import Path
from statistics import fmean
from typing import Any

from app.analysis import codebook, episodes
from app.analysis.episodes import Row
from app.analysis.report import design, measure_chart, trial_figures
from app.analysis.report.page import write_page
from app.analysis.report.ratings import Series, rating_series
from app.analysis.selection import Chosen
from app.analysis.study_tables import read_sessions, study_rows
from app.analysis.trial_data import TrialData
from app.models import load_model
from app.progress import Track
from app.store.listing import StoredTrial
from app.store.reader import Reader
from app.store.sessions import SessionReader
from hmm.alphabet import MODES

_MEASURES = {
    "score": "Score", "accuracy": "Accuracy", "damage": "Damage", "utilisation": "Utilisation",
    "arrival_to_engage_s": "Arrival to engage", "waiting_s": "Time waiting at targets",
    "arrivals_unserved": "Arrivals never engaged", "visual_task_s": "Visual task",
    "threat_reaction_s": "Reaction to a threatened route", "idle_s": "Idle time",
    "actions": "Actions", "fan_out_with_waits": "Fan-out, with waits",
    "suggestions_taken": "Suggestions taken", "suggestions_automatic": "Suggestions by exception",
}  # fmt: skip
_PROBES = {"freeze": "Freeze questions right", "chat": "Chat questions right"}


def write_report(
    reader: Reader,
    chosen: Chosen,
    path: Path,
    track: Track = iter,
    figures: Path | None = None,
    force: bool = False,
) -> None:
    read = [each for each in read_sessions(reader) if each.session.study in chosen.datasets]
    sessions = [each.session for each in read]
    studies = design.protocols(reader, sessions)
    conditions = design.condition_names(chosen, studies)
    trials, stand_in = [], load_model()
    for trial in track(chosen.trials):
        data = TrialData(reader, trial, stand_in)
        row = data.row() | {"condition": conditions[trial.trial_id], "who": _who(trial, chosen)}
        probes = episodes.probes(data.events)
        for kind in _PROBES:
            right = [probe.get("correct", 0) for probe in probes if probe["type"] == kind]
            row[kind] = fmean(right) if right else None
        trials.append(row | {"figures": trial_figures.figures(data)})

    stored = [trial for trial in reader.usable_trials if trial.dataset in chosen.datasets]
    about_study = [
        (name, row)
        for name, row in study_rows(reader, read, stored)
        if row["dataset"] in chosen.datasets
    ]
    order = list(dict.fromkeys(conditions.values()))
    series = list(_trial_series(trials))
    scores = [row for name, row in about_study if name == "scores"]
    by_id, titles = {trial.trial_id: trial for trial in stored}, [each.title for each in series]
    measures = list(_charts([*series, *rating_series(scores, trials, by_id, titles)], order))
    simulated = sum(row["source"] == "simulated" for row in trials)
    levels = {conditions[trial.trial_id]: trial.conditions or {} for trial in chosen.trials}
    factors = " / ".join(dict.fromkeys(name for own in levels.values() for name in own))
    if figures:
        from app.analysis.report.figure_files import write_figures  # Polars is slow to load

        write_figures(measures, factors, levels, simulated, figures, force)
    write_page(
        "report.html",
        path,
        datasets=chosen.datasets,
        database=reader.path.name,
        trials=trials,
        people=len({row["who"] for row in trials}),
        simulated=simulated,
        left_out=chosen.left_out,
        mixed_versions=SessionReader(reader.connection).mixed_versions(
            {t.session_id or 0 for t in chosen.trials}
        ),
        omissions=list(reader.omissions),
        balance=list(design.balance(chosen, sessions, studies)),
        skipped=[
            row for name, row in about_study if name == "sessions" and row.get("steps_skipped")
        ],
        unfinished=[trial for trial in stored if trial.status != "complete"],
        troubled=[
            row
            for row in trials
            if any(row.get(k) for k in ("stalls", "focus_losses", "errors", "experimenter_notes"))
        ],
        has_timing=any(row.get("stalls") is not None for row in trials),
        sessions=Counter(
            (row["session_kind"], row["status"]) for name, row in about_study if name == "sessions"
        ),
        cells=[
            (
                name,
                sum(r["condition"] == name for r in trials),
                len({r["who"] for r in trials if r["condition"] == name}),
            )
            for name in order
        ],
        factors=factors,
        measures=measures,
        modes=MODES,
        chart=measure_chart,
        figure=trial_figures,
    )


def _who(trial: StoredTrial, chosen: Chosen) -> str:
    """IDs belong to a dataset, and a rehearsal or pilot is not the real person of that ID."""
    name = trial.participant or f"trial {trial.trial_id}"
    marks = (
        [trial.dataset] * (len(chosen.datasets) > 1)
        + ["pilot"] * trial.pilot
        + ["simulated"] * (trial.source == "simulated")
    )
    return name + "".join(f" ({mark})" for mark in marks)


def _trial_series(trials: list[Row]) -> Iterator[Series]:
    columns = codebook.columns("trials")
    for name, title in _MEASURES.items():
        if name != "suggestions_automatic" or any(row.get(name) for row in trials):
            observations = [(row, row.get(name)) for row in trials]
            yield Series(title, columns[name].unit, columns[name].meaning, observations)
    for kind, title in _PROBES.items():
        meaning = "An unanswered question counts as wrong."
        yield Series(title, "share", meaning, [(row, row[kind]) for row in trials])


def _charts(series: list[Series], order: list[str]) -> Iterator[dict[str, Any]]:
    for title, unit, meaning, observations in series:
        values: defaultdict[Hashable, defaultdict[str, list[float]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for row, value in observations:
            if value is not None:
                values[row["who"]][row["condition"]].append(value)
        cells = {
            who: {name: fmean(seen) for name, seen in own.items()} for who, own in values.items()
        }
        if cells:
            chart = measure_chart.chart(cells, order, 1 if unit == "share" else inf)
            yield {"title": title, "unit": unit, "meaning": meaning} | chart
