"""Erases a person, and remembers just enough to keep them from coming back."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, select
from sqlalchemy.dialects.sqlite import insert

from app.common.errors import Refusal
from app.common.files.writing import is_sqlite
from app.common.liveness import is_alive
from app.common.this_pc import ThisPc
from app.store import schema
from app.store.database import Database, how_to_salvage
from app.store.people import Person, people
from app.store.salvage import check_sound
from app.store.wal_file import uri


class Copies(NamedTuple):
    holding: list[Path]
    unreadable: list[Path]


def candidates(
    database: Database, participant: str, dataset: str | None = None, kind: str | None = None
) -> list[Person]:
    """List all who could be meant. A damaged file is refused, since erasing from it may fail."""
    with database.reading() as connection:
        damaged = Refusal(
            f"{database.path}: is damaged, so nothing was erased. {how_to_salvage(database.path)}; "
            "withdraw them from the new file, and delete this one"
        )
        check_sound(connection, damaged)
        found = people(connection, participant) if participant else []
        if participant and not (dataset and kind):  # with both, the ID is meant as it is stored
            found += _renamed(connection, participant)
    return [p for p in found if dataset in (None, p.dataset) and kind in (None, p.kind)]


def _renamed(connection: Connection, typed: str) -> list[Person]:
    """List those who were given this ID, and got another in a merge."""
    sessions = schema.sessions.c
    as_typed = func.json_extract(sessions.plan_json, "$.participant")
    longer = sessions.participant.startswith(typed, autoescape=True)
    ids = select(sessions.id).where(longer, sessions.participant != typed, as_typed == typed)
    wanted = set(connection.scalars(ids))
    return [own for own in people(connection) if wanted & {row.id for row in own.sessions}]


def holdings(database: Database, person: Person) -> dict[str, int]:
    answered = schema.answers.c.session_id.in_([session.id for session in person.sessions])
    with database.reading() as connection:
        answers = connection.scalar(select(func.count()).where(answered)) or 0
    return {"session": len(person.sessions), "trial": len(person.trials), "answer": answers}


def remember(connection: Connection, marks: set[str]) -> None:
    if marks:
        rows = [{"digest": mark} for mark in sorted(marks)]
        connection.execute(insert(schema.withdrawn).on_conflict_do_nothing(), rows)


def erase(database: Database, person: Person) -> None:
    with database.writing() as connection:
        connection.exec_driver_sql("PRAGMA secure_delete = ON")
        # They may have played on since they were listed.
        for now in people(connection, person.participant):
            if set(now.identifiers) & set(person.identifiers):
                _delete(connection, now)
    try:
        database.scrub()
    except Refusal as refusal:
        raise Refusal(
            f"{refusal}. The data of {person} is deleted, but traces may remain in the file until "
            "the same command is given again"
        ) from refusal


def _delete(connection: Connection, person: Person) -> None:
    if any(is_alive(row.runner) for row in (*person.sessions, *person.trials)):
        raise Refusal(f"{person} is still playing; stop that first")
    remember(connection, person.marks)
    for owners, rows, owner, tables in (
        (schema.trials, person.trials, "trial_id", schema.PER_TRIAL),
        (schema.sessions, person.sessions, "session_id", schema.PER_SESSION),
    ):
        ids = [row.id for row in rows]
        for table in tables:
            connection.execute(delete(table).where(table.c[owner].in_(ids)))
        connection.execute(delete(owners).where(owners.c.id.in_(ids)))


def copies_holding(path: Path, person: Person, elsewhere: list[Path]) -> Copies:
    """Find the databases beside this one, rescue files and backups that have them under any ID."""
    beside = [f for f in path.parent.iterdir() if f.name.startswith(path.stem) or f.suffix == ".db"]
    rescued = [file for folder in elsewhere for file in folder.glob("*.rescued*.db")]
    folders = list(map(Path, ThisPc.load().backup_folders))
    rescued += [file for folder in folders for file in folder.glob("*.backup-*.db")]
    copies = Copies([], [folder for folder in folders if not folder.is_dir()])
    for file in sorted({file.resolve() for file in (*beside, *rescued)} - {path.resolve()}):
        try:
            if not file.name.endswith("-shm") and is_sqlite(file) and _holds(file, person):
                copies.holding.append(file)
        except (sqlite3.Error, OSError):
            copies.unreadable.append(file)
    return copies


def _holds(file: Path, person: Person) -> bool:
    """Whether a file has the person. It is read as it is, with no migration."""
    has_side_file = file.with_name(f"{file.name}-wal").exists()
    address = uri(file, "mode=ro" if has_side_file else "immutable=1")
    with closing(sqlite3.connect(address, uri=True)) as copy:
        if copy.execute("PRAGMA application_id").fetchone()[0] != schema.APPLICATION_ID:
            return False
        copy.row_factory, identifiers = sqlite3.Row, set(person.identifiers)
        for table in ("sessions", "trials"):
            for row in map(dict, copy.execute(f"SELECT * FROM {table}")):
                # A trial that 0.1.0 rescued is tied to its session by the ID alone.
                is_loose = row.get("step") and not (row["session_id"] or row.get("person"))
                if {row["uid"], row.get("person")} & identifiers or (
                    is_loose and row["participant"] == person.participant
                ):
                    return True
    return False
