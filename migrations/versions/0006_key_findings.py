"""Remember a typed host key, and a refusal of the key since its last test."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("repos", sa.Column("typed_host_key", sa.String(), nullable=True))
    op.add_column("repos", sa.Column("key_problem", sa.JSON(none_as_null=True), nullable=True))
