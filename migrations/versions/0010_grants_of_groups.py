"""Keep each user's groups, and let a grant be for a group."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "memberships",
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("group_name", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_memberships_user_id")),
        sa.PrimaryKeyConstraint("user_id", "group_name", name=op.f("pk_memberships")),
    )
    connection = op.get_bind()
    is_sqlite = connection.dialect.name == "sqlite"
    # SQLite rebuilds the table, and would then forget the ids of revoked grants.
    last = is_sqlite and connection.scalar(sa.text("SELECT max(seq) FROM sqlite_sequence WHERE name = 'grants'"))
    with op.batch_alter_table("grants", table_kwargs={"sqlite_autoincrement": True}) as grants:
        grants.alter_column("user_id", existing_type=sa.Integer(), nullable=True)
        grants.add_column(sa.Column("group_name", sa.String(), nullable=True))
        grants.create_index(op.f("ix_grants_group_name"), ["group_name"])
    if last:
        connection.execute(sa.text("DELETE FROM sqlite_sequence WHERE name = 'grants'"))
        connection.execute(sa.text("INSERT INTO sqlite_sequence VALUES ('grants', :last)"), {"last": last})
