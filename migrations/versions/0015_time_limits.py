"""Let a change be temporary, and keep the live objects that point at what a plan deletes."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("operations", sa.Column("referrers", sa.JSON(none_as_null=True)))
    op.create_table(
        "time_limits",
        sa.Column("operation_id", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("seconds", sa.Integer(), nullable=False),
        sa.Column("ends_at", sa.DateTime()),
        sa.Column("is_announced", sa.Boolean(), nullable=False),
        sa.Column("revert_id", sa.Integer()),
        sa.ForeignKeyConstraint(["operation_id"], ["operations.id"], name=op.f("fk_time_limits_operation_id")),
        sa.ForeignKeyConstraint(["revert_id"], ["operations.id"], name=op.f("fk_time_limits_revert_id")),
        sa.PrimaryKeyConstraint("operation_id", name=op.f("pk_time_limits")),
    )
    op.create_index("ix_time_limits_ends_at", "time_limits", ["ends_at"])
