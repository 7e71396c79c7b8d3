"""Keep a preview's candidate entries, and what was looked up about a binding's sources."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("binding_previews", sa.Column("candidates", sa.JSON(), nullable=True))
    op.create_table(
        "source_lookups",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("cluster_id", sa.Integer(), nullable=False),
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("basis", sa.String(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("answered_at", sa.DateTime(), nullable=True),
        sa.Column("answer", sa.JSON(), nullable=True),
        sa.ForeignKeyConstraint(["cluster_id"], ["clusters.id"], name=op.f("fk_source_lookups_cluster_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_source_lookups")),
        sqlite_autoincrement=True,
    )
