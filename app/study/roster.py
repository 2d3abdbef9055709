"""Who has taken part in a study so far, and who comes next."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from app.common.liveness import is_alive
from app.store.database import Damaged, Database
from app.store.sessions import SessionReader, StoredSession, stored_sessions
from app.study.progress import Progress
from app.study.stored import stored_plan


class Entry(NamedTuple):
    session: StoredSession
    status: str  # finished, screened_out, dropped_out, running, due, interrupted or damaged
    steps: str = ""  # how far they are
    visit: int = 0  # that is due
    due: tuple[datetime | None, datetime | None] = None, None  # from and until
    groups: str = ""

    @property
    def can_go_on(self) -> bool:
        return self.status in ("dropped_out", "due", "interrupted")


def roster(database: Database, study: str) -> list[Entry]:
    """List the sessions, the latest first."""
    with stored_sessions(database) as stored:
        sessions = sorted(stored.sessions(study), key=lambda own: own.started_utc, reverse=True)
        return [_entry(stored, session) for session in sessions]


def _entry(stored: SessionReader, session: StoredSession) -> Entry:
    try:
        progress = Progress.of(stored, session.session_id, stored_plan(stored, session.session_id))
    except Damaged:
        return Entry(session, "damaged")
    steps, number = progress.plan.steps, progress.next_number
    groups = [
        own
        for own in steps[-1].conditions.items()
        if all(own in s.conditions.items() for s in steps)
    ]
    done = sum(progress.status(n) not in (None, "begun") for n in progress.needed)
    entry = Entry(session, "interrupted", f"{done} / {len(progress.needed)}")
    entry = entry._replace(groups=" / ".join(level for _, level in groups))
    if session.finished_utc:
        return entry._replace(status="screened_out" if session.is_screened_out else "finished")
    if session.dropped_out or is_alive(session.runner):
        return entry._replace(status="dropped_out" if session.dropped_out else "running")
    if number and (visit := progress.awaited_visit):
        left = datetime.fromisoformat(progress.left_utc(number))
        first, last = (
            None if gap_h is None else (left + timedelta(hours=gap_h)).astimezone()
            for gap_h in (visit.least_gap_h, visit.greatest_gap_h)
        )
        return entry._replace(status="due", visit=visit.visit, due=(first, last))
    return entry


def next_id(entries: Sequence[Entry], kind: str = "real", station: int | None = None) -> str:
    """Count on from this station's last ID. With `station`, a first ID shows which it is."""
    sessions = [own.session for own in entries if own.session.kind == kind]
    numbered = (
        re.fullmatch(r"(.*?)([0-9]{1,9})(\D*)", own.participant)
        for own in sessions
        if station in (None, own.station)
    )
    opening = {"pilot": "pilot-", "simulated": "rehearsal-"}.get(
        kind, f"{station}-" if station else ""
    )
    last = next(filter(None, numbered), None)
    before, digits, after = (
        last.groups() if last else (opening, "000" if kind == "real" else "0", "")
    )
    alike = (
        re.fullmatch(f"{re.escape(before)}([0-9]+){re.escape(after)}", s.participant)
        for s in sessions
    )
    highest = max((int(own[1]) for own in alike if own), default=0)
    return f"{before}{highest + 1:0{len(digits)}}{after}"


def finished_by_order(entries: Sequence[Entry], orders: int) -> list[int]:
    finished = (own.session for own in entries if own.status == "finished")
    counts = Counter(own.order_number for own in finished if own.kind == "real")
    return [counts[number] for number in range(1, orders + 1)]
