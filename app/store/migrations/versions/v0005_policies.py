"""Each trial's policy, and the trial to which it was yoked."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name in ("policy", "policy_json", "yoked_to"):
        op.add_column("trials", sa.Column(name, sa.Text))
