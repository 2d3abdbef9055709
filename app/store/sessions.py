"""A study's sessions in the database. Each call is one transaction."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple, TypeVar
from uuid import uuid4

from sqlalchemy import Connection, func, select, update
from sqlalchemy.dialects.sqlite import insert

from app.common.errors import Refusal
from app.common.liveness import is_alive, this_process
from app.store import schema
from app.store.database import NEWER, Damaged, Database, how_to_salvage
from app.store.people import Person, identifier_for, withdrawn_elsewhere
from app.store.rows import STUDY, dataset_id
from app.store.salvage import check_sound, readable_rows
from app.store.versions import StudyFiles, version_numbers
from app.trial.records import StepRecord

Parsed = TypeVar("Parsed")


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
    begun_at: str | None  # the database in which it was begun; 0.1.0 did not say
    dropped_out: bool | None
    files: dict[str, str]  # checksums, by name

    @property
    def is_screened_out(self) -> bool:
        """Whether it was ended early by an answer. That closes it, and yet frees its order."""
        return bool(self.finished_utc and self.dropped_out)


def now_utc() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class SessionReader:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.lost_ids: list[int] = []  # of sessions on a damaged page

    def sessions(self, study: str | None = None) -> list[StoredSession]:
        """List the sessions, except those of people who have withdrawn at another station."""
        table, name = schema.sessions, schema.datasets.c.name
        query = select(table.c.id, name, *(table.c[field] for field in StoredSession._fields[2:]))
        query = query.join_from(table, schema.datasets)
        query = query.where(name == study) if study else query
        rows, self.lost_ids = readable_rows(self._connection, table, query)
        gone = {row.id for person in self._withdrawn for row in person.sessions}
        return [StoredSession(*row) for row in rows if row.id not in gone]

    @cached_property
    def _withdrawn(self) -> list[Person]:
        return withdrawn_elsewhere(self._connection)

    def plan(self, session_id: int, parse: Callable[[str], Parsed]) -> Parsed:
        """Read a session's stored plan, which is JSON to this module."""
        query = select(schema.sessions.c.plan_json).where(schema.sessions.c.id == session_id)
        stored = self._connection.scalar(query) or ""
        place = f"{self._connection.engine.url.database}: session {session_id}"
        try:
            return parse(stored)
        except ValueError as error:
            if not stored.startswith('{"format":1,') and stored.startswith('{"format":'):
                raise Refusal(f"{place}: {NEWER}") from error
            raise Damaged(f"{place}: its plan is damaged") from error

    def files(self, session: StoredSession) -> StudyFiles:
        return StudyFiles(session.files, self._content)

    def _content(self, checksum: str) -> bytes | None:
        query = select(schema.files.c.content).where(schema.files.c.sha256 == checksum)
        try:
            content: bytes | None = self._connection.scalar(query)
        except Damaged:
            return None
        return content if content is not None and sha256(content).hexdigest() == checksum else None

    def versions(self) -> dict[int, int]:
        """Number the version of its study that each session had, within its kind."""
        peers: defaultdict[tuple[str, str], list[StoredSession]] = defaultdict(list)
        for session in sorted(self.sessions(), key=lambda own: own.started_utc):
            peers[session.study, session.kind].append(session)
        return {
            session.session_id: number
            for group in peers.values()
            for session, number in zip(group, version_numbers(map(self.files, group)), strict=True)
        }

    def mixed_versions(self, session_ids: Collection[int] | None = None) -> list[str]:
        """A sentence for each study whose participants did not all have the same files."""
        numbers, sentences = self.versions(), []
        peers: defaultdict[tuple[str, str], dict[int, list[str]]] = defaultdict(dict)
        for own in self.sessions():
            if session_ids is None or own.session_id in session_ids:
                people = peers[own.study, own.kind].setdefault(numbers[own.session_id], [])
                people.append(own.participant)
        for (study, kind), versions in peers.items():
            if len(versions) > 1:
                who = ". ".join(f"Version {n}: {', '.join(versions[n])}" for n in sorted(versions))
                what = f"{len(versions)} different versions of it"
                sentences.append(f'The {kind} sessions of "{study}" ran {what}. {who}')
        return sentences

    def steps(self, session_id: int) -> dict[int, Any]:
        return {row.step: row for row in self._rows("steps", session_id)}

    def answers(self, session_id: int) -> list[Any]:
        return self._rows("answers", session_id)

    def step_records(self, session_id: int) -> list[StepRecord]:
        rows = sorted(self._rows("step_records", session_id), key=lambda row: row.utc_us)
        return [StepRecord(*(getattr(row, name) for name in StepRecord._fields)) for row in rows]

    def trial_statuses(self, session_id: int, step: int) -> list[str]:
        trials = schema.trials.c
        query = select(trials.status).where(trials.session_id == session_id, trials.step == step)
        return list(self._connection.scalars(query.order_by(trials.id)))

    def trials(self, session_id: int) -> list[Any]:
        trials = schema.trials.c
        query = select(trials.step, trials.status, trials.score).where(
            trials.session_id == session_id
        )
        return list(self._connection.execute(query.order_by(trials.id)))

    def declines(self) -> list[tuple[str, str, int]]:
        """For each study and kind of session, how many people declined."""
        name, kind = schema.datasets.c.name, schema.declines.c.kind
        query = select(name, kind, func.count()).join_from(schema.declines, schema.datasets)
        return [
            (row[0], row[1], row[2]) for row in self._connection.execute(query.group_by(name, kind))
        ]

    def _rows(self, table_name: str, session_id: int) -> list[Any]:
        table = schema.metadata.tables[table_name]
        return list(self._connection.execute(select(table).where(table.c.session_id == session_id)))


@contextmanager
def stored_sessions(database: Database) -> Iterator[SessionReader]:
    with database.reading() as connection:
        yield SessionReader(connection)


class SessionWriter:
    def __init__(self, database: Database, study: str) -> None:
        self._database, self._study = database, study
        database.check_writable()
        with database.reading() as connection:
            damaged = Refusal(
                f"{database.path}: is damaged, so no session can be run in it. "
                + how_to_salvage(database.path)
            )
            check_sound(connection, damaged, schema.sessions, schema.files, *schema.PER_SESSION)
            (reader := SessionReader(connection)).sessions()
            if reader.lost_ids:
                raise damaged
            datasets = schema.datasets.c
            clash = select(datasets.id).where(datasets.name == study, datasets.origin != STUDY)
            if connection.scalar(clash):
                raise Refusal(
                    f'{database.path}: has imported logs called "{study}"; rename the study'
                )

    def person(self, participant: str, kind: str) -> str:
        """Give a participant's random identifier. Someone who has withdrawn is refused."""
        with self._database.reading() as connection:
            return identifier_for(connection, self._study, kind, participant)

    def begin(
        self,
        participant: str,
        kind: str,
        station: int,
        files: StudyFiles,
        draw_up: Callable[[list[int]], tuple[int, int, str]],
    ) -> int:
        """Store a new session. From the slots in use, `draw_up` gives slot, order and plan."""
        with self._database.writing() as connection:
            peers = [s for s in SessionReader(connection).sessions(self._study) if s.kind == kind]
            if any(session.participant == participant for session in peers):
                raise Refusal(
                    f'participant "{participant}" has meanwhile begun in another window; '
                    "if this is someone else, use another ID"
                )
            in_use = [s.slot for s in peers if s.station == station and not s.dropped_out]
            slot, order_number, plan_json = draw_up(in_use)
            for checksum in files.checksums.values():
                if (content := files.content(checksum)) is not None:
                    copy = insert(schema.files).values(sha256=checksum, content=content)
                    connection.execute(copy.on_conflict_do_update(set_={"content": content}))
            row = insert(schema.sessions).values(
                **self._identity(connection, kind),
                participant=participant,
                person=identifier_for(connection, self._study, kind, participant),
                begun_at=connection.scalar(select(schema.station.c.uid)),
                station=station,
                slot=slot,
                order_number=order_number,
                started_utc=now_utc(),
                runner=this_process(),
                plan_json=plan_json,
                files=files.checksums,
            )
            return connection.execute(row).lastrowid

    def set_dropped_out(self, session_id: int, dropped_out: bool) -> None:
        self._update(session_id, dropped_out=dropped_out, dropout_utc=now_utc())

    def screen_out(self, session_id: int) -> None:
        self._update(session_id, dropped_out=True, dropout_utc=now_utc(), finished_utc=now_utc())

    def decline(self, kind: str) -> None:
        """Store that someone declined: not who, nor when."""
        with self._database.writing() as connection:
            connection.execute(insert(schema.declines).values(self._identity(connection, kind)))

    def claim(self, session_id: int) -> None:
        this = schema.sessions.c.id == session_id
        with self._database.writing() as connection:
            if is_alive(connection.scalar(select(schema.sessions.c.runner).where(this))):
                raise Refusal("this participant's session is open in another window")
            connection.execute(update(schema.sessions).where(this).values(runner=this_process()))

    def release(self, session_id: int, finished: bool) -> None:
        self._update(session_id, runner=None, **({"finished_utc": now_utc()} if finished else {}))

    def _update(self, session_id: int, **changes: Any) -> None:
        with self._database.writing() as connection:
            this = schema.sessions.c.id == session_id
            connection.execute(update(schema.sessions).where(this), changes)

    def mark(self, session_id: int, step: int, status: str, span_utc: Sequence[str] = ()) -> None:
        """Store a step's status. `span_utc` is for one that came before the session was stored."""
        begun_utc, ended_utc = span_utc or (now_utc(), now_utc())
        changes = {"status": status, "ended_utc": None if status == "begun" else ended_utc}
        row = insert(schema.steps).values(
            session_id=session_id, step=step, begun_utc=begun_utc, **changes
        )
        with self._database.writing() as connection:
            connection.execute(row.on_conflict_do_update(set_=changes))

    def store_page(
        self, session_id: int, step: int, answers: Mapping[str, NamedTuple], page_ms: int
    ) -> None:
        shared: dict[str, Any] = {"session_id": session_id, "step": step, "page_ms": page_ms}
        shared |= {"stored_utc": now_utc()}
        rows = [shared | {"item": item} | answer._asdict() for item, answer in answers.items()]
        with self._database.writing() as connection:
            connection.execute(insert(schema.answers), rows)

    def keep(self, session_id: int, records: Sequence[StepRecord]) -> None:
        if rows := [record._asdict() | {"session_id": session_id} for record in records]:
            with self._database.writing() as connection:
                connection.execute(insert(schema.step_records), rows)

    def _identity(self, connection: Connection, kind: str) -> dict[str, Any]:
        return {
            "uid": uuid4().hex,
            "dataset_id": dataset_id(connection, self._study, STUDY),
            "kind": kind,
        }
