"""The methods section of a paper, with every number taken from what ran."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from statistics import fmean, median, stdev
from typing import Any

import numpy as np
from markdown_it import MarkdownIt
from markupsafe import Markup

from app.analysis import conditions
from app.analysis.exclusions import rules_in_words
from app.analysis.findings import Finding
from app.analysis.results import Results
from app.analysis.study_tables import ReadSession
from app.common.codebook import Row
from app.common.version import code_version
from app.report.page import environment
from app.study.items import Response
from app.study.questionnaire import Questionnaire

_MOST_SETTINGS = 24


def methods_section(results: Results, findings: Sequence[Finding]) -> str:
    trials = results.trials
    used = {row["session_id"] for row in trials}
    sessions = [own for own in results.sessions if own.session.session_id in used]
    kinds = {own.session.kind for own in sessions}
    stored = [own.session for own in results.sessions]
    people = {row["who"] for row in trials}
    template = environment(finalize=_as_plain_text).get_template("methods.md")
    return template.render(
        results=results,
        plan=results.plan,
        people=len(people),
        per_person=_span(Counter(row["who"] for row in trials).values()),
        sessions=Counter(
            r["status"] for r in results.study_table("sessions") if r["session_kind"] in kinds
        ),
        demographics=_demographics(sessions),
        studies=list(results.studies.values()),
        balance=list(conditions.balance(results.chosen, stored, results.studies)),
        procedure=list(_procedure(sessions)),
        visits=_visits(results, sessions),
        mission_s=_span(round(row["length_s"] or 0) for row in trials),
        settings=list(_settings(results))[:_MOST_SETTINGS],
        same_worlds=_had_the_same_worlds(results),
        versions=Counter(
            (row["session_kind"], row["study_version"])
            for row in results.study_table("sessions")
            if row.get("session_id") in used
        ),
        bonuses=Counter(own.plan.bonus for own in sessions if own.plan.bonus),
        rescored=[Path(file).name for file in results.reader.scoring],
        untested=[own.series.title for own in findings if not own.effects],
        searched=any(row.get("visual_task_s") is not None for row in trials),
        devices_lost=sum(bool(row.get("devices_lost")) for row in trials),
        imported=sum(row["source"] == "imported" for row in trials),
        seen=lambda key: list(dict.fromkeys(row[key] for row in trials if row.get(key))),
        middle=lambda key: _median(row.get(key) for row in trials),
        windows=list(
            {f"{r['window_width']} × {r['window_height']}": 0 for r in trials if r["window_width"]}
        ),
        stalls=sum(row.get("stalls") or 0 for row in trials),
        gaze=next((row["about_gaze"] for row in trials if row["about_gaze"]), None),
        forms=list(_forms(sessions)),
        findings=findings,
        mixed=[own.series.title for own in findings if any(m.cells.missing for m in own.models)],
        tests=Counter(row["family"] for own in findings for row in own.effects),
        rules=rules_in_words(results.plan.exclude),
        people_excluded=len({row["who"] for row in results.excluded} - people),
        version=code_version(),
    )


def as_html(markdown: str) -> Markup:
    html = MarkdownIt("js-default").disable(["link", "image", "autolink"]).render(markdown)
    return Markup(re.sub(r"(</?h)2>", r"\g<1>3>", html.partition("</h1>")[2]))


def _as_plain_text(value: object) -> object:
    """Keep a user's text from being read as Markdown."""
    if not isinstance(value, str):
        return value
    return re.sub(r"([\\`*_\[\]<>|#&~])", r"\\\1", " ".join(value.splitlines()))


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(median(known)) if known else None


def _span(values: Iterable[int]) -> str:
    low, *rest = sorted(set(values))
    return f"{low} to {rest[-1]}" if rest else str(low)


def _answered(
    sessions: Iterable[ReadSession],
) -> Iterator[tuple[int, Questionnaire, dict[str, Response]]]:
    """Yield each filled form, with its session."""
    for session, plan, _, answers, _ in sessions:
        by_step: defaultdict[int, dict[str, Response]] = defaultdict(dict)
        for row in answers:
            by_step[row.step][row.item] = Response(row.number, row.text)
        for step, own in by_step.items():
            if form := plan.steps[step - 1].questionnaire:
                yield session.session_id, form, own


def _demographics(sessions: Iterable[ReadSession]) -> dict[str, Any]:
    """Read the items called age and gender, from whichever form has them."""
    ages, genders = {}, {}
    for session_id, form, answers in _answered(sessions):
        types = {item.id: item.type for item in form.items if item.id in answers}
        if types.get("age") == "number" and answers["age"].number is not None:
            ages[session_id] = answers["age"].number or 0
        if types.get("gender") == "choice" and answers["gender"].text:
            genders[session_id] = answers["gender"].text
    years = list(ages.values())
    age = (len(years), fmean(years), stdev(years), min(years), max(years)) if years[1:] else None
    return {"age": age, "genders": Counter(genders.values()).most_common()}


def cronbachs_alpha(values: np.ndarray) -> float | None:
    """Take a row for each answering, and a column for each item."""
    people, items = values.shape
    if people < 5 or items < 2 or (total := values.sum(axis=1).var()) < 1e-12:
        return None
    return float(items / (items - 1) * (1 - values.var(axis=0).sum() / total))


def _forms(sessions: Iterable[ReadSession]) -> Iterator[dict[str, Any]]:
    filled: defaultdict[str, list[tuple[Questionnaire, dict[str, Response]]]] = defaultdict(list)
    for _, form, answers in _answered(sessions):
        filled[form.name].append((form, answers))
    for name, own in filled.items():
        form, scales = own[-1][0], []
        items = {item.id: item for item in form.items}
        for scale in (scale for scale in form.scales if len(scale.items) > 1):
            rows = [[items[id].value(answers.get(id)) for id in scale.items] for _, answers in own]
            whole = np.array([row for row in rows if None not in row]).reshape(-1, len(scale.items))
            scales.append(
                (scale.label or scale.name, len(scale.items), len(whole), cronbachs_alpha(whole))
            )
        yield {"name": name, "items": len(form.items), "scales": scales}


def _minutes(begun_utc: str, ended_utc: str) -> float:
    return (
        datetime.fromisoformat(ended_utc) - datetime.fromisoformat(begun_utc)
    ).total_seconds() / 60


def _procedure(sessions: Sequence[ReadSession]) -> Iterator[dict[str, Any]]:
    """Give each kind of step in its order, how often a person met it, and how long it took."""
    taken: defaultdict[tuple[int, str], list[tuple[int, float]]] = defaultdict(list)
    for session, plan, marks, *_ in sessions:
        for number, mark in sorted(marks.items()):
            step = plan.steps[number - 1]
            if mark.ended_utc and mark.status != "skipped" and step.type != "visit":
                what = (
                    f"questionnaire {step.questionnaire.name}" if step.questionnaire else step.type
                )
                minutes = _minutes(mark.begun_utc, mark.ended_utc)
                taken[step.visit, what.replace("gaze_", "gaze ")].append(
                    (session.session_id, minutes)
                )
    for (visit, what), own in sorted(taken.items(), key=lambda entry: entry[0][0]):
        times = Counter(session_id for session_id, _ in own)
        row = {"visit": visit, "what": what, "people": len(times), "times": _span(times.values())}
        yield row | {"minutes": median(minutes for _, minutes in own)}


def _visits(results: Results, sessions: Sequence[ReadSession]) -> dict[str, Any]:
    """Sum the steps' own times, so that a wait before a resume does not count."""
    used, minutes = {own.session.session_id for own in sessions}, defaultdict[Any, float](float)
    steps = [row for row in results.study_table("steps") if row["session_id"] in used]
    for row in (row for row in steps if row["ended_utc"] and row["type"] != "visit"):
        minutes[row["session_id"], row["visit"]] += _minutes(row["begun_utc"], row["ended_utc"])
    return {
        "count": max((own.plan.visits for own in sessions), default=0),
        "minutes": _median(minutes.values()),
        "gap_h": _median(row.get("gap_h") for row in steps),
    }


def _settings(results: Results) -> Iterator[tuple[str, str]]:
    """Yield each scenario, assistant and policy in words, with the trials that had it."""
    found: defaultdict[tuple[int, str], list[Row]] = defaultdict(list)
    for row in sorted(results.missions, key=lambda r: results.conditions.index(r["condition"])):
        for part, sentence in enumerate(row["settings_in_words"]):
            found[part, sentence].append(row)
    for (_, sentence), rows in sorted(found.items(), key=lambda entry: entry[0][0]):
        names = {row["condition"] for row in rows}
        where = "; ".join(_conditions_in_short(results, names))
        of_all = sum(row["condition"] in names for row in results.missions)
        parts = [f"with {where}"] if where else []
        parts += [f"in {len(rows)} of {of_all} trials"] if len(rows) < of_all else []
        if sentence:
            yield sentence, ", ".join(parts)


def _had_the_same_worlds(results: Results) -> bool:
    """Whether each place in the session had one seed, and each condition one scenario."""
    seeds = {(row["dataset"], row["position"], row["seed"]) for row in results.missions}
    worlds = {(row["condition"], row["position"], row["world"]) for row in results.missions}
    return all(len(own) == len({each[:2] for each in own}) for own in (seeds, worlds))


def _conditions_in_short(results: Results, names: set[str]) -> list[str]:
    """Name some conditions by the levels that they all share, if those pick out just them."""
    levels = {row["condition"]: set(row["conditions"].items()) for row in results.missions}
    shared = set.intersection(*(levels[name] for name in names))
    if {name for name, own in levels.items() if shared <= own} == names:
        return (
            [", ".join(f"{factor} = {level}" for factor, level in sorted(shared))] if shared else []
        )
    return [name for name in results.conditions if name in names]
