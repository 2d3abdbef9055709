"""The newest session and trial, as a monitor in another process sees them."""

import json
import time
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, select

from app.common.liveness import is_alive
from app.models.estimates import Outlook
from app.store import schema
from app.store.database import Database
from app.store.sessions import SessionReader
from app.trial.config import OPEN_ENDED_S

_LATE_S = 1  # heartbeats come five times a second


def current_activity(database: Database) -> dict[str, Any]:
    with database.reading() as connection:
        trials = schema.trials
        played = select(trials).where(trials.c.source != "imported")
        trial = connection.execute(played.order_by(trials.c.id.desc()).limit(1)).first()
        sessions = SessionReader(connection).sessions()
        session = next((s for s in reversed(sessions) if is_alive(s.runner)), None)
        if session is None and trial and trial.session_id:
            session = next((s for s in sessions if s.session_id == trial.session_id), None)
        if session and trial and trial.session_id != session.session_id:
            trial = None
        return {
            "session": _session(connection, session) if session else None,
            "trial": _trial(connection, trial) if trial else None,
        }


def _session(connection: Connection, session: Any) -> dict[str, Any]:
    reader = SessionReader(connection)
    number = max(reader.steps(session.session_id), default=1)
    steps = reader.plan(session.session_id, json.loads)["steps"]
    status = "running" if is_alive(session.runner) else "unfinished"
    if status == "unfinished" and steps[number - 1]["type"] == "visit":
        status = "waiting for their next visit"
    ending = "screened out" if session.is_screened_out else "finished"
    return {
        "study": session.study,
        "participant": session.participant,
        "kind": session.kind,
        "status": ending if session.finished_utc else status,
        "step": number,
        "steps": len(steps),
        "step_type": steps[number - 1]["type"],
        "conditions": steps[number - 1]["conditions"],
    }


def _trial(connection: Connection, trial: Any) -> dict[str, Any]:
    def newest(table: Any, *conditions: Any) -> Any:
        query = select(table).where(table.c.trial_id == trial.id, *conditions)
        return connection.execute(query.order_by(table.c.seq.desc()).limit(1)).first()

    status, logging, notes = trial.status, "closed", schema.notes.c
    if status == "interrupted" and is_alive(trial.runner):
        hold = newest(schema.notes, schema.notes.c.kind.in_(("clock_held", "clock_resumed")))
        status = "paused" if hold and hold.kind == "clock_held" else "running"
        silent_s = time.time() - trial.heartbeat_s if trial.heartbeat_s else 0
        logging = "ok" if silent_s < _LATE_S else f"nothing written for {silent_s:.0f} s"
    elif status == "interrupted":
        logging = "the program stopped"
    estimate, duration_s = newest(schema.estimates), _field(trial.scenario_json, "duration_s")
    is_open_ended = trial.purpose != "mission" and duration_s >= OPEN_ENDED_S
    names = _field(trial.model_json, "state_names")
    signals = newest(schema.notes, notes.kind == "signals")
    level = (
        newest(schema.events, schema.events.c.type == "automation_set") if trial.assistant else None
    )
    return {
        "trial_id": trial.id,
        "participant": trial.participant,
        "scenario": trial.scenario,
        "status": status,
        "time_s": trial.length_ms / 1000,
        "time_left_s": None if is_open_ended else round(duration_s - trial.length_ms / 1000, 3),
        "score": trial.score,
        "damage": trial.damage,
        "states": dict(zip(names, estimate.probabilities, strict=True)) if estimate else {},
        **_outlook(estimate, _field(trial.model_json, "slow_state_names")),
        "next_action_due_s": _due_s(estimate, trial.length_ms) if status == "running" else None,
        "policy": trial.policy,
        "automation": level and json.loads(level.data)["level"],
        "signals": signals.data if signals else {},
        "alerts": _alerts(connection, trial),
        "faults": [
            note["part"]
            for note in connection.scalars(
                select(notes.data).where(notes.trial_id == trial.id, notes.kind == "error")
            )
        ],
        "devices_lost": _lost_devices(connection, trial.id),
        "logging": logging,
    }


def _lost_devices(connection: Connection, trial_id: int) -> dict[str, str]:
    notes = schema.notes.c
    query = select(notes.data).where(notes.trial_id == trial_id, notes.kind == "device")
    latest = {
        own["device"]: own["trouble"] for own in connection.scalars(query.order_by(notes.seq))
    }
    return {device: cause for device, cause in latest.items() if cause}


def _outlook(estimate: Any, slow_names: list[str]) -> dict[str, Any]:
    if not (estimate and estimate.outlook):
        return {"slow_states": {}, "outlook": [], "tally": None}
    outlook = Outlook.from_stored(estimate.outlook)
    vehicles = [
        {"vehicle": number, "next": chance}
        | dict(
            zip(
                ("wait_low_s", "wait_s", "wait_high_s"), outlook.waits.get(number, ()), strict=False
            )
        )
        | (outlook.threats[number]._asdict() if number in outlook.threats else {})
        for number, chance in outlook.next.items()
    ]
    slow_states = dict(zip(slow_names or (), estimate.slow_states or (), strict=True))
    return {"slow_states": slow_states, "outlook": vehicles, "tally": outlook.tally._asdict()}


def _due_s(estimate: Any, now_ms: int) -> float | None:
    if not (estimate and estimate.due_s):
        return None
    return float(max(0, round(estimate.due_s[1] - (now_ms - estimate.time_ms) / 1000, 1)))


def _alerts(connection: Connection, trial: Any) -> list[dict[str, Any]] | None:
    """List the trial's alerts, or give None if its model has no thresholds."""
    if not _field(trial.model_json, "alerts"):
        return None
    own = select(schema.alerts).where(schema.alerts.c.trial_id == trial.id)
    return [
        {"time_s": row.time_ms / 1000, "sign": row.sign, "level": row.level}
        for row in connection.execute(own.order_by(schema.alerts.c.seq))
    ]


@lru_cache(maxsize=8)
def _field(stored_json: str, name: str) -> Any:
    return json.loads(stored_json).get(name)
