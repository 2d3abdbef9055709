"""Erases a participant, and remembers just enough to keep them from coming back."""

import sqlite3
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, Table, delete, func, select
from sqlalchemy.dialects.sqlite import insert

from app.errors import Refusal
from app.liveness import is_alive
from app.store import schema
from app.store.database import Database


class Holding(NamedTuple):
    """What a database has of one participant."""

    dataset: str
    sessions: list[Any]
    trials: list[Any]
    answers: int


def digest(*parts: str) -> str:
    return sha256("\0".join(parts).encode()).hexdigest()


def is_withdrawn(
    connection: Connection, dataset: str, participant: str | None, uid: str = ""
) -> bool:
    marks = [digest(dataset, participant or ""), digest(uid)]
    return bool(connection.scalar(select(func.count()).where(schema.withdrawn.c.digest.in_(marks))))


def check_not_withdrawn(connection: Connection, dataset: str, participant: str) -> None:
    if is_withdrawn(connection, dataset, participant):
        raise Refusal(f'participant "{participant}" has withdrawn from "{dataset}"; use another ID')


def holdings(connection: Connection, participant: str) -> list[Holding]:
    found = []
    for dataset in connection.execute(select(schema.datasets)).all():

        def theirs(table: Table, dataset_id: int = dataset.id) -> list[Any]:
            columns = table.c.id, table.c.uid, table.c.runner
            mine = table.c.dataset_id == dataset_id, table.c.participant == participant
            return list(connection.execute(select(*columns).where(*mine)))

        sessions, trials = theirs(schema.sessions), theirs(schema.trials)
        answered = schema.answers.c.session_id.in_([session.id for session in sessions])
        if sessions or trials:
            answers = connection.scalar(select(func.count()).where(answered)) or 0
            found.append(Holding(dataset.name, sessions, trials, answers))
    return found


def erase(database: Database, participant: str, dataset: str) -> None:
    with database.writing() as connection:
        connection.exec_driver_sql("PRAGMA secure_delete = ON")
        for held in (h for h in holdings(connection, participant) if h.dataset == dataset):
            rows = [*held.sessions, *held.trials]
            if any(is_alive(row.runner) for row in rows):
                raise Refusal(f'participant "{participant}" is still playing; stop that first')
            marks = [digest(dataset, participant), *(digest(row.uid) for row in rows)]
            remember = insert(schema.withdrawn).on_conflict_do_nothing()
            connection.execute(remember, [{"digest": mark} for mark in marks])
            trials, sessions = [t.id for t in held.trials], [s.id for s in held.sessions]
            for table in schema.PER_TRIAL:
                connection.execute(delete(table).where(table.c.trial_id.in_(trials)))
            connection.execute(delete(schema.trials).where(schema.trials.c.id.in_(trials)))
            for table in schema.PER_SESSION:
                connection.execute(delete(table).where(table.c.session_id.in_(sessions)))
            connection.execute(delete(schema.sessions).where(schema.sessions.c.id.in_(sessions)))
    database.scrub()


def copies_holding(path: Path, participant: str, dataset: str, elsewhere: list[Path]) -> list[Path]:
    """Other databases beside this one, and its rescue files, that have the participant."""
    beside = [
        file
        for file in path.parent.iterdir()
        if file.name.startswith(path.stem) or file.suffix == ".db"
    ]
    rescued = [file for folder in elsewhere for file in folder.glob("*.rescued*.db")]
    query = " UNION ".join(
        f"SELECT 1 FROM {table} JOIN datasets ON datasets.id = dataset_id "
        "WHERE name = :d AND participant = :p"
        for table in ("trials", "sessions")
    )
    holders = []
    for file in sorted(
        {file.resolve() for file in (*beside, *rescued) if file.is_file()} - {path.resolve()}
    ):
        # Read as it is, with no migration and no side files.
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as copy,
        ):
            holders += [file] * bool(
                copy.execute(query, {"d": dataset, "p": participant}).fetchone()
            )
    return holders
