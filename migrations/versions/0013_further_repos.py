"""Let a binding name further repos."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "binding_repos",
        sa.Column("cluster_id", sa.Integer(), nullable=False),
        sa.Column("repo_id", sa.Integer(), nullable=False),
        sa.Column("path", sa.String(), nullable=True),
        sa.Column("delivery", sa.String(length=32), nullable=False),
        sa.ForeignKeyConstraint(
            ["cluster_id"], ["bindings.cluster_id"], name=op.f("fk_binding_repos_cluster_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["repo_id"], ["repos.id"], name=op.f("fk_binding_repos_repo_id"), ondelete="RESTRICT"),
        sa.PrimaryKeyConstraint("cluster_id", "repo_id", name=op.f("pk_binding_repos")),
    )
    with op.batch_alter_table("binding_repos", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_binding_repos_repo_id"), ["repo_id"], unique=False)

    with op.batch_alter_table("drift_differences", schema=None) as batch_op:
        batch_op.add_column(sa.Column("repo", sa.String(), nullable=True))
