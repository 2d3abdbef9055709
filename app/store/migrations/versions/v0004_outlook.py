"""Each estimate's slow states and outlook."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("estimates", sa.Column("slow_states", sa.JSON))
    op.add_column("estimates", sa.Column("outlook", sa.JSON))
