"""Give a binding its entries and its Helm version, and a repo its other addresses and its default branch."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("bindings", sa.Column("entries", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("bindings", sa.Column("helm", sa.Integer(), nullable=True))
    op.add_column("repos", sa.Column("other_addresses", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("repos", sa.Column("default_branch", sa.String(), nullable=True))
