"""Destinations of notices."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "webhook_destinations",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("format", sa.String(length=32), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=True),
        sa.Column("events", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("clusters", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("namespaces", sa.JSON(none_as_null=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_webhook_destinations")),
        sa.UniqueConstraint("name", name=op.f("uq_webhook_destinations_name")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("webhook_notices", schema=None) as batch_op:
        batch_op.add_column(sa.Column("destination_id", sa.Integer(), nullable=True))
        batch_op.add_column(sa.Column("tried_at", sa.DateTime(), nullable=True))
    op.execute(
        "UPDATE webhook_notices SET tried_at = coalesce(delivered_at, at) "
        "WHERE delivered_at IS NOT NULL OR problem IS NOT NULL"
    )
