"""Stores trials that were recorded elsewhere."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from sqlalchemy import Connection, select

from app.common.version import code_version
from app.store import schema
from app.store.database import Database
from app.store.people import digest, identifier_for, is_barred, marks_in
from app.store.rows import TrialRows, dataset_id
from app.trial.config import FREE_PLAY
from sim.core.events import TimedEvent


class Importer:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._marks = connection, marks_in(connection)
        self._identifiers: dict[tuple[str, str], str] = {}

    def holds(self, uid: str) -> bool:
        query = select(schema.trials.c.id).where(schema.trials.c.uid == uid)
        return self._connection.scalar(query) is not None

    def is_withdrawn(self, uid: str, dataset: str, participant: str | None) -> bool:
        return digest(uid) in self._marks or is_barred(self._marks, dataset, participant or "")

    def _identifier(self, dataset: str, participant: str) -> str:
        if (dataset, participant) not in self._identifiers:
            identifier = identifier_for(self._connection, dataset, "real", participant)
            self._identifiers[dataset, participant] = identifier
        return self._identifiers[dataset, participant]

    def dataset_for(self, folder: Path) -> str:
        """Name a folder's dataset. Participant 1 of one folder is not participant 1 of another."""
        datasets, origin = schema.datasets, str(folder.resolve())
        known = {row.name: row.origin for row in self._connection.execute(select(datasets))}
        for name, known_origin in known.items():
            if known_origin == origin:
                return str(name)
        base = folder.resolve().name or "logs"
        names = (f"{base} ({number})" if number > 1 else base for number in count(1))
        name = next(name for name in names if name not in known and name != FREE_PLAY)
        dataset_id(self._connection, name, origin)
        return name

    def dataset_of(self, uid: str) -> str:
        query = select(schema.datasets.c.name).join_from(schema.trials, schema.datasets)
        return str(self._connection.scalar(query.where(schema.trials.c.uid == uid)))

    def relabel(self, uid: str, participant: str | None, conditions: dict[str, str] | None) -> bool:
        """Give a stored log its participant and conditions, and say whether that changed it."""
        own, dataset = schema.trials.c, self.dataset_of(uid)
        query = select(own.participant, own.conditions, own.person).where(own.uid == uid)
        *labels, person = self._connection.execute(query).one()
        has_withdrawn = digest(uid) in self._marks or (person and digest(person) in self._marks)
        if has_withdrawn or labels == [participant, conditions]:
            return False
        person = participant and self._identifier(dataset, participant)
        values = {"participant": participant, "person": person, "conditions": conditions}
        self._connection.execute(schema.trials.update().where(own.uid == uid).values(values))
        return True

    def add(
        self,
        uid: str,
        dataset: str,
        source_file: str,
        participant: str | None,
        scenario: str | None,
        events: Sequence[TimedEvent],
        conditions: dict[str, str] | None = None,
    ) -> str:
        """Store a trial and return its status."""
        columns = {
            "uid": uid,
            "dataset_id": dataset_id(self._connection, dataset),
            "participant": participant,
            "person": participant and self._identifier(dataset, participant),
            "source": "imported",
            "source_file": source_file,
            "purpose": "mission",
            "pilot": False,
            "scenario": scenario,
            "conditions": conditions,
            "code_version": code_version(),
        }
        rows = TrialRows.begin(self._connection, columns).appended(self._connection, events)
        return rows.outcome.status


@contextmanager
def importing(database: Database) -> Iterator[Importer]:
    """Open an import. Everything added within is stored together, or not at all."""
    with database.writing() as connection:
        yield Importer(connection)
