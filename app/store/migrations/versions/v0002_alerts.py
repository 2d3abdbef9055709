"""Alerts, and when each estimate expected the next action."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("estimates", sa.Column("due_s", sa.JSON))
    op.create_table(
        "alerts",
        sa.Column("trial_id", sa.Integer, sa.ForeignKey("trials.id"), primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("time_ms", sa.Integer, nullable=False),
        sa.Column("sign", sa.Text, nullable=False),
        sa.Column("level", sa.Float, nullable=False),
        sqlite_with_rowid=False,
    )
