"""What the report takes from each trial, besides its measures. It loads no heavy library."""

from statistics import median
from zlib import crc32

import numpy as np

from app.analysis.outlook_by_second import by_second
from app.analysis.trial_data import TrialData
from app.common.codebook import Row
from app.report import trial_figures
from app.report.settings_in_words import assistant_in_words, policy_in_words, scenario_in_words
from app.study.edits import NOT_THE_WORLD
from app.training.corpus import fingerprint
from app.trial.records import GAZE
from hmm.grammar.outcomes import outcomes_of
from hmm.learn.outlook_scores import score
from sim.core.events import RuleSwitched
from sim.spells import share_of, time_within

_MINUTE_MS = 60_000


def facts_of(data: TrialData) -> Row:
    row = {"figures": trial_figures.figures(data), "fleet_size": len(data.measured.vehicles)}
    return row | _settings(data) | _course(data) | _outlook_scores(data) | _apparatus(data)


def _settings(data: TrialData) -> Row:
    scenario, policy = data.reader.scenario(data.id), data.reader.policy(data.id)
    sentences = (
        scenario_in_words(scenario) if scenario else "",
        assistant_in_words(data.trial.assistant, policy) if data.trial.assistant else "",
        policy_in_words(policy) if policy else "",
    )
    world = scenario and crc32(scenario.model_dump_json(exclude=NOT_THE_WORLD).encode())
    return {"settings_in_words": sentences, "world": world}


def _course(data: TrialData) -> Row:
    waits, minutes = [(wait.from_ms, wait.until_ms) for wait in data.measured.episodes.waits], []
    for from_ms in range(0, data.length_ms, _MINUTE_MS):
        until_ms = min(from_ms + _MINUTE_MS, data.length_ms)
        row = data.probes.measures(range(from_ms, from_ms + _MINUTE_MS))
        row["waiting"] = time_within(waits, from_ms, until_ms) / (until_ms - from_ms)
        row["automated_share"] = share_of(data.automated, from_ms, until_ms)
        minutes.append(row)
    switched = (t for t in data.events if isinstance(t.event, RuleSwitched) and t.event.on)
    return {
        "minutes": minutes,
        "switched_on": [timed.time_ms / _MINUTE_MS for timed in switched],
        "has_course": bool(data.phases or data.probes.rows or data.trial.policy),
    }


def _outlook_scores(data: TrialData) -> Row:
    if not (data.model.has_outlook and (outlook := by_second(data))):
        return {}
    return {
        "outlook_scores": score(outlook, outcomes_of(data.events)),
        "was_trained_on": fingerprint(data.trial) in data.model.trained_on,
    }


def _apparatus(data: TrialData) -> Row:
    notes = {note.kind: note.data for note in data.notes if note.kind in ("display", "frames")}
    lags_ms = [1000 * at_s - data.events[index].time_ms for index, at_s in data.shown_s.items()]
    delays_ms = [own.delay_ms for own in data.triggers if own.delay_ms is not None]
    row = {
        "system": notes.get("display", {}).get("system", "").partition("-")[0] or None,
        "frame_ms": notes.get("frames", {}).get("interval_median_ms"),
        "lag_ms": median(lags_ms) if lags_ms else None,
        "trigger_ms": median(delays_ms) if delays_ms else None,
        "about_gaze": data.about_gaze,
    }
    if data.about_gaze and (samples := data.samples.get(GAZE)) is not None and len(samples) > 1:
        row["gaze_hz"] = 1 / max(1e-6, float(np.median(np.diff(samples["clock_s"]))))
    return row
