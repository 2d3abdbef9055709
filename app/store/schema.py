"""The tables. A change here needs a migration and a new `REVISION`."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)
from sqlalchemy.schema import SchemaItem

REVISION = "0006"
APPLICATION_ID = 0x52534348  # "RSCH", in the file's header

metadata = MetaData()

datasets = Table(
    "datasets",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("origin", Text),  # the folder that it was imported from, or "study"
)

sessions = Table(
    "sessions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("uid", Text, nullable=False, unique=True),
    Column("dataset_id", ForeignKey("datasets.id"), nullable=False),
    Column("participant", Text, nullable=False),
    Column("kind", Text, nullable=False),  # real, pilot or simulated; each has its own slots
    Column("station", Integer, nullable=False),
    Column("slot", Integer, nullable=False),  # from 0, within its station
    Column("order_number", Integer, nullable=False),
    Column("started_utc", Text, nullable=False),
    Column("finished_utc", Text),
    Column("runner", Text),  # the process that has it open
    Column("plan_json", Text, nullable=False),
    Column("files", JSON, nullable=False),  # name to checksum; pictures are not in `files`
    Column("person", Text),  # random; see `app.store.people`
    Column("begun_at", Text),  # the uid of the station
    Column("dropout_utc", Text),  # when `dropped_out` last changed
    Column("dropped_out", Boolean),
    UniqueConstraint("dataset_id", "kind", "participant"),
    sqlite_autoincrement=True,
)

files = Table(
    "files",
    metadata,
    Column("sha256", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

declines = Table(
    "declines",
    metadata,
    Column("uid", Text, primary_key=True),
    Column("dataset_id", ForeignKey("datasets.id"), nullable=False),
    Column("kind", Text, nullable=False),
)

# One row, with this database's random identifier.
station = Table("station", metadata, Column("uid", Text, primary_key=True))

# Checksums of withdrawn people's identifiers, which keep a merge from bringing them back.
withdrawn = Table("withdrawn", metadata, Column("digest", Text, primary_key=True))

steps = Table(
    "steps",
    metadata,
    Column("session_id", ForeignKey("sessions.id"), primary_key=True),
    Column("step", Integer, primary_key=True),
    Column("status", Text, nullable=False),  # begun, done, skipped, failed or screened_out
    Column("begun_utc", Text, nullable=False),
    Column("ended_utc", Text),
)

answers = Table(
    "answers",
    metadata,
    Column("session_id", ForeignKey("sessions.id"), primary_key=True),
    Column("step", Integer, primary_key=True),
    Column("item", Text, primary_key=True),
    Column("number", Float),
    Column("text", Text),
    Column("response_ms", Integer),  # from the page's first frame to the item's last change
    Column("page_ms", Integer, nullable=False),
    Column("stored_utc", Text, nullable=False),
)

step_records = Table(
    "step_records",
    metadata,
    Column("session_id", ForeignKey("sessions.id"), primary_key=True),
    Column("utc_us", Integer, primary_key=True),
    Column("kind", Text, primary_key=True),  # trigger, rest or gaze_check
    Column("step", Integer, nullable=False),
    Column("data", JSON, nullable=False),
    Column("samples", LargeBinary),
)

trials = Table(
    "trials",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("uid", Text, nullable=False, unique=True),  # random, or an imported log's fingerprint
    Column("dataset_id", ForeignKey("datasets.id"), nullable=False),
    Column("participant", Text),
    Column("source", Text, nullable=False),
    Column("source_file", Text),
    Column("purpose", Text, nullable=False),
    Column("scenario", Text),
    Column("seed", Integer),
    Column("status", Text, nullable=False),
    Column("score", Integer),
    Column("damage", Float),
    Column("length_ms", Integer),
    Column("started_utc", Text),
    Column("operator", Text),
    Column("assistant", Text),
    Column("model", Text),
    Column("window_width", Integer),
    Column("window_height", Integer),
    Column("code_version", Text, nullable=False),
    Column("rules_version", Integer),
    Column("session_id", ForeignKey("sessions.id")),
    Column("step", Integer),
    Column("conditions", JSON(none_as_null=True)),
    Column("pilot", Boolean, nullable=False),
    Column("runner", Text),  # the process that is recording it
    Column("heartbeat_s", Float),  # Unix time of the last frame that reached the log
    Column("row_counts", JSON, nullable=False),  # per table, so that a lost last row shows
    Column("checksum", Integer, nullable=False),  # CRC-32 of its events, in order
    Column("scenario_json", Text),
    Column("model_json", Text),
    Column("person", Text),
    Column("policy", Text),
    Column("policy_json", Text),  # its rules, with any times that were copied
    Column("yoked_to", Text),  # a trial's uid; that trial may be elsewhere, or erased
    sqlite_autoincrement=True,  # an erased trial's number is never given out again
)


def _per_trial(name: str, *columns: SchemaItem) -> Table:
    """Define a table whose rows are numbered within their trial, and lie in that order on disk."""
    return Table(
        name,
        metadata,
        Column("trial_id", ForeignKey("trials.id"), primary_key=True),
        Column("seq", Integer, primary_key=True),
        Column("time_ms", Integer, nullable=False),
        *columns,
        sqlite_with_rowid=False,
    )


events = _per_trial(
    "events",
    Column("type", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("actor", Text, nullable=False),
    Column("vehicle", Integer),
    Column("assisted", Boolean, nullable=False),
    Column("data", Text, nullable=False),
)

commands = _per_trial(
    "commands",
    Column("type", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("actor", Text, nullable=False),
    Column("data", Text, nullable=False),
)

inputs = _per_trial(
    "inputs",
    Column("clock_us", Integer, nullable=False),
    Column("phase", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("button", Text),
    Column("key", Text),
    Column("x", Integer, nullable=False),
    Column("y", Integer, nullable=False),
    Column("panel", Text),
    Column("cell_x", Integer),
    Column("cell_y", Integer),
    Column("hit", Text),
)

pointer = _per_trial(
    "pointer", Column("x", Integer, nullable=False), Column("y", Integer, nullable=False)
)

estimates = _per_trial(
    "estimates",
    Column("cause", Text, nullable=False),
    Column("action_index", Integer),  # the action that led to it, if one did
    Column("state", Integer, nullable=False),
    Column("state_name", Text, nullable=False),
    Column("probabilities", JSON, nullable=False),
    Column("forecast", JSON, nullable=False),
    Column("surprise_bits", Float),
    Column("due_s", JSON(none_as_null=True)),  # until the next action: 10, 50 and 90 % points
    Column("slow_states", JSON(none_as_null=True)),
    Column("outlook", JSON(none_as_null=True)),
)

alerts = _per_trial(
    "alerts", Column("sign", Text, nullable=False), Column("level", Float, nullable=False)
)

notes = _per_trial(
    "notes", Column("kind", Text, nullable=False), Column("data", JSON, nullable=False)
)

# A row holds a frame's worth, packed as `app.trial.records` says.
samples = _per_trial(
    "samples", Column("stream", Text, nullable=False), Column("data", LargeBinary, nullable=False)
)

fixations = _per_trial(
    "fixations",
    Column("duration_ms", Integer, nullable=False),
    Column("known_ms", Integer, nullable=False),
    Column("x", Float, nullable=False),
    Column("y", Float, nullable=False),
    Column("panel", Text),
    Column("looked_at", Text),
    Column("or_at", Text),
    Column("vehicles", JSON, nullable=False),
)

triggers = _per_trial(
    "triggers",
    Column("utc_us", Integer, nullable=False),
    Column("code", Integer, nullable=False),
    Column("event", Text, nullable=False),
    Column("delay_ms", Float),
)

# Merging, withdrawal, salvage and verify cover each of these.
PER_TRIAL = tuple(table for table in metadata.tables.values() if "trial_id" in table.c)
PER_SESSION = (steps, answers, step_records)
