"""Datasets, sessions, trials and what is recorded within them."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

# A column is its name and type; a name that ends in "?" may be empty.
_TRIAL_COLUMNS = {
    "participant?": sa.Text, "source": sa.Text, "source_file?": sa.Text, "purpose": sa.Text,
    "scenario?": sa.Text, "seed?": sa.Integer, "status": sa.Text, "score?": sa.Integer,
    "damage?": sa.Float, "length_ms?": sa.Integer, "started_utc?": sa.Text, "operator?": sa.Text,
    "assistant?": sa.Text, "model?": sa.Text, "window_width?": sa.Integer,
    "window_height?": sa.Integer, "code_version": sa.Text, "rules_version?": sa.Integer,
    "step?": sa.Integer, "conditions?": sa.JSON, "pilot": sa.Boolean, "runner?": sa.Text,
    "heartbeat_s?": sa.Float, "scenario_json?": sa.Text, "model_json?": sa.Text,
    "row_counts": sa.JSON, "checksum": sa.Integer,
}  # fmt: skip
_SESSION_COLUMNS = {
    "participant": sa.Text, "kind": sa.Text, "station": sa.Integer, "slot": sa.Integer,
    "order_number": sa.Integer, "started_utc": sa.Text, "finished_utc?": sa.Text,
    "runner?": sa.Text, "plan_json": sa.Text, "files": sa.JSON,
}  # fmt: skip
_ANSWER_COLUMNS = {
    "number?": sa.Float, "text?": sa.Text, "response_ms?": sa.Integer, "page_ms": sa.Integer,
    "stored_utc": sa.Text,
}  # fmt: skip
_PER_TRIAL_TABLES: dict[str, dict[str, type]] = {
    "events": {
        "type": sa.Text, "version": sa.Integer, "actor": sa.Text, "vehicle?": sa.Integer,
        "assisted": sa.Boolean, "data": sa.Text,
    },
    "commands": {"type": sa.Text, "version": sa.Integer, "actor": sa.Text, "data": sa.Text},
    "inputs": {
        "clock_us": sa.Integer, "phase": sa.Text, "kind": sa.Text, "button?": sa.Text,
        "key?": sa.Text, "x": sa.Integer, "y": sa.Integer, "panel?": sa.Text,
        "cell_x?": sa.Integer, "cell_y?": sa.Integer, "hit?": sa.Text,
    },
    "pointer": {"x": sa.Integer, "y": sa.Integer},
    "estimates": {
        "cause": sa.Text, "action_index?": sa.Integer, "state": sa.Integer, "state_name": sa.Text,
        "probabilities": sa.JSON, "forecast": sa.JSON, "surprise_bits?": sa.Float,
    },
    "notes": {"kind": sa.Text, "data": sa.JSON},
}  # fmt: skip


def _columns(types: dict[str, type]) -> list[sa.Column[Any]]:
    return [
        sa.Column(name.rstrip("?"), kind, nullable=name.endswith("?"))
        for name, kind in types.items()
    ]


def _identity() -> list[sa.Column[Any]]:
    return [
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("uid", sa.Text, nullable=False, unique=True),
        sa.Column("dataset_id", sa.Integer, sa.ForeignKey("datasets.id"), nullable=False),
    ]


def _step_key() -> list[sa.Column[Any]]:
    return [
        sa.Column("session_id", sa.Integer, sa.ForeignKey("sessions.id"), primary_key=True),
        sa.Column("step", sa.Integer, primary_key=True),
    ]


def upgrade() -> None:
    op.create_table(
        "datasets",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("origin", sa.Text),
    )
    op.create_table(
        "sessions",
        *_identity(),
        *_columns(_SESSION_COLUMNS),
        sa.UniqueConstraint("dataset_id", "kind", "participant"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "trials",
        *_identity(),
        sa.Column("session_id", sa.Integer, sa.ForeignKey("sessions.id")),
        *_columns(_TRIAL_COLUMNS),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "files",
        sa.Column("sha256", sa.Text, primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "declines",
        sa.Column("uid", sa.Text, primary_key=True),
        sa.Column("dataset_id", sa.Integer, sa.ForeignKey("datasets.id"), nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
    )
    op.create_table("withdrawn", sa.Column("digest", sa.Text, primary_key=True))
    step_columns = {"status": sa.Text, "begun_utc": sa.Text, "ended_utc?": sa.Text}
    op.create_table("steps", *_step_key(), *_columns(dict(step_columns)))
    item = sa.Column("item", sa.Text, primary_key=True)
    op.create_table("answers", *_step_key(), item, *_columns(_ANSWER_COLUMNS))
    for name, types in _PER_TRIAL_TABLES.items():
        op.create_table(
            name,
            sa.Column("trial_id", sa.Integer, sa.ForeignKey("trials.id"), primary_key=True),
            sa.Column("seq", sa.Integer, primary_key=True),
            sa.Column("time_ms", sa.Integer, nullable=False),
            *_columns(types),
            sqlite_with_rowid=False,
        )
