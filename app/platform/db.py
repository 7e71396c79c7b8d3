"""The database: one session per thread, which services commit themselves."""

import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from sqlalchemy import Engine, MetaData, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError
from sqlalchemy.orm import DeclarativeBase, Session, SessionTransaction, scoped_session

from app.messages import Message
from app.platform import sqlite
from app.platform.columns import Json, StoredMessage, UtcTime, showable
from app.platform.settings import settings

_OPTIONS: dict[str, Any] = {
    "hide_parameters": True,  # a failed statement is logged, and may carry a credential
    "json_serializer": lambda value: json.dumps(showable(value)),
}
# A server that vanishes must fail a request, not hold it for ever.
_PATIENCE = {"connect_timeout": "5", "tcp_user_timeout": "20000", "keepalives_idle": "10", "keepalives_interval": "5"}
_clock_error = timedelta()

# Table options for rows that get deleted. SQLite would else give a deleted row's id to the next one, and an older
# page, a script or a job that names the id would hit the wrong row.
NO_ID_REUSE = {"sqlite_autoincrement": True}


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        datetime: UtcTime,
        Message: StoredMessage,
        dict[str, Any]: Json,
        list[Any]: Json,
        list[str]: Json,
    }


def engine() -> Engine:
    return _engine(settings().database_url, settings().data_dir)


@cache
def _engine(url: str, data_dir: Path) -> Engine:
    url = url or f"sqlite:///{data_dir / 'yeke.db'}"
    return sqlite.engine(url, **_OPTIONS) if url.startswith("sqlite") else _postgresql(url)


def _postgresql(url: str) -> Engine:
    address = make_url(url)
    if address.get_backend_name() not in ("postgres", "postgresql"):
        raise ArgumentError("Yeke runs on SQLite or PostgreSQL")
    address = address.set(drivername="postgresql+psycopg", query={**_PATIENCE, **address.query})
    shared = create_engine(address, **_OPTIONS, pool_pre_ping=True, pool_recycle=600, max_overflow=30)
    event.listen(shared, "connect", _set_clock)
    return shared


def _set_clock(connection: Any, _record: object) -> None:
    """Note how far the database's clock is from this host's.

    Hosts go by the database's clock, since leases and the order of operations compare times of different hosts.
    """
    global _clock_error
    before = datetime.now(UTC)
    theirs = connection.execute("SELECT clock_timestamp()").fetchone()[0]
    after = datetime.now(UTC)
    connection.rollback()
    _clock_error = min(max(_clock_error, theirs - after), theirs - before)  # as little change as the answer demands


# Without autoflush, SQLite's one write lock is taken at the commit, not held across a call to git or a cluster.
session: scoped_session[Session] = scoped_session(
    lambda: Session(engine(), expire_on_commit=False, autoflush=False)  # type: ignore[arg-type]
)


def now() -> datetime:
    return datetime.now(UTC) + _clock_error


def after_commit(action: Callable[[], object]) -> None:
    """Runs `action` once the current transaction is committed, and never if it is rolled back."""
    session.connection()  # begins the transaction if nothing else has
    session.info.setdefault("after_commit", []).append(action)


@event.listens_for(Session, "after_commit")
def _run_actions(committed: Session) -> None:
    for action in committed.info.pop("after_commit", []):
        action()


@event.listens_for(Session, "after_soft_rollback")
def _drop_actions(rolled_back: Session, _transaction: SessionTransaction) -> None:
    rolled_back.info.pop("after_commit", None)
