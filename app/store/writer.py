"""Records a trial from a thread of its own, so that the frame loop never waits for the disk."""

import time
from collections import deque
from datetime import UTC, datetime
from threading import Event, Thread
from typing import Any, Self

from sqlalchemy import Connection

from app.errors import Refusal
from app.liveness import this_process
from app.records import Heartbeat, Note, Record
from app.store.database import Database
from app.store.rows import TrialRows, dataset_id
from app.trial import Setup
from app.version import code_version
from sim.core.events import MissionStarted, TimedEvent
from sim.core.rules import RULES_VERSION

_PERIOD_S = 0.015  # with the commit itself, well inside the promised 50 ms
_RETRY_S = 0.25
_LAST_TRIES = 8


class Writer:
    """Nothing is stored until the mission starts; then all that came before is, too.

    A batch that fails stays in memory and is tried again. `trouble` says why meanwhile.
    """

    def __init__(self, database: Database, setup: Setup) -> None:
        self.trouble: str | None = None
        self._database, self._setup = database, setup
        self._version = code_version()
        self._queue: deque[Record] = deque()
        self._batch: list[Record] = []
        self._rows: TrialRows | None = None
        self._started: datetime | None = None
        self._closing = Event()
        database.check_writable()
        self._thread = Thread(target=self._run, name="writer")
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def trial_id(self) -> int | None:
        return self._rows.trial_id if self._rows else None

    def add(self, record: Record) -> None:
        self._queue.append(record)
        if isinstance(record, TimedEvent) and isinstance(record.event, MissionStarted):
            self._started = datetime.now(UTC)

    def close(self) -> None:
        self.add(Heartbeat(0, None))
        self._closing.set()
        self._thread.join()
        if self.trouble:
            raise Refusal(f"{self.trouble}; the last {len(self._batch)} records were not stored")

    def _run(self) -> None:
        while not self._closing.wait(_RETRY_S if self.trouble else _PERIOD_S):
            self._flush()
        for _ in range(_LAST_TRIES):
            self._flush()
            if not self.trouble:
                return
            time.sleep(_RETRY_S)

    def _flush(self) -> None:
        if not self._started:
            return
        self._batch += [self._queue.popleft() for _ in range(len(self._queue))]
        if not self._batch:
            return
        try:
            with self._database.writing() as connection:
                rows = (self._rows or self._begin(connection)).appended(connection, self._batch)
        except Exception as error:  # this thread must outlive anything, or records vanish unseen
            self.trouble = str(error)
        else:
            self._rows, self._batch, self.trouble = rows, [], None

    def _begin(self, connection: Connection) -> TrialRows:
        assert self._started is not None
        setup = self._setup
        layouts = [r.data for r in self._batch if isinstance(r, Note) and r.kind == "layout"]
        width, height = layouts[-1]["window"] if layouts else (None, None)
        columns: dict[str, Any] = {
            "uid": setup.uid,
            "dataset_id": dataset_id(connection, setup.dataset),
            "participant": setup.participant,
            "source": setup.source,
            "purpose": setup.purpose,
            "scenario": setup.scenario.name,
            "seed": setup.seed,
            "started_utc": self._started.isoformat(timespec="milliseconds"),
            "operator": setup.operator,
            "assistant": setup.assistant,
            "model": setup.model.name,
            "window_width": width,
            "window_height": height,
            "pilot": False,
            "runner": this_process(),
            "code_version": self._version,
            "rules_version": RULES_VERSION,
            "scenario_json": setup.scenario.model_dump_json(),
            "model_json": setup.model.to_json(),
        }
        if place := setup.in_study:
            columns |= {"session_id": place.session_id, "step": place.step}
            columns |= {"conditions": place.conditions, "pilot": place.pilot}
        return TrialRows.begin(connection, columns, setup.model.state_names)
