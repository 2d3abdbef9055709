"""Samples of gaze and other channels, fixations and triggers."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def _per_trial(name: str, *columns: sa.schema.SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("trial_id", sa.Integer, sa.ForeignKey("trials.id"), primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("time_ms", sa.Integer, nullable=False),
        *columns,
        sqlite_with_rowid=False,
    )


def upgrade() -> None:
    op.create_table(
        "step_records",
        sa.Column("session_id", sa.Integer, sa.ForeignKey("sessions.id"), primary_key=True),
        sa.Column("utc_us", sa.Integer, primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("step", sa.Integer, nullable=False),
        sa.Column("data", sa.JSON, nullable=False),
        sa.Column("samples", sa.LargeBinary),
    )
    _per_trial(
        "samples",
        sa.Column("stream", sa.Text, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    _per_trial(
        "fixations",
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("duration_ms", "known_ms")),
        *(sa.Column(name, sa.Float, nullable=False) for name in ("x", "y")),
        *(sa.Column(name, sa.Text) for name in ("panel", "looked_at", "or_at")),
        sa.Column("vehicles", sa.JSON, nullable=False),
    )
    _per_trial(
        "triggers",
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("utc_us", "code")),
        sa.Column("event", sa.Text, nullable=False),
        sa.Column("delay_ms", sa.Float),
    )
