"""Marks a participant as having left, which frees their order."""

from app.common.errors import Refusal
from app.common.liveness import is_alive
from app.store.database import Database
from app.store.sessions import SessionWriter, StoredSession, stored_sessions


def mark_dropout(
    database: Database, participant: str, study: str | None, kind: str | None, has_left: bool = True
) -> StoredSession:
    with stored_sessions(database) as stored:
        sessions = stored.sessions(study)
    theirs = [s for s in sessions if s.participant == participant and kind in (None, s.kind)]
    unfinished = [session for session in theirs if not session.finished_utc]
    if not unfinished:
        cause = "has finished" if theirs else "has no session"
        raise Refusal(f'{database.path}: participant "{participant}" {cause}')
    if len(unfinished) > 1:
        listed = ", ".join(f'a {session.kind} one of "{session.study}"' for session in unfinished)
        raise Refusal(
            f'"{participant}" has several unfinished sessions: {listed}. '
            "Say which with --dataset NAME or --kind real|pilot|simulated"
        )
    [session] = unfinished
    if is_alive(session.runner):
        raise Refusal(f'the session of "{participant}" is still open; stop that first')
    SessionWriter(database, session.study).set_dropped_out(session.session_id, has_left)
    return session
