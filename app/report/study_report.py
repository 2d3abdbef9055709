"""Gathers what the report shows, and fills its template."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from math import inf
from pathlib import Path
from statistics import fmean
from typing import Any

from app.analysis import codebook
from app.analysis.codebook import Row
from app.analysis.intervals import summarise
from app.analysis.selection import TrialSelection
from app.analysis.study_tables import read_sessions, study_rows
from app.analysis.trial_data import TrialData
from app.common.progress import Track
from app.models.operator_model import load_model
from app.report import design, trial_figures
from app.report.calibration import OutlookCheck
from app.report.charts import measure_chart
from app.report.courses import Courses
from app.report.figure_files import write_figures
from app.report.page import write_page
from app.report.ratings import Series, rating_series
from app.store.listing import StoredTrial
from app.store.reader import Reader
from app.store.sessions import SessionReader
from app.trial.instruments import POINTER
from hmm.alphabet import MODES

_TROUBLES = ("stalls", "focus_losses", "errors", "experimenter_notes")
_TRIALS_NAMED = 12
# Where these are 0 throughout, there is nothing to chart.
_ONLY_IF_USED = ("suggestions_automatic", "automated_share", "cues")


def write_report(
    reader: Reader,
    chosen: TrialSelection,
    path: Path,
    track: Track = iter,
    figures: Path | None = None,
    force: bool = False,
) -> None:
    read = [each for each in read_sessions(reader) if each.session.study in chosen.datasets]
    sessions = [each.session for each in read]
    studies = design.protocols(reader, sessions)
    in_cells = design.with_visits(chosen, read)
    conditions = design.condition_names(in_cells, studies)
    trials, stand_in, outlook = [], load_model(), OutlookCheck()
    courses = Courses()
    for trial in track(chosen.trials):
        data = TrialData(reader, trial, stand_in)
        row = data.row() | {"condition": conditions[trial.trial_id], "who": _who(trial, chosen)}
        trials.append(row | {"figures": trial_figures.figures(data)})
        outlook.add(data)
        courses.add(row, data)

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
    series += rating_series(scores, trials, by_id, titles)
    simulated = sum(row["source"] == "simulated" for row in trials)
    levels = {conditions[trial.trial_id]: trial.conditions or {} for trial in in_cells.trials}
    factors = " / ".join(dict.fromkeys(name for own in levels.values() for name in own))
    measures = list(_charts(series, order, factors, simulated))
    if figures:
        write_figures(measures, levels, simulated, figures, force)
    session_rows = [row for name, row in about_study if name == "sessions"]
    session_ids = {trial.session_id or 0 for trial in chosen.trials}
    people = {name: [row["who"] for row in trials if row["condition"] == name] for name in order}
    write_page(
        "report.html",
        path,
        chosen=chosen,
        database=reader.path.name,
        trials=trials,
        simulated=simulated,
        flags=[
            *reader.omissions,
            *SessionReader(reader.connection).mixed_versions(session_ids),
            *_idle_aids(trials),
            *_instrument_flags(trials),
            *_outside_gaps([row for name, row in about_study if name == "steps"]),
            *_unlike_donors(reader, chosen.trials),
        ],
        balance=list(design.balance(chosen, sessions, studies)),
        skipped=[row for row in session_rows if row.get("steps_skipped")],
        unfinished=[trial for trial in stored if trial.status != "complete"],
        troubled=[row for row in trials if any(map(row.get, _TROUBLES))],
        sensed=[row for row in trials if "devices_lost" in row],
        has_timing=any(row.get("stalls") is not None for row in trials),
        sessions=Counter((row["session_kind"], row["status"]) for row in session_rows),
        cells=[(name, len(who), len(set(who))) for name, who in people.items()],
        factors=factors,
        measures=measures,
        by_phase=courses.by_phase(order, bool(simulated)),
        by_minute=courses.by_minute(order, bool(simulated)),
        outlook=outlook.shown(),
        modes=MODES,
        figure=trial_figures,
    )


def _idle_aids(trials: list[Row]) -> Iterator[str]:
    """Say where a policy or an assistant never acted: such a trial is a control in disguise."""
    for aid, deeds in (("policy", "switches"), ("assistant", "suggestions_shown")):
        for condition in dict.fromkeys(row["condition"] for row in trials if row[aid]):
            own = [row for row in trials if row[aid] and row["condition"] == condition]
            if idle := [row for row in own if not row.get(deeds)]:
                count = f"{len(idle)} of {len(own)} trials"
                yield f'The {aid} never acted in {count} of "{condition}" (trial {_listed(idle)}).'


def _listed(trials: list[Row]) -> str:
    named = ", ".join(str(row["trial_id"]) for row in trials[:_TRIALS_NAMED])
    return named + (", …" if trials[_TRIALS_NAMED:] else "")


def _instrument_flags(trials: list[Row]) -> Iterator[str]:
    if lost := [row for row in trials if row.get("devices_lost")]:
        devices = dict.fromkeys(name for row in lost for name in row["devices_lost"].split())
        yield f"A device was lost for a time ({', '.join(devices)}) in trial {_listed(lost)}."
    if faked := [row for row in trials if row.get("gaze") == POINTER]:
        yield f"The pointer stood in for gaze in trial {_listed(faked)}. That is not eye tracking."


def _outside_gaps(steps: list[Row]) -> Iterator[str]:
    for row in steps:
        if row.get("outside_gap") and row["session_kind"] != "simulated":
            began = 'Visit {visit} of "{participant}" began after {gap_h:.1f} hours'.format(**row)
            yield f"{began}, outside the gap that the study states."


def _unlike_donors(reader: Reader, trials: list[StoredTrial]) -> Iterator[str]:
    for trial in (trial for trial in trials if trial.yoked_to and trial.person[1] == "real"):
        policy = reader.policy(trial.trial_id)
        if policy and policy.donor and policy.donor.kind != "real":
            yield f"Trial {trial.trial_id} was yoked to a {policy.donor.kind} trial."


def _who(trial: StoredTrial, chosen: TrialSelection) -> str:
    """Name a trial's person. The ID alone is shared by datasets, rehearsals and pilots."""
    name = trial.participant or f"trial {trial.trial_id}"
    marks = [trial.dataset] if len(chosen.datasets) > 1 else []
    if (kind := trial.person[1]) != "real":
        marks.append(kind)
    return name + "".join(f" ({mark})" for mark in marks)


def _trial_series(trials: list[Row]) -> Iterator[Series]:
    columns = codebook.columns("trials")
    for name, title in codebook.chart_titles().items():
        if name not in _ONLY_IF_USED or any(row.get(name) for row in trials):
            observations = [(row, row.get(name)) for row in trials]
            yield Series(title, columns[name].unit, columns[name].meaning, observations)


def _charts(
    series: list[Series], order: list[str], factors: str, simulated: int
) -> Iterator[dict[str, Any]]:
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
        met = {name for means in cells.values() for name in means}
        if rows := [summarise(cells, name) for name in order if name in met]:
            label = f"{title} ({unit})" if unit else title
            label += ", with synthetic trials" if simulated else ""
            chart = measure_chart(cells, rows, label, factors, 1 if unit == "share" else inf)
            yield {"title": title, "unit": unit, "meaning": meaning, "rows": rows, "chart": chart}
