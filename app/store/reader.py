"""Reads stored trials back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from heapq import merge
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pydantic_core
from sqlalchemy import JSON, Connection, select

from app.common.errors import Refusal
from app.models.estimates import Estimate, Outlook
from app.models.inferring import Surroundings
from app.models.operator_model import OperatorModel, parse_model
from app.store import salvage, schema
from app.store.database import NEWER, Damaged, Database
from app.store.listing import StoredTrial, list_trials
from app.store.people import Person, still_here, withdrawn_elsewhere
from app.trial.pointer import PointerOnMap
from app.trial.policy import Policy
from app.trial.records import Fixation, Note, PointerMove, Record, unpacked
from hmm.grammar.actions import actions
from hmm.inference.alerts import Alert
from hmm.moments import Looks
from sim.core.commands import Command, TimedCommand
from sim.core.events import Event, SceneShown, TimedEvent
from sim.core.messages import Message, from_json
from sim.core.scenario import Scenario
from sim.core.scene import Scene

_MESSAGE = ("seq", "type", "version", "data")


class Reader:
    def __init__(self, database: Database, connection: Connection) -> None:
        self.database, self.path, self.connection = database, database.path, connection
        self.scoring: list[str] = []  # questionnaire files, whose keys replace the stored ones
        self.omissions: dict[str, None] = {}  # a sentence for each thing that had to be left out
        self.damage: dict[int, set[str]] = {}  # the tables that cannot be read, by trial

    def trials(self) -> list[StoredTrial]:
        trials, lost_ids = list_trials(self.connection)
        for trial_id in lost_ids:
            self.note_damage(f"trial {trial_id}")
        return trials

    @cached_property
    def withdrawn(self) -> list[Person]:
        """Those who have withdrawn at another station, whose data no result may use."""
        found = withdrawn_elsewhere(self.connection)
        self.omissions |= dict.fromkeys(map(still_here, found))
        return found

    @cached_property
    def usable_trials(self) -> list[StoredTrial]:
        """The trials of all who have not withdrawn. One that cannot be read is `damaged`."""
        barred, usable = {row.id for person in self.withdrawn for row in person.trials}, []
        for trial in (trial for trial in self.trials() if trial.trial_id not in barred):
            damaged = self.damaged_tables(trial.trial_id)
            if damaged & salvage.ESSENTIAL:
                self.note_damage(f"trial {trial.trial_id}")
                trial = trial._replace(status="damaged")
            elif damaged:
                self.note_damage(f"the {' and '.join(sorted(damaged))} of trial {trial.trial_id}")
            usable.append(trial)
        return usable

    def damaged_tables(self, trial_id: int) -> set[str]:
        """Find a trial's unreadable tables, which then read as empty. A newer format is refused."""
        damaged = self.damage[trial_id] = (
            set() if self.is_all_readable else salvage.damaged_tables(self.connection, trial_id)
        )
        for table, family in ((schema.events, Event), (schema.commands, Command)):
            if table.name not in damaged:
                query = f"SELECT max(version) FROM {table.name} WHERE trial_id = ?"
                [(version,)] = self.database.fetch(self.connection, query, trial_id)
                if (version or 0) > max(kind.VERSION for kind in family.BY_NAME.values()):
                    raise self._is_newer(trial_id)
        return damaged

    @cached_property
    def is_all_readable(self) -> bool:
        return salvage.is_all_readable(self.database)

    def note_damage(self, what: str) -> None:
        self.omissions[f"{self.path}: is damaged, and {what} cannot be read"] = None

    def trial(self, trial_id: int) -> StoredTrial:
        for trial in self.trials():
            if trial.trial_id == trial_id:
                return trial
        raise Refusal(f"{self.path}: has no trial {trial_id}; `reschu trials` lists them")

    def scenario(self, trial_id: int) -> Scenario | None:
        """Read a trial's scenario. An imported trial has none."""
        query = select(schema.trials.c.scenario_json).where(schema.trials.c.id == trial_id)
        stored = self.connection.scalar(query)
        return Scenario.model_validate_json(stored) if stored else None

    def model(self, trial_id: int) -> OperatorModel | None:
        query = select(schema.trials.c.model_json).where(schema.trials.c.id == trial_id)
        stored = self.connection.scalar(query)
        return parse_model(stored, self.path) if stored else None

    def policy(self, trial_id: int) -> Policy | None:
        query = select(schema.trials.c.policy_json).where(schema.trials.c.id == trial_id)
        stored = self.connection.scalar(query)
        return Policy.model_validate_json(stored) if stored else None

    def surroundings(self, trial_id: int, with_pointer: bool) -> Surroundings:
        scenario, pointer = self.scenario(trial_id), PointerOnMap()
        if with_pointer:
            notes: Iterator[Record] = (
                Note(r.time_ms, r.kind, r.data) for r in self.rows("notes", trial_id)
            )
            moves: Iterator[Record] = map(
                PointerMove._make, self.tuples("pointer", trial_id, PointerMove._fields)
            )
            for record in merge(notes, moves, key=itemgetter(0)):
                pointer.read(record)
        looks = Looks()
        for fixation in self.fixations(trial_id):
            looks.add(fixation.known_ms, fixation.vehicles)
        return Surroundings(scenario.hazards if scenario else None, pointer.path, looks)

    def fixations(self, trial_id: int) -> list[Fixation]:
        return [Fixation(*row[2:]) for row in self.rows("fixations", trial_id)]

    def samples(self, trial_id: int) -> dict[str, np.ndarray]:
        """Read what each instrument sent, by stream."""
        parts: dict[str, list[bytes]] = {}
        for stream, data in self.tuples("samples", trial_id, ("stream", "data")):
            parts.setdefault(stream, []).append(data)
        return {stream: unpacked(stream, b"".join(own)) for stream, own in parts.items()}

    def estimates(
        self, trial_id: int, events: list[TimedEvent], earlier: Sequence[Estimate] = ()
    ) -> list[Estimate]:
        """Read a trial's estimates as they were shown, after any that were read `earlier`."""
        done, seen, estimates = actions(events), earlier[-1].actions_seen if earlier else 0, []
        for row in self.rows("estimates", trial_id, len(earlier)):
            seen = seen if row.action_index is None else row.action_index + 1
            last_action = done[seen - 1] if 0 < seen <= len(done) else None
            shown = row.state, row.probabilities, row.forecast
            outlook = Outlook.from_stored(row.outlook) if row.outlook else None
            estimate = Estimate(
                row.time_ms, row.cause, seen, *shown, last_action, row.surprise_bits
            )
            estimates.append(
                estimate._replace(due_s=row.due_s, slow_states=row.slow_states, outlook=outlook)
            )
        return estimates

    def alerts(self, trial_id: int) -> list[Alert]:
        return [Alert(*row) for row in self.tuples("alerts", trial_id, Alert._fields)]

    def tuples(
        self, table_name: str, trial_id: int, columns: Sequence[str], first: int = 0
    ) -> list[Any]:
        """Read columns as they are stored, which is several times quicker than `rows`."""
        if table_name in self.damage.get(trial_id, ()):
            return []
        table = schema.metadata.tables[table_name]
        names = ", ".join(f'"{table.c[name].name}"' for name in columns)
        query = f"SELECT {names} FROM {table_name} WHERE trial_id = ? AND seq >= ? ORDER BY seq"
        return self.database.fetch(self.connection, query, trial_id, first)

    def column(self, table_name: str, trial_id: int, name: str) -> list[Any]:
        """Read one column. JSON is parsed all at once, which is the quickest way."""
        cells = [cell for (cell,) in self.tuples(table_name, trial_id, [name])]
        if not isinstance(schema.metadata.tables[table_name].c[name].type, JSON):
            return cells
        return list(pydantic_core.from_json(f"[{','.join(cell or 'null' for cell in cells)}]"))

    def events(self, trial_id: int, first: int = 0) -> list[TimedEvent]:
        rows = self.tuples("events", trial_id, ("time_ms", "actor", "assisted", *_MESSAGE), first)
        return [
            TimedEvent(time_ms, actor, self._message(Event, trial_id, *stored), bool(assisted))
            for time_ms, actor, assisted, *stored in rows
        ]

    def commands(self, trial_id: int) -> list[TimedCommand]:
        rows = self.tuples("commands", trial_id, ("time_ms", "actor", *_MESSAGE))
        return [
            TimedCommand(time_ms, actor, self._message(Command, trial_id, *stored))
            for time_ms, actor, *stored in rows
        ]

    def scenes_seen(self, dataset: str, participant: str, pilot: bool = False) -> list[Scene]:
        events, trials = schema.events, schema.trials
        theirs = select(trials.c.id).join(schema.datasets)
        theirs = theirs.where(
            schema.datasets.c.name == dataset, trials.c.participant == participant
        )
        theirs = theirs.where(trials.c.source == "human", trials.c.pilot == pilot)
        scenes = []
        for row in salvage.readable_rows(self.connection, trials, theirs).rows:
            shown = select(*events.c[_MESSAGE]).where(
                events.c.trial_id == row.id, events.c.type == SceneShown.NAME
            )
            with suppress(Damaged):  # an earlier trial's damage must not stop this one
                rows = self.connection.execute(shown.order_by(events.c.seq)).all()
                scenes += [self._message(Event, row.id, *stored).scene for stored in rows]
        return scenes

    def rows(self, table_name: str, trial_id: int, first: int = 0) -> list[Any]:
        """One trial's rows of a table, in order, with the columns as attributes."""
        if table_name in self.damage.get(trial_id, ()):
            return []
        table = schema.metadata.tables[table_name]
        query = select(table).where(table.c.trial_id == trial_id, table.c.seq >= first)
        return list(self.connection.execute(query.order_by(table.c.seq)))

    def _message(
        self, family: type[Message], trial_id: int, seq: int, name: str, version: int, data: str
    ) -> Any:
        try:
            if version > family.BY_NAME[name].VERSION:
                raise self._is_newer(trial_id)
            return from_json(family, name, data)
        except (KeyError, ValueError) as error:
            place = f"trial {trial_id}, {family.__name__.lower()} {seq}"
            raise Damaged(f'{self.path}: {place}: "{name}" is damaged or unknown') from error

    def _is_newer(self, trial_id: int) -> Refusal:
        return Refusal(f"{self.path}: trial {trial_id}: {NEWER}")


@contextmanager
def snapshot(database: Database) -> Iterator[Reader]:
    with database.reading() as connection:
        yield Reader(database, connection)


@contextmanager
def open_reader(path: Path, scoring: Sequence[str | Path] | None = None) -> Iterator[Reader]:
    with Database(path) as database, snapshot(database) as reader:
        reader.scoring = list(map(str, scoring or ()))
        yield reader
