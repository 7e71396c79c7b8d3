"""Makes and restores backups.

It works on the tables as the database describes them, not on the models, so that it serves older versions' data too.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, Connection, DateTime, MetaData, Table, func, insert, select, text

from app import startup
from app.backup import archive
from app.operations.recovery import interrupted
from app.platform import audit, vault
from app.platform.columns import Json
from app.platform.db import engine, now, session
from app.platform.errors import Unusable

LEFT_OUT = ("alembic_version", "leases", "login_attempts", "logins")  # a login that has ended since must not come back
BATCH = 200


def back_up(path: Path) -> None:
    """Write a consistent snapshot of the database to the file, while Yeke keeps running."""
    with _snapshot() as connection:
        revision = startup.revision_of(connection)
        if revision is None:
            raise Unusable(
                "This database is empty; set YEKE_DATA_DIR and YEKE_DATABASE_URL as they are for the portal."
            )
        tables = _tables(connection)
        header = archive.Header(yeke_revision=revision, made_at=now(), last_ids=_last_ids(connection))
        archive.write(path, header, (entry for table in tables.values() for entry in _entries(connection, table)))


def restore(path: Path) -> datetime:
    """Restore a backup into a database without tables, in one transaction. Return when the backup was made."""
    header, entries = archive.read(path)
    with startup.alone() as connection:
        if startup.revision_of(connection):
            raise Unusable("This database is in use; restore into a new data folder or a new, empty database.")
        startup.migrate(connection, header.yeke_revision)
        _fill(connection, entries)
        _set_last_ids(connection, header.last_ids)
        startup.migrate(connection)
        vault.open_seal(connection)
        interrupted.mark_unfinished_work_as_sent(connection)
    audit.record(None, "backup.restored", path.name, made_at=header.made_at.isoformat())
    session.commit()
    return header.made_at


@contextmanager
def _snapshot() -> Iterator[Connection]:
    with engine().connect() as connection:
        is_sqlite = connection.dialect.name == "sqlite"
        connection.exec_driver_sql("BEGIN" if is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield connection


def _tables(connection: Connection) -> dict[str, Table]:
    """Return the tables by name, each after those that it refers to."""
    found = MetaData()
    found.reflect(connection)
    for column in (column for table in found.tables.values() for column in table.columns):
        if isinstance(column.type, JSON):
            column.type = Json  # None is SQL's NULL
    return {table.name: table for table in found.sorted_tables if table.name not in LEFT_OUT}


def _entries(connection: Connection, table: Table) -> Iterator[archive.Entry]:
    rows = select(table).order_by(*table.primary_key.columns).execution_options(yield_per=BATCH)
    return ((table.name, dict(row)) for row in connection.execute(rows).mappings())


def _fill(connection: Connection, entries: Iterator[archive.Entry]) -> None:
    tables = _tables(connection)
    for name, group in groupby(entries, key=lambda entry: entry[0]):
        while batch := list(islice(group, BATCH)):
            connection.execute(insert(tables[name]), [_revived(tables[name], row) for _, row in batch])


def _revived(table: Table, row: dict[str, Any]) -> dict[str, Any]:
    times = (column.name for column in table.columns if isinstance(column.type, DateTime) and row[column.name])
    return row | {name: datetime.fromisoformat(row[name]) for name in times}


def _last_ids(connection: Connection) -> dict[str, int]:
    if connection.dialect.name == "sqlite":
        counters = "SELECT name, seq FROM sqlite_sequence"
    else:
        counters = "SELECT replace(sequencename, '_id_seq', ''), last_value FROM pg_sequences"
        counters += " WHERE schemaname = current_schema()"
    return {name: last for name, last in connection.execute(text(counters)) if last}


def _set_last_ids(connection: Connection, last_ids: dict[str, int]) -> None:
    for name, table in _tables(connection).items():
        if (column := table.autoincrement_column) is None:
            continue
        last = max(last_ids.get(name, 0), connection.scalar(select(func.max(column))) or 0)
        if connection.dialect.name == "sqlite":
            connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), {"name": name})
            connection.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), {"name": name, "last": last})
        elif last:
            connection.execute(select(func.setval(func.pg_get_serial_sequence(name, column.name), last)))
