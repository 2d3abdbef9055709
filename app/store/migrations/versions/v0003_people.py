"""Random identifiers for people and for the station, and participants who dropped out.

No row is rewritten, so a damaged file can still be brought up to date and read.
"""

from uuid import uuid4

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("trials", sa.Column("person", sa.Text))
    for name in ("person", "begun_at", "dropout_utc"):
        op.add_column("sessions", sa.Column(name, sa.Text))
    op.add_column("sessions", sa.Column("dropped_out", sa.Boolean))
    station = op.create_table("station", sa.Column("uid", sa.Text, primary_key=True))
    op.bulk_insert(station, [{"uid": uuid4().hex}])
