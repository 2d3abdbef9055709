"""A study's sessions, answers and scores, as rows."""

from collections.abc import Iterator
from typing import Any

from app.store.listing import StoredTrial
from app.store.reader import Reader
from app.store.sessions import SessionReader, StoredSession
from app.study.plan import Plan
from app.study.protocol import MISSIONS

Row = dict[str, Any]
WHO = ("session_id", "dataset", "participant", "session_kind")


def condition_columns(conditions: dict[str, str] | None) -> Row:
    """Prefixed, so that a factor called "assistant" or "scenario" hides no other column."""
    return {f"factor_{name}": level for name, level in (conditions or {}).items()}


def study_rows(reader: Reader, trials: list[StoredTrial]) -> Iterator[tuple[str, Row]]:
    """Each row with the name of its table."""
    sessions = SessionReader(reader.connection)
    last_attempts = {(trial.session_id, trial.step): trial.trial_id for trial in trials}
    for session in sessions.sessions():
        who = dict(zip(WHO, session[:4], strict=True))
        plan, marks = sessions.plan(session.session_id), sessions.steps(session.session_id)
        yield "sessions", who | _session(session, plan, marks)
        page_times = {
            (row.step, row.item): row.page_ms for row in sessions.answer_rows(session.session_id)
        }
        about_trial = None
        for number, step in enumerate(plan.steps, 1):
            if step.type in MISSIONS:
                about_trial = last_attempts.get((session.session_id, number))
            if not (step.questionnaire and number in marks):
                continue
            place = who | {
                "step": number,
                "trial_id": about_trial,
                "questionnaire": step.questionnaire.name,
            }
            place |= condition_columns(step.conditions)
            answers = sessions.answers(session.session_id, number)
            for item in (item for item in step.items() if item.id in answers):
                answer = answers[item.id]
                yield (
                    "answers",
                    place
                    | {
                        "item": item.id,
                        "number": answer.number,
                        "text": answer.text,
                        "value": item.value(answer),
                        "response_s": None
                        if answer.response_ms is None
                        else answer.response_ms / 1000,
                        "page_s": page_times[number, item.id] / 1000,
                    },
                )
            scores = step.questionnaire.scores(answers)
            for scale in step.questionnaire.scales:
                about = {"scale": scale.name, "label": scale.label or scale.name}
                yield "scores", place | about | {"score": scores[scale.name]}
    for study, kind, count in sessions.declines():
        yield from [
            ("sessions", {"dataset": study, "session_kind": kind, "status": "declined"})
        ] * count


def _session(session: StoredSession, plan: Plan, marks: dict[int, Any]) -> Row:
    return {
        "status": "finished" if session.finished_utc else "unfinished",
        "station": session.station,
        "order": session.order_number,
        "steps": len(plan.steps),
        "steps_done": sum(mark.status == "done" for mark in marks.values()),
        "steps_skipped": sum(mark.status == "skipped" for mark in marks.values()),
        "started_utc": session.started_utc,
        "finished_utc": session.finished_utc,
    }
