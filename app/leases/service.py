"""Each step is a transaction of its own, so the caller must have no uncommitted writes."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from sqlalchemy import delete, insert, select, update
from sqlalchemy.exc import IntegrityError, OperationalError

from app.db import engine, now, session
from app.leases.models import Lease

TERM = timedelta(seconds=12)


@contextmanager
def held(name: str) -> Iterator[bool]:
    """Yields False at once if someone else holds it. A thread renews it until the block ends."""
    holder = secrets.token_hex(8)
    if not _take(name, holder):
        yield False
        return
    ended = threading.Event()
    threading.Thread(target=_keep, args=(name, holder, ended), daemon=True).start()
    try:
        yield True
    except BaseException:
        session.rollback()  # or SQLite would make the release wait for this very thread
        raise
    finally:
        ended.set()
        with suppress(OperationalError), engine().begin() as connection:  # else it runs out
            connection.execute(delete(Lease).filter_by(name=name, holder=holder))


def live() -> set[str]:
    return set(session.scalars(select(Lease.name).where(Lease.until > now())))


def _take(name: str, holder: str) -> bool:
    try:
        with engine().begin() as connection:
            connection.execute(delete(Lease).where(Lease.name == name, Lease.until <= now()))
            connection.execute(insert(Lease).values(name=name, holder=holder, until=now() + TERM))
    except IntegrityError:
        return False
    return True


def _keep(name: str, holder: str, ended: threading.Event) -> None:
    while not ended.wait(TERM.total_seconds() / 4):
        with suppress(OperationalError), engine().begin() as connection:
            connection.execute(update(Lease).filter_by(name=name, holder=holder).values(until=now() + TERM))
