"""Records a trial from a thread of its own, so that the frame loop never waits for the disk."""

import time
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import gettempdir
from threading import Event, Thread
from typing import Any, Self

from sqlalchemy import Connection

from app.common.errors import Refusal
from app.common.liveness import this_process
from app.common.paths import default_database
from app.common.version import code_version
from app.store.database import Database, unused_name
from app.store.people import identifier_for, kind_of
from app.store.reader import snapshot
from app.store.rows import STUDY, TrialRows, dataset_id
from app.trial.config import TrialConfig
from app.trial.records import Heartbeat, Note, Record, Samples
from sim.core.events import MissionStarted, TimedEvent
from sim.core.rules import RULES_VERSION

_PERIOD_S = 0.015  # with the commit itself, well inside the promised 50 ms
_CHECKPOINT_S = 1  # a copy of the database file alone is at most about this far behind
_RETRY_S = 0.25
_STUCK_S = 1


def rescue_folders() -> list[Path]:
    return [default_database().parent, Path.home(), Path(gettempdir())]


def _person_of(database: Database, config: TrialConfig) -> str | None:
    if config.in_study and config.in_study.person:
        return config.in_study.person
    if not config.participant:
        return None
    kind = kind_of(config.source, bool(config.in_study and config.in_study.pilot))
    with database.reading() as connection:
        return identifier_for(connection, config.dataset, kind, config.participant)


class Writer:
    """Stores a trial's records, from the mission's start on; those from before go in then too.

    The whole trial stays in memory, except for instruments' samples that are on disk. A write that
    fails is tried again, or the trial is saved in another file, when that is asked for or the
    trial is closing.
    """

    def __init__(self, database: Database, config: TrialConfig) -> None:
        self.intended = database.path
        self.rescued_to: Path | None = None
        self._database, self._config, self._version = database, config, code_version()
        self._queue: deque[Record] = deque()
        self._records: list[Record] = []
        self._stored = self._samples_left_behind = 0
        self._rows: TrialRows | None = None
        self._started: datetime | None = None
        self._error: str | None = None
        self._writing_since: float | None = None
        self._checkpointed = time.monotonic()
        self._closing, self._rescue_wanted = Event(), Event()
        database.check_writable()
        self._person = _person_of(database, config)
        self._thread = Thread(target=self._run, name="writer")
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def trial_id(self) -> int | None:
        return self._rows.trial_id if self._rows else None

    @property
    def trouble(self) -> str | None:
        since = self._writing_since
        is_stuck = since is not None and time.monotonic() - since > _STUCK_S
        return self._error or (
            f"{self._database.path}: is locked or not answering" if is_stuck else None
        )

    def add(self, record: Record) -> None:
        self._queue.append(record)
        if isinstance(record, TimedEvent) and isinstance(record.event, MissionStarted):
            self._started = datetime.now(UTC)

    def save_elsewhere(self) -> None:
        self._rescue_wanted.set()

    def close(self) -> None:
        self.add(Heartbeat(0, None))
        self._closing.set()
        self._thread.join()
        if self.rescued_to:
            self._database.close()
        if self._error:
            lost = len(self._records) - self._stored
            raise Refusal(f"{self._error}; no other folder took the last {lost} records either")

    def check_in_place(self) -> None:
        """Refuse to go on if the trial had to be saved elsewhere. Call it after closing."""
        if self.rescued_to:
            raise Refusal(
                f"this trial was saved in {self.rescued_to} instead. Once the disk is mended, "
                f'bring it in with: reschu import "{self.rescued_to}" --db "{self.intended}"'
            )

    def _run(self) -> None:
        while not self._closing.wait(_RETRY_S if self._error else _PERIOD_S):
            self._flush()
            if self._rescue_wanted.is_set():
                self._rescue_wanted.clear()
                self._rescue()
        self._flush()
        self._rescue()

    def _flush(self) -> None:
        if not self._started:
            return
        self._records += [self._queue.popleft() for _ in range(len(self._queue))]
        if self._stored == len(self._records):
            return
        self._writing_since = now = time.monotonic()
        checkpoint = now - self._checkpointed > _CHECKPOINT_S or self._closing.is_set()
        try:
            with self._database.writing(checkpoint) as connection:
                rows = self._rows or self._begin(connection)
                rows = rows.appended(connection, self._records[self._stored :])
        except Exception as error:  # this thread must outlive anything, or records vanish unseen
            self._error = str(error)
        else:
            written = self._records[self._stored :]
            self._records[self._stored :] = [r for r in written if not isinstance(r, Samples)]
            self._rows, self._stored, self._error = rows, len(self._records), None
            self._checkpointed = now if checkpoint else self._checkpointed
        finally:
            self._writing_since = None

    def _rescue(self) -> None:
        """Write the whole trial to a new file, in the first folder that takes it."""
        for folder in rescue_folders():
            if not self._error:
                return
            path = unused_name(self.intended, "rescued", folder)
            with suppress(Refusal, OSError):
                spare = Database(path, create=True)
                self._records[:0] = self._stored_samples()
                if self.rescued_to:
                    self._database.close()
                self._database, self.rescued_to, self._rows, self._stored = spare, path, None, 0
                self._flush()

    def _stored_samples(self) -> list[Samples]:
        """Read them back. If the disk has gone, they stay on it, and a merge keeps them."""
        if self._rows:
            with suppress(Refusal, OSError), snapshot(self._database) as reader:
                rows = reader.tuples("samples", self._rows.trial_id, Samples._fields)
                return list(map(Samples._make, rows))
            self._samples_left_behind = self._rows.counts["samples"]
        return []

    def _begin(self, connection: Connection) -> TrialRows:
        assert self._started is not None
        config, place = self._config, self._config.in_study
        layouts = [
            r.data
            for r in self._records
            if isinstance(r, Note) and r.kind == "layout" and not r.time_ms
        ]
        width, height = layouts[-1]["window"] if layouts else (None, None)
        columns: dict[str, Any] = {
            "uid": config.uid,
            "dataset_id": dataset_id(connection, config.dataset, STUDY if place else None),
            "participant": config.participant,
            "person": self._person,
            "source": config.source,
            "purpose": config.purpose,
            "scenario": config.scenario.name,
            "seed": config.seed,
            "started_utc": self._started.isoformat(timespec="milliseconds"),
            "operator": config.operator,
            "assistant": config.assistant and config.assistant.label,
            "model": config.model.name,
            "window_width": width,
            "window_height": height,
            "pilot": bool(place and place.pilot),
            "runner": this_process(),
            "code_version": self._version,
            "rules_version": RULES_VERSION,
            "scenario_json": config.scenario.model_dump_json(),
            "model_json": config.model.json_for_a_trial,
        }
        if policy := config.policy:
            columns |= {"policy": policy.label, "yoked_to": policy.donor and policy.donor.trial_uid}
            columns["policy_json"] = policy.model_dump_json(exclude={"own"})
        if place:
            # A rescue file has no sessions. A merge finds this trial's session again.
            columns["session_id"] = None if self.rescued_to else place.session_id
            columns |= {"step": place.step, "conditions": place.conditions}
        rows = TrialRows.begin(connection, columns, config.model.state_names)
        rows.counts.update(
            {"samples": self._samples_left_behind} if self._samples_left_behind else {}
        )
        return rows
