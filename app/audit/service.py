from typing import Any

from app.accounts.models import User
from app.audit.models import Event
from app.db import session


def record(actor: User | None, action: str, subject: str, /, *, operation: int | None = None, **details: Any) -> None:
    """Joins the caller's transaction, so that the event and what it tells of are stored together or not at all."""
    username = actor.username if actor else None
    session.add(Event(actor=username, action=action, subject=subject, operation=operation, details=details))
