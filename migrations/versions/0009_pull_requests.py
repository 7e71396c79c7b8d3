"""Give a repo's record what Yeke needs to open pull requests."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    for column in (
        sa.Column("api_url", sa.String(), nullable=True),
        sa.Column("api_token", sa.Text(), nullable=True),
        sa.Column("github_app_id", sa.String(), nullable=True),
        sa.Column("github_app_key", sa.Text(), nullable=True),
        sa.Column("reviewers", sa.JSON(none_as_null=True), server_default="[]", nullable=False),
        sa.Column("labels", sa.JSON(none_as_null=True), server_default="[]", nullable=False),
        sa.Column("merge_when_checks_pass", sa.Boolean(), server_default=sa.false(), nullable=False),
    ):
        op.add_column("repos", column)
