"""Keep the place that an operator chose for a new object, and mark the operations that remove an override."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.add_column("changes", sa.Column("place", sa.String(), nullable=True))
    op.add_column("operations", sa.Column("removes_override", sa.Boolean(), nullable=True))
