"""Gathers what the report shows, and fills its template."""

from collections import Counter
from pathlib import Path
from typing import Any

from app.analysis import conditions
from app.analysis.exclusions import rules_in_words
from app.analysis.findings import Finding, findings_of
from app.analysis.results import Results
from app.analysis.selection import TrialSelection
from app.common.progress import Track
from app.report import trial_figures
from app.report.calibration import outlook_check
from app.report.courses import Courses
from app.report.figure_files import write_figures
from app.report.flags import flags_of
from app.report.measure_charts import by_condition, by_position
from app.report.methods import as_html, methods_section
from app.report.page import write_page
from app.report.r_script import r_script
from app.report.trial_facts import facts_of
from app.store.reader import Reader
from hmm.alphabet import MODES

_TROUBLES = ("stalls", "focus_losses", "errors", "experimenter_notes")


def write_report(
    reader: Reader,
    chosen: TrialSelection,
    path: Path,
    track: Track = iter,
    figures: Path | None = None,
    force: bool = False,
) -> Results:
    results = Results(reader, chosen, track, facts_of)
    trials, findings, courses = results.trials, findings_of(results), Courses(results)
    factors = " / ".join(dict.fromkeys(name for row in trials for name in row["conditions"]))
    measures = [by_condition(results, own.series, factors) | {"finding": own} for own in findings]
    # Without a plan, the first measure stands at the top, as exploratory as the rest.
    leading = [own for own in measures if own["finding"].is_primary] or measures[:1]
    others: dict[str, list[dict[str, Any]]] = {
        "phase": list(courses.by_phase()),
        "minute": list(courses.by_minute()),
        "order": list(by_position(results, (own["finding"].series for own in leading))),
    }
    methods = methods_section(results, findings)
    if figures:
        script = r_script(results, [own["finding"] for own in leading])
        texts = {"methods.md": methods, "analysis.R": script}
        write_figures(results, measures, others, texts, figures, force)
    write_page(
        "report.html",
        path,
        **_quality(results),
        results=results,
        chosen=chosen,
        database=reader.path.name,
        trials=trials,
        simulated=sum(row["source"] == "simulated" for row in trials),
        factors=factors,
        design=_design(results, findings),
        leading=leading,
        measures=measures,
        others=others,
        course_heading=courses.heading,
        methods=as_html(methods),
        outlook=outlook_check(trials),
        modes=MODES,
        figure=trial_figures,
    )
    return results


def _design(results: Results, findings: list[Finding]) -> dict[str, Any]:
    """Say what was tested, and why not if nothing was."""
    effects = [row for own in findings for row in own.effects]
    obstacles = [] if effects else [text for own in findings for text in own.obstacles]
    plan = results.plan
    return {
        "obstacle": next(iter(obstacles), None),
        "absent": [n for n in plan.primary if not any(f.series.is_called(n) for f in findings)],
        "exploratory": sum(row["family"] == "exploratory" for row in effects),
        "survivors": [
            row
            for row in effects
            if row["family"] == "exploratory" and row["p_corrected"] < plan.alpha
        ],
        "fleets": _fleets(results),
        "untested": len(results.trials) - len(results.tested),
    }


def _fleets(results: Results) -> list[tuple[str, int]]:
    """Give each scenario's number of vehicles, where the scenario stands in for a factor."""
    fleets = {(row["levels"].get("scenario"), row["fleet_size"]) for row in results.tested}
    names, sizes = ({own[part] for own in fleets} for part in (0, 1))
    return (
        sorted(fleets) if None not in names and len(fleets) == len(names) and len(sizes) > 1 else []
    )


def _quality(results: Results) -> dict[str, Any]:
    trials, sessions = results.trials, results.study_table("sessions")
    people = {
        name: [r["who"] for r in trials if r["condition"] == name] for name in results.conditions
    }
    stored = [own.session for own in results.sessions]
    return {
        "flags": list(flags_of(results)),
        "rules": rules_in_words(results.plan.exclude),
        "balance": list(conditions.balance(results.chosen, stored, results.studies)),
        "skipped": [row for row in sessions if row.get("steps_skipped")],
        "unfinished": [trial for trial in results.stored if trial.status != "complete"],
        "troubled": [row for row in trials if any(map(row.get, _TROUBLES))],
        "sensed": [row for row in trials if "devices_lost" in row],
        "has_timing": any(row.get("stalls") is not None for row in trials),
        "sessions": Counter((row["session_kind"], row["status"]) for row in sessions),
        "cells": [(name, len(who), len(set(who))) for name, who in people.items()],
    }
