"""Writes the append-only trail of who did what, and when. `app.audit` reads it."""

from datetime import datetime
from typing import Any, Protocol

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from app.platform.db import Base, now, session


class Event(Base):
    """One entry of the audit trail.

    Triggers refuse any update or deletion. It has no foreign keys, so that it outlives what it names.
    """

    __tablename__ = "audit_events"
    __table_args__ = (Index(None, "action", "id"), Index(None, "actor", "id"), Index(None, "subject", "action", "at"))

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime] = mapped_column(default=now)
    actor: Mapped[str | None]  # a username; None for Yeke itself and its command line
    action: Mapped[str]  # such as "repo.created"
    subject: Mapped[str]  # the name of what it was done to
    operation: Mapped[int | None] = mapped_column(index=True)
    details: Mapped[dict[str, Any]]


class Actor(Protocol):
    @property
    def username(self) -> str: ...


def record(actor: Actor | None, action: str, subject: str, /, *, operation: int | None = None, **details: Any) -> None:
    """Add an event to the trail in the caller's transaction, so that it is stored if and only if the change is."""
    username = actor.username if actor else None
    session.add(Event(actor=username, action=action, subject=subject, operation=operation, details=details))
