"""Locks that hold across hosts and expire when their holder dies.

Each step is a transaction of its own, so the caller must have no uncommitted writes.
"""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import bindparam, delete, insert, select, update
from sqlalchemy.exc import DBAPIError, IntegrityError
from sqlalchemy.orm import Mapped, mapped_column

from app.platform.db import Base, engine, now, session

TERM = timedelta(seconds=12)
MOST_DEATHS = 5


class Lease(Base):
    __tablename__ = "leases"

    name: Mapped[str] = mapped_column(primary_key=True)
    holder: Mapped[str]
    until: Mapped[datetime]
    deaths: Mapped[int] = mapped_column(default=0)


# Built once, since every plan and every commit takes a lease.
_NAMED = Lease.name == bindparam("name")
_CLEAR = delete(Lease).where(_NAMED, Lease.until <= bindparam("now")).returning(Lease.deaths + 1)
_TAKE = insert(Lease)
_RELEASE = delete(Lease).where(_NAMED, Lease.holder == bindparam("holder"))


@dataclass(frozen=True)
class Hold:
    deaths: int  # how many holders in a row let the lease run out before this one

    @property
    def is_hopeless(self) -> bool:
        """Return whether too many holders have died.

        The work itself must then be what kills them, so it should be given up rather than done.
        """
        return self.deaths >= MOST_DEATHS


@contextmanager
def held(name: str) -> Iterator[Hold | None]:
    """Hold the named lease during the block.

    Yields None at once if someone else holds it. A thread renews it until the block ends.
    """
    holder = secrets.token_hex(8)
    hold = _take(name, holder)
    if hold is None:
        yield None
        return
    ended = threading.Event()
    threading.Thread(target=_keep, args=(name, holder, ended), daemon=True).start()
    try:
        yield hold
    except BaseException:
        session.rollback()  # or SQLite would make the release wait for this very thread
        raise
    finally:
        ended.set()
        with suppress(DBAPIError), engine().begin() as connection:  # else it runs out
            connection.execute(_RELEASE, {"name": name, "holder": holder})


def live() -> set[str]:
    return set(session.scalars(select(Lease.name).where(Lease.until > now())))


def forget_old() -> None:
    """Delete long-expired leases, whose work nobody took up again."""
    session.execute(delete(Lease).where(Lease.until < now() - timedelta(days=1)))
    session.commit()


def _take(name: str, holder: str) -> Hold | None:
    with suppress(IntegrityError), engine().begin() as connection:
        deaths = connection.scalar(_CLEAR, {"name": name, "now": now()}) or 0
        connection.execute(_TAKE, {"name": name, "holder": holder, "until": now() + TERM, "deaths": deaths})
        return Hold(deaths)
    return None


def _keep(name: str, holder: str, ended: threading.Event) -> None:
    while not ended.wait(TERM.total_seconds() / 4):
        with suppress(DBAPIError), engine().begin() as connection:
            mine = update(Lease).filter_by(name=name, holder=holder)
            connection.execute(mine.values(holder=holder))  # any wait for a turn comes before the new term
            connection.execute(mine.values(until=now() + TERM))
