"""A study's sessions in the database. Each call is one transaction."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from datetime import UTC, datetime
from hashlib import sha256
from itertools import count
from typing import Any, NamedTuple
from uuid import uuid4

from sqlalchemy import Connection, Select, func, select, update
from sqlalchemy.dialects.sqlite import insert

from app.errors import Refusal
from app.liveness import is_alive, this_process
from app.store import schema
from app.store.database import Database
from app.store.rows import STUDY, dataset_id
from app.store.withdrawal import check_not_withdrawn
from app.study.changes import by_version
from app.study.plan import Plan
from app.study.questionnaire import Answer


class StoredSession(NamedTuple):
    session_id: int
    study: str
    participant: str
    kind: str
    station: int
    slot: int
    order_number: int
    started_utc: str
    finished_utc: str | None
    runner: str | None


def now_utc() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class SessionReader:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def sessions(self, study: str | None = None) -> list[StoredSession]:
        table, name = schema.sessions, schema.datasets.c.name
        query = select(table.c.id, name, *(table.c[field] for field in StoredSession._fields[2:]))
        query = query.join_from(table, schema.datasets).order_by(table.c.id)
        rows = self._connection.execute(query.where(name == study) if study else query)
        return [StoredSession(*row) for row in rows]

    def plan(self, session_id: int) -> Plan:
        return Plan.model_validate_json(self._column(session_id, "plan_json"))

    def files(self, session_id: int) -> dict[str, bytes]:
        files = schema.files
        return {
            name: self._connection.execute(
                select(files.c.content).where(files.c.sha256 == sha)
            ).scalar_one()
            for name, sha in self._column(session_id, "files").items()
        }

    def mixed_versions(self, session_ids: Collection[int] | None = None) -> list[str]:
        """A sentence for each study whose participants did not all have the same files."""
        peers: defaultdict[tuple[str, str], list[StoredSession]] = defaultdict(list)
        for session in self.sessions():
            if session_ids is None or session.session_id in session_ids:
                peers[session.study, session.kind].append(session)
        sentences = []
        for (study, kind), sessions in peers.items():
            versions = by_version((s.participant, self.files(s.session_id)) for s in sessions)
            if len(versions) > 1:
                who = "; ".join(", ".join(people) for people in versions)
                what = f"{len(versions)} different versions of it"
                sentences.append(f'The {kind} sessions of "{study}" ran {what}: {who}')
        return sentences

    def steps(self, session_id: int) -> dict[int, Any]:
        return {row.step: row for row in self._rows("steps", session_id)}

    def answer_rows(self, session_id: int) -> list[Any]:
        return self._rows("answers", session_id)

    def answers(self, session_id: int, step: int) -> dict[str, Answer]:
        rows = (row for row in self.answer_rows(session_id) if row.step == step)
        return {row.item: Answer(row.number, row.text, row.response_ms) for row in rows}

    def trial_statuses(self, session_id: int, step: int) -> list[str]:
        trials = schema.trials.c
        query = select(trials.status).where(trials.session_id == session_id, trials.step == step)
        return list(self._connection.scalars(query.order_by(trials.id)))

    def declines(self) -> list[tuple[str, str, int]]:
        """For each study and kind of session, how many people declined."""
        name, kind = schema.datasets.c.name, schema.declines.c.kind
        query = select(name, kind, func.count()).join_from(schema.declines, schema.datasets)
        return [
            (row[0], row[1], row[2]) for row in self._connection.execute(query.group_by(name, kind))
        ]

    def _column(self, session_id: int, name: str) -> Any:
        query: Select[Any] = select(schema.sessions.c[name]).where(
            schema.sessions.c.id == session_id
        )
        return self._connection.scalar(query)

    def _rows(self, table_name: str, session_id: int) -> list[Any]:
        table = schema.metadata.tables[table_name]
        return list(self._connection.execute(select(table).where(table.c.session_id == session_id)))


class SessionWriter:
    def __init__(self, database: Database, study: str) -> None:
        self._database, self._study = database, study
        database.check_writable()
        with database.reading() as connection:
            datasets = schema.datasets.c
            clash = select(datasets.id).where(datasets.name == study, datasets.origin != STUDY)
            if connection.scalar(clash):
                raise Refusal(
                    f'{database.path}: has imported logs called "{study}"; rename the study'
                )

    def check_welcome(self, participant: str) -> None:
        with self._database.reading() as connection:
            check_not_withdrawn(connection, self._study, participant)

    def begin(
        self,
        participant: str,
        kind: str,
        station: int,
        files: Mapping[str, bytes],
        draw_up: Callable[[int], tuple[int, Plan]],
    ) -> int:
        """Take the station's lowest free slot. `draw_up` gives a slot's order number and plan."""
        with self._database.writing() as connection:
            peers = [s for s in SessionReader(connection).sessions(self._study) if s.kind == kind]
            taken = {session.slot for session in peers if session.station == station}
            slot = next(slot for slot in count() if slot not in taken)
            order_number, plan = draw_up(slot)
            checksums = {name: sha256(content).hexdigest() for name, content in files.items()}
            for name, content in files.items():
                copy = insert(schema.files).values(sha256=checksums[name], content=content)
                connection.execute(copy.on_conflict_do_nothing())
            row = insert(schema.sessions).values(
                **self._identity(connection, kind),
                participant=participant,
                station=station,
                slot=slot,
                order_number=order_number,
                started_utc=now_utc(),
                runner=this_process(),
                plan_json=plan.model_dump_json(),
                files=checksums,
            )
            return connection.execute(row).lastrowid

    def decline(self, kind: str) -> None:
        """Only that someone declined: not who, nor when."""
        with self._database.writing() as connection:
            connection.execute(insert(schema.declines).values(self._identity(connection, kind)))

    def claim(self, session_id: int) -> None:
        this = schema.sessions.c.id == session_id
        with self._database.writing() as connection:
            if is_alive(connection.scalar(select(schema.sessions.c.runner).where(this))):
                raise Refusal("this participant's session is open in another window")
            connection.execute(update(schema.sessions).where(this).values(runner=this_process()))

    def release(self, session_id: int, finished: bool) -> None:
        changes = {"runner": None, "finished_utc": now_utc() if finished else None}
        with self._database.writing() as connection:
            connection.execute(
                update(schema.sessions).where(schema.sessions.c.id == session_id).values(changes)
            )

    def mark(self, session_id: int, step: int, status: str) -> None:
        changes = {"status": status, "ended_utc": None if status == "begun" else now_utc()}
        row = insert(schema.steps).values(
            session_id=session_id, step=step, begun_utc=now_utc(), **changes
        )
        with self._database.writing() as connection:
            connection.execute(row.on_conflict_do_update(set_=changes))

    def store_page(
        self, session_id: int, step: int, answers: Mapping[str, Answer], page_ms: int
    ) -> None:
        shared = {
            "session_id": session_id,
            "step": step,
            "page_ms": page_ms,
            "stored_utc": now_utc(),
        }
        rows = [shared | {"item": item} | answer._asdict() for item, answer in answers.items()]
        with self._database.writing() as connection:
            connection.execute(insert(schema.answers), rows)

    def _identity(self, connection: Connection, kind: str) -> dict[str, Any]:
        return {
            "uid": uuid4().hex,
            "dataset_id": dataset_id(connection, self._study, STUDY),
            "kind": kind,
        }
