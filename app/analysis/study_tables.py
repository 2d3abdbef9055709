"""A study's sessions, answers and scores, as rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from app.analysis.scoring_keys import with_versions
from app.common.codebook import Row
from app.common.errors import Refusal, did_you_mean
from app.store.database import Damaged
from app.store.listing import StoredTrial
from app.store.reader import Reader
from app.store.sessions import SessionReader, StoredSession
from app.study.edits import forms_of
from app.study.items import Response
from app.study.plan import Plan, PlannedStep
from app.study.progress import Progress, counted_scores, gap_problem
from app.study.questionnaire import load_questionnaire
from app.study.stored import stored_plan
from app.trial.records import StepRecord

STUDY_TABLES = ("sessions", "steps", "answers", "scores", "gaze_checks", "step_gaze")
WHO = ("session_id", "dataset", "participant", "session_kind")


def condition_columns(conditions: dict[str, str] | None) -> Row:
    """Name a column per factor. The prefix keeps a factor called "scenario" from hiding one."""
    return {f"factor_{name}": level for name, level in (conditions or {}).items()}


class ReadSession(NamedTuple):
    session: StoredSession
    plan: Plan
    marks: dict[int, Any]
    answers: list[Any]
    records: list[StepRecord]


def read_sessions(reader: Reader) -> list[ReadSession]:
    """Give every readable session. The reader notes the others, and any change of scoring."""
    stored = SessionReader(reader.connection)
    peers: defaultdict[tuple[str, str], list[ReadSession]] = defaultdict(list)
    for session in sorted(stored.sessions(), key=attrgetter("started_utc")):
        try:
            own = session.session_id
            parts = stored.steps(own), stored.answers(own), stored.step_records(own)
            read = ReadSession(session, stored_plan(stored, own), *parts)
            peers[session.study, session.kind].append(read)
        except Damaged:
            stored.lost_ids.append(session.session_id)
    for session_id in stored.lost_ids:
        reader.note_damage(f"session {session_id}")
    sessions: list[ReadSession] = []
    keys = {form.name: form for form in map(load_questionnaire, reader.scoring)}
    asked = {name for group in peers.values() for own in group for name in forms_of(own.plan)}
    for name in keys.keys() - asked:
        hint = did_you_mean(name, sorted(asked)) if asked else "it has none"
        raise Refusal(f'{reader.path}: has no questionnaire "{name}" to score; {hint}')
    for group in peers.values():
        plans, notes = with_versions([own.plan for own in group], keys)
        reader.omissions |= dict.fromkeys(notes)
        sessions += (own._replace(plan=plan) for own, plan in zip(group, plans, strict=True))
    return sorted(sessions, key=lambda own: own.session.session_id)


def study_rows(
    reader: Reader, sessions: Iterable[ReadSession], trials: list[StoredTrial]
) -> Iterator[tuple[str, Row]]:
    """Each row with the name of its table."""
    # Of several attempts at a step, the complete one counts, or else the last.
    in_order = sorted(trials, key=lambda trial: trial.status == "complete")
    attempts = {(trial.session_id, trial.step): trial.trial_id for trial in in_order}
    versions = SessionReader(reader.connection).versions()
    for session, plan, marks, answers, _ in sessions:
        who = dict(zip(WHO, session[:4], strict=True))
        progress = Progress(plan, marks)
        scores = counted_scores(plan, [t for t in trials if t.session_id == session.session_id])
        about = _session(session, progress) | {"study_version": versions[session.session_id]}
        yield "sessions", who | about | _earnings(plan, scores)
        yield from (("steps", who | row) for row in _steps(progress))
        for number, step in enumerate(plan.steps, 1):
            if not step.questionnaire or number not in marks or marks[number].status == "skipped":
                continue
            rated = plan.mission_rated_by(number)
            place = who | condition_columns(step.conditions)
            place |= {
                "step": number,
                "trial_id": rated and attempts.get((session.session_id, rated)),
                "asked": rated and ("after" if rated < number else "before"),
                "questionnaire": step.questionnaire.name,
                "visit": step.visit,
                "attempt": step.attempt,
            }
            own = {row.item: row for row in answers if row.step == number}
            yield from ((table, place | row) for table, row in _answers_and_scores(step, own))
    try:
        for study, kind, count in SessionReader(reader.connection).declines():
            row = {"dataset": study, "session_kind": kind, "status": "declined"}
            yield from [("sessions", row)] * count
    except Damaged:
        reader.note_damage("the refusals of consent")


def _answers_and_scores(step: PlannedStep, stored: dict[str, Any]) -> Iterator[tuple[str, Row]]:
    assert step.questionnaire
    answers = {
        item: Response(row.number, row.text, row.response_ms) for item, row in stored.items()
    }
    for position, item in enumerate((item for item in step.items() if item.id in answers), 1):
        answer = answers[item.id]
        row = {
            "item": item.id,
            "number": answer.number,
            "text": answer.text,
            "value": item.value(answer),
            "response_s": None if answer.response_ms is None else answer.response_ms / 1000,
            "page_s": stored[item.id].page_ms / 1000,
            "position": position,
            "correct": None if item.right is None else int(bool(item.is_right(answer))),
        }
        yield "answers", row
    scores = step.questionnaire.scores(answers)
    for scale in step.questionnaire.scales:
        label = scale.label or scale.name
        yield "scores", {"scale": scale.name, "label": label, "score": scores[scale.name]}


def _earnings(plan: Plan, scores: list[int]) -> Row:
    bonus = float(plan.bonus.earned(sum(scores))) if plan.bonus else None
    return {"total_score": sum(scores), "bonus": bonus}


def _steps(progress: Progress) -> Iterator[Row]:
    for number, mark in sorted(progress.marks.items()):
        step = progress.plan.steps[number - 1]
        row: Row = {"step": number, "type": step.type, "visit": step.visit, "attempt": step.attempt}
        row |= {"status": mark.status, "begun_utc": mark.begun_utc, "ended_utc": mark.ended_utc}
        if step.type == "visit" and mark.ended_utc:
            row["gap_h"] = round(progress.gap_h(number, mark.ended_utc), 3)
            row["outside_gap"] = int(gap_problem(step, row["gap_h"]) is not None)
        yield row


def session_status(session: StoredSession, progress: Progress) -> str:
    if session.finished_utc:
        return "screened_out" if session.is_screened_out else "finished"
    return "waiting" if progress.awaited_visit and not session.dropped_out else "unfinished"


def _session(session: StoredSession, progress: Progress) -> Row:
    marks = progress.marks
    return {
        "status": session_status(session, progress),
        "dropped_out": int(bool(session.dropped_out) and not session.finished_utc),
        "station": session.station,
        "order": session.order_number,
        "steps": len(progress.needed),
        "steps_done": sum(mark.status in ("done", "failed") for mark in marks.values()),
        "steps_skipped": sum(mark.status == "skipped" for mark in marks.values()),
        "started_utc": session.started_utc,
        "finished_utc": session.finished_utc,
    }
