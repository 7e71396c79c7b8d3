"""Move chart logins from each binding to its repo's record."""

import json

import sqlalchemy as sa
from alembic import op
from cryptography.fernet import InvalidToken

from app.platform.keys import cipher

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    logins = op.create_table(
        "chart_logins",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("repo_id", sa.Integer(), nullable=False),
        sa.Column("address", sa.String(), nullable=False),
        sa.Column("parts", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["repo_id"], ["repos.id"], name=op.f("fk_chart_logins_repo_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_chart_logins")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_chart_logins_repo_id"), "chart_logins", ["repo_id"])
    if _has_the_key():  # without it, the start is refused after the migrations, and they are rolled back
        for repo_id, address, parts in _stored_logins():
            encrypted = cipher().encrypt(parts.encode()).decode()
            op.execute(logins.insert().values(repo_id=repo_id, address=address, parts=encrypted))
    with op.batch_alter_table("bindings") as bindings:
        bindings.drop_column("credentials")


def _stored_logins() -> list[tuple[int, str, str]]:
    """Where two bindings of a repo have different logins for one address, both are kept."""
    rows = op.get_bind().execute(sa.text("SELECT repo_id, credentials FROM bindings ORDER BY cluster_id")).all()
    found = (
        (repo_id, address, json.dumps({name: value for name, value in parts.items() if value}, sort_keys=True))
        for repo_id, encrypted in rows
        for address, parts in json.loads(cipher().decrypt(encrypted)).items()
    )
    return list(dict.fromkeys(found))


def _has_the_key() -> bool:
    sealed = op.get_bind().scalar(sa.text("SELECT cookie_key FROM seal"))
    try:
        return bool(sealed and cipher().decrypt(sealed))
    except (InvalidToken, ValueError):
        return False
