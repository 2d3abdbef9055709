"""The list of stored trials. It needs neither the simulator nor numpy, so it loads quickly."""

from typing import NamedTuple

from sqlalchemy import Connection, select

from app.common.liveness import is_alive
from app.store import schema
from app.store.people import kind_of
from app.store.salvage import readable_rows


class StoredTrial(NamedTuple):
    trial_id: int
    dataset: str
    participant: str | None
    source: str
    source_file: str | None
    scenario: str | None
    seed: int | None
    status: str
    score: int | None
    damage: float | None
    length_ms: int | None
    purpose: str
    started_utc: str | None
    operator: str | None
    assistant: str | None
    model: str | None
    window_width: int | None
    window_height: int | None
    code_version: str
    rules_version: int | None
    uid: str
    pilot: bool
    session_id: int | None
    step: int | None
    conditions: dict[str, str] | None
    policy: str | None
    yoked_to: str | None

    @property
    def person(self) -> tuple[str, str, str | int]:
        """Whose it is: dataset, kind of session and ID. A trial without an ID stands alone."""
        return self.dataset, kind_of(self.source, self.pilot), self.participant or self.trial_id


class Listing(NamedTuple):
    trials: list[StoredTrial]
    lost_ids: list[int]  # of those on a damaged page


def list_trials(connection: Connection) -> Listing:
    trials = schema.trials
    others = (trials.c[name] for name in StoredTrial._fields[2:])
    query = select(trials.c.runner, trials.c.id, schema.datasets.c.name, *others)
    rows, lost_ids = readable_rows(connection, trials, query.join_from(trials, schema.datasets))
    stored = []
    for runner, *columns in rows:
        trial = StoredTrial(*columns)
        is_running = trial.status == "interrupted" and is_alive(runner)
        stored.append(trial._replace(status="running") if is_running else trial)
    return Listing(stored, lost_ids)
