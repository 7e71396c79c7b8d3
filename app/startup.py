"""Prepares what any request or job needs: a data folder, an up-to-date database, and its key."""

from collections.abc import Iterator
from contextlib import contextmanager

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, select

from app import features
from app.platform import vault
from app.platform.db import engine
from app.platform.errors import Unusable
from app.platform.settings import ASSETS, settings

MIGRATIONS = ASSETS / "migrations"
_SCHEMA_LOCK = int.from_bytes(b"yeke")


def prepare() -> None:
    """Create the data folder, migrate the database and check its key.

    Raises Unusable, and has then changed nothing in the database.
    """
    with alone() as connection:
        migrate(connection)
        vault.open_seal(connection)


@contextmanager
def alone() -> Iterator[Connection]:
    """Yield a connection in one transaction, schema changes included. Hosts that start together take turns."""
    settings().data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    features.load_models()
    with engine().connect() as connection, connection.begin():
        if connection.dialect.name == "sqlite":
            connection.detach()  # from the pool, since SQLite can rebuild a table only with its foreign keys off
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(select(func.pg_advisory_xact_lock(_SCHEMA_LOCK)))
        yield connection


def migrate(connection: Connection, to: str = "head") -> None:
    if {revision_of(connection), to} - {None, "head", *revisions()}:
        raise Unusable(
            "This data was written by a newer version of Yeke; run that version, or restore an older backup."
        )
    command.upgrade(alembic_config(connection), to)


def revision_of(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def revisions() -> list[str]:
    """Return the ids of the migrations, oldest first."""
    return [script.revision for script in ScriptDirectory(MIGRATIONS).walk_revisions()][::-1]


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config
