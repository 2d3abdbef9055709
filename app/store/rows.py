"""Writes one trial's records as rows, numbered in order, and keeps its outcome up to date."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any
from zlib import crc32

from sqlalchemy import Connection, Table, insert, select, update

from app.models.estimates import Estimate
from app.store import schema
from app.trial.records import (
    Fixation,
    Heartbeat,
    Note,
    Outcome,
    PointerMove,
    RawInput,
    Record,
    Samples,
    Trigger,
)
from hmm.inference.alerts import Alert
from sim.core.commands import TimedCommand
from sim.core.events import TimedEvent
from sim.core.messages import Message, to_json

STUDY = "study"  # the origin of a study's dataset
CHECKSUMMED = ("time_ms", "type", "actor", "vehicle", "assisted", "data")
# Records that are stored field by field. A new stream of samples takes a line here.
_PLAIN_TABLES = {
    RawInput: schema.inputs,
    PointerMove: schema.pointer,
    Note: schema.notes,
    Alert: schema.alerts,
    Samples: schema.samples,
    Fixation: schema.fixations,
    Trigger: schema.triggers,
}
_OF_ESTIMATES = [column.name for column in schema.estimates.c if hasattr(Estimate, column.name)]


def _message_row(timed: TimedEvent | TimedCommand, message: Message) -> dict[str, Any]:
    row = {"time_ms": timed.time_ms, "actor": timed.actor, "data": to_json(message)}
    return row | {"type": message.NAME, "version": message.VERSION}


def estimate_row(estimate: Estimate, columns: Sequence[str]) -> dict[str, Any]:
    row = {name: getattr(estimate, name) for name in columns}
    return row | {"outlook": row["outlook"].as_stored()} if row.get("outlook") else row


def checksum(fields: Iterable[object], so_far: int) -> int:
    """Add an event's CHECKSUMMED columns to a CRC-32."""
    return crc32("|".join(map(str, fields)).encode(), so_far)


def dataset_id(connection: Connection, name: str, origin: str | None = None) -> int:
    """The dataset of that name, made if need be."""
    datasets = schema.datasets
    found = connection.scalar(select(datasets.c.id).where(datasets.c.name == name))
    if found is None:
        found = connection.execute(insert(datasets).values(name=name, origin=origin)).lastrowid
    return int(found)


class TrialRows:
    def __init__(self, trial_id: int, state_names: Sequence[str] = ()) -> None:
        self.trial_id = trial_id
        self.outcome = Outcome()
        self._state_names = state_names
        self.counts: Counter[str] = Counter()
        self._checksum = 0

    @classmethod
    def begin(
        cls, connection: Connection, columns: dict[str, Any], state_names: Sequence[str] = ()
    ) -> "TrialRows":
        row = insert(schema.trials).values(
            **columns, status=Outcome().status, row_counts={}, checksum=0
        )
        return cls(connection.execute(row).lastrowid, state_names)

    def appended(self, connection: Connection, records: Sequence[Record]) -> "TrialRows":
        """Insert the records. This object stays as it was, in case the transaction fails."""
        after = deepcopy(self)
        rows: defaultdict[Table, list[dict[str, Any]]] = defaultdict(list)
        changes: dict[str, Any] = {}
        for record in records:
            if isinstance(record, Heartbeat):
                changes |= {"heartbeat_s": record.unix_s} if record.unix_s else {"runner": None}
                after.outcome.pass_time(record.time_ms)
                continue
            table, row = after._row(record)
            rows[table].append(row | {"trial_id": self.trial_id, "seq": after.counts[table.name]})
            after.counts[table.name] += 1
            if table is schema.events:
                after._checksum = checksum(map(row.get, CHECKSUMMED), after._checksum)
        for table, batch in rows.items():
            connection.execute(insert(table), batch)
        changes |= {k: v for k, v in vars(after.outcome).items() if k in schema.trials.c}
        changes |= {"row_counts": after.counts, "checksum": after._checksum}
        connection.execute(
            update(schema.trials).where(schema.trials.c.id == self.trial_id), changes
        )
        return after

    def _row(self, record: Record) -> tuple[Table, dict[str, Any]]:
        match record:
            case TimedEvent(_, _, event, assisted):
                self.outcome.read(record)
                about = {"vehicle": getattr(event, "vehicle", None), "assisted": assisted}
                return schema.events, _message_row(record, event) | about
            case TimedCommand(_, _, command):
                return schema.commands, _message_row(record, command)
            case Estimate():
                row = estimate_row(record, _OF_ESTIMATES)
                return schema.estimates, row | {
                    "state_name": (self._state_names or [""])[record.state]
                }
            case _:
                return _PLAIN_TABLES[type(record)], record._asdict()
