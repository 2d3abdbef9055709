"""Reads a session's plan and study file back from the store."""

from pathlib import Path

from app.common.errors import Refusal
from app.common.files.reading import parse_toml
from app.store.sessions import SessionReader, StoredSession
from app.store.versions import STUDY_FILE
from app.study.plan import Plan
from app.study.protocol import Protocol


def stored_plan(reader: SessionReader, session_id: int) -> Plan:
    return reader.plan(session_id, Plan.model_validate_json)


def stored_protocol(reader: SessionReader, session: StoredSession) -> Protocol:
    if (text := reader.files(session).text(STUDY_FILE)) is None:
        raise Refusal(f'the stored copy of the study "{session.study}" is damaged')
    return Protocol.model_validate(parse_toml(text, Path(STUDY_FILE)) | {"name": session.study})
