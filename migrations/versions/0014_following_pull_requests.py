"""Give a proposal what it needs to follow its pull request and to notice a conflict."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    now = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S.%f}"
    # No proposal has been deleted yet, so SQLite loses no id when it rebuilds the table.
    with op.batch_alter_table("proposals", table_kwargs={"sqlite_autoincrement": True}) as proposals:
        for column in (
            sa.Column("carried_ids", sa.JSON(none_as_null=True), server_default="[]", nullable=False),
            sa.Column("pushed_at", sa.DateTime(), server_default=now, nullable=False),
            sa.Column("ended_at", sa.DateTime(), nullable=True),
            sa.Column("check_at", sa.DateTime(), nullable=True),
            sa.Column("is_in_conflict", sa.Boolean(), server_default=sa.false(), nullable=False),
            sa.Column("compared", sa.String(), nullable=True),
            sa.Column("description_digest", sa.String(), nullable=True),
            sa.Column("requests", sa.JSON(none_as_null=True), server_default="{}", nullable=False),
            sa.Column("problem", sa.JSON(none_as_null=True), nullable=True),
        ):
            proposals.add_column(column)
        proposals.alter_column("pull_request_state", existing_type=sa.String(), type_=sa.String(32))
        proposals.create_index(op.f("ix_proposals_check_at"), ["check_at"])
