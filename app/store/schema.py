"""The tables. A change here needs a migration and a new `REVISION`."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Integer,
    MetaData,
    Table,
    Text,
)
from sqlalchemy.schema import SchemaItem

REVISION = "0001"
APPLICATION_ID = 0x52534348  # "RSCH", in the file's header

metadata = MetaData()

datasets = Table(
    "datasets",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("origin", Text),  # the folder that it was imported from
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
    Column("scenario_json", Text),
    Column("model_json", Text),
    sqlite_autoincrement=True,  # an erased trial's number is never given out again
)


def _per_trial(name: str, *columns: SchemaItem) -> Table:
    """Rows are numbered from 0 within their trial and lie together on disk, in that order."""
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
)

notes = _per_trial(
    "notes", Column("kind", Text, nullable=False), Column("data", JSON, nullable=False)
)
