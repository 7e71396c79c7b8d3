"""Remember host keys by server, count wrong passwords by source, end tokens with their maker, and never reuse an id."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

# Tables whose rows get deleted, each with the audit event that tells how many it has ever had.
_WITHOUT_ID_REUSE = {
    "tokens": "token.created",
    "grants": "grant.added",
    "changes": None,
    "drift_acknowledgements": None,
    "drift_differences": None,
    "webhook_notices": None,
}


def upgrade() -> None:
    _add_host_pins()
    _add_login_attempts()
    _add_sign_on_times()
    with op.batch_alter_table("tokens") as tokens:
        tokens.add_column(sa.Column("parent_id", sa.Integer(), nullable=True))
        tokens.create_index(op.f("ix_tokens_parent_id"), ["parent_id"])
        tokens.create_foreign_key(op.f("fk_tokens_parent_id"), "tokens", ["parent_id"], ["id"])
    if op.get_bind().dialect.name == "sqlite":
        for table, action in _WITHOUT_ID_REUSE.items():
            _stop_id_reuse(table, action)


def _add_host_pins() -> None:
    op.create_table(
        "host_pins",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("remote", sa.String(), nullable=False),
        sa.Column("host_key", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_host_pins")),
    )
    # The last pin of a server counts, so those that it is known to have dropped go first.
    op.execute(
        "INSERT INTO host_pins (remote, host_key) SELECT remote, host_key FROM repos"
        " WHERE host_key IS NOT NULL ORDER BY host_key_changed DESC, id"
    )


def _add_login_attempts() -> None:
    op.create_table(
        "login_attempts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("username_hash", sa.String(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_login_attempts")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_login_attempts_username_hash"), "login_attempts", ["username_hash"])


def _add_sign_on_times() -> None:
    """The upgrade counts as a sign-on, so that it stops nobody's tokens at once."""
    op.add_column("users", sa.Column("signed_on_at", sa.DateTime(), nullable=True))
    users = sa.table("users", sa.column("subject"), sa.column("signed_on_at", sa.DateTime()))
    now = datetime.now(UTC).replace(tzinfo=None)
    op.execute(users.update().where(users.c.subject.is_not(None)).values(signed_on_at=now))


def _stop_id_reuse(table: str, action: str | None) -> None:
    """Rebuild the table with AUTOINCREMENT, counting on from the highest id that it may ever have given out."""
    connection, names = op.get_bind(), {"table": table, "action": action}
    bounds = (
        sa.select(sa.func.max(sa.table(table, sa.column("id")).c.id)),
        sa.text("SELECT count(*) FROM audit_events WHERE action = :action"),
        sa.text("SELECT max(seq) FROM sqlite_sequence WHERE name = :table"),  # a restore has put it there
    )
    last = max(connection.scalar(bound, names) or 0 for bound in bounds)
    with op.batch_alter_table(table, recreate="always", table_kwargs={"sqlite_autoincrement": True}):
        pass
    connection.execute(sa.text("DELETE FROM sqlite_sequence WHERE name = :table"), names)
    connection.execute(sa.text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), names | {"last": last})
