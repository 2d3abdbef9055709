"""Whose the sessions and trials are. A person is their random identifiers, and the ID a label.

Within one database a label stands for one person of a dataset and kind. Between databases only a
shared identifier does: a row's `person`, or the `uid` of any of their sessions and trials.
"""

from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, select

from app.common.errors import Refusal
from app.store import schema
from app.store.salvage import readable_rows


@dataclass(eq=False)
class Person:
    dataset: str
    kind: str  # real, pilot or simulated
    participant: str
    sessions: list[Any] = field(default_factory=list)
    trials: list[Any] = field(default_factory=list)

    @property
    def label(self) -> tuple[str, str, str]:
        return self.dataset, self.kind, self.participant

    @property
    def identifiers(self) -> list[str]:
        """All their random identifiers. The first is the one that their new rows get."""
        rows = (*self.sessions, *self.trials)
        return [identifier for row in rows for identifier in (row.person, row.uid) if identifier]

    @property
    def marks(self) -> set[str]:
        """The checksums that remain of them once they have withdrawn."""
        # A Java log that is only a header has a uid made of its file's name, which holds the ID.
        named = {row.uid for row in self.trials if row.source == "imported" and row.score is None}
        return {digest(identifier) for identifier in self.identifiers if identifier not in named}

    @property
    def began(self) -> str:
        """Where and when they began a study, by which two people with one ID can be told apart."""
        if not self.sessions:
            return ""
        own = self.sessions[0]
        when = own.started_utc[:16].replace("T", " at ")
        return f" (begun at station {own.station} on {when} UTC)"

    def __str__(self) -> str:
        kind = "" if self.kind == "real" else f"{self.kind} "
        return f'{kind}"{self.participant}" of "{self.dataset}"'


def digest(*parts: str) -> str:
    return sha256("\0".join(parts).encode()).hexdigest()


def kind_of(source: str, pilot: bool) -> str:
    return "simulated" if source == "simulated" else "pilot" if pilot else "real"


def people(connection: Connection, participant: str | None = None) -> list[Person]:
    """List everyone, or all who have this ID."""
    found: dict[tuple[str, str, str], Person] = {}
    by_session: dict[int, Person] = {}
    own_columns = {
        schema.sessions: ("kind", "station"),
        schema.trials: ("source", "pilot", "session_id", "step", "score"),
    }
    for table, own in own_columns.items():
        columns = ("id", "uid", "person", "participant", "runner", "started_utc", *own)
        query = select(schema.datasets.c.name, *(table.c[name] for name in columns))
        whose = table.c.participant == participant if participant else table.c.participant != ""
        query = query.join_from(table, schema.datasets).where(whose)
        for row in readable_rows(connection, table, query).rows:
            if table is schema.sessions:
                label = row.name, row.kind, row.participant
                by_session[row.id] = found[label] = Person(*label, sessions=[row])
            else:
                label = row.name, kind_of(row.source, row.pilot), row.participant
                person = by_session.get(row.session_id) or found.setdefault(label, Person(*label))
                person.trials.append(row)
    return list(found.values())


def marks_in(connection: Connection) -> set[str]:
    return set(connection.scalars(select(schema.withdrawn.c.digest)))


def withdrawn_elsewhere(connection: Connection) -> list[Person]:
    """Those whose withdrawal has come in by a merge, and who are yet to be erased here."""
    marks = marks_in(connection)
    return [person for person in people(connection) if person.marks & marks] if marks else []


def is_barred(marks: set[str], dataset: str, participant: str) -> bool:
    """Whether version 0.1.0 marked this ID as withdrawn. Its marks look like all others."""
    return digest(dataset, participant) in marks


def identifier_for(connection: Connection, dataset: str, kind: str, participant: str) -> str:
    """Give the identifier of whoever has this ID, or a new one. Someone who withdrew is refused."""
    marks, label = marks_in(connection), (dataset, kind, participant)
    person = next((p for p in people(connection, participant) if p.label == label), None)
    if person and person.marks & marks:
        raise Refusal(still_here(person))
    if not person and is_barred(marks, dataset, participant):
        raise Refusal(f'participant "{participant}" has withdrawn from "{dataset}"; use another ID')
    return person.identifiers[0] if person else uuid4().hex


def still_here(person: Person) -> str:
    return (
        f"{person} has withdrawn at another station, and is left out of all results here; "
        "erase them with reschu withdraw"
    )
