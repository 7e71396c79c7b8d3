"""Stores notices for their destinations, in the transaction of what they report. `app.webhooks` sends them."""

import secrets
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Mapped, mapped_column

from app.messages import N_
from app.platform.columns import Encrypted, one_of
from app.platform.db import NO_ID_REUSE, Base, now, session
from app.platform.settings import settings

KEPT = timedelta(days=7)

EVENTS = {
    "operation.awaiting_approval": N_("A plan awaits approval"),
    "operation.applied": N_("A change was applied to the cluster"),
    "operation.reflected": N_("A change was committed to the tracked branch"),
    "operation.not_in_repo": N_("A change was applied, but is not in the repo"),
    "operation.merged": N_("A proposal was merged"),
    "operation.undone": N_("A reconciler undid a change"),
    "operation.time_up": N_("A temporary change has run out"),
    "drift.found": N_("New drift was found"),
}
_ROUTINE = {"operation.applied", "operation.reflected", "operation.merged"}  # these need nobody to act


class Format(StrEnum):
    JSON = "json"  # Standard Webhooks
    SLACK = "slack"
    TEAMS = "teams"


class Destination(Base):
    """A receiver of notices. The one that the settings give is never stored, and has no id."""

    __tablename__ = "webhook_destinations"
    __table_args__ = NO_ID_REUSE

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    format: Mapped[Format] = mapped_column(one_of(Format))
    url: Mapped[str] = mapped_column(Encrypted)  # Slack's and Teams's are themselves the credential
    secret: Mapped[str | None] = mapped_column(Encrypted)
    events: Mapped[list[str]]
    clusters: Mapped[list[Any] | None]  # their ids; None: all, also those added later
    namespaces: Mapped[list[str] | None]  # None: all, and cluster-scoped objects

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    def covers(self, namespace: str) -> bool:
        """Return whether it may hear of this namespace. The empty one stands for cluster-scoped objects."""
        return self.namespaces is None or namespace in self.namespaces


class Notice(Base):
    """One message to one destination. It is waiting while it has `due_at`; after that it is delivered or given up."""

    __tablename__ = "webhook_notices"
    __table_args__ = NO_ID_REUSE

    id: Mapped[int] = mapped_column(primary_key=True)
    public_id: Mapped[str] = mapped_column(default=lambda: f"msg_{secrets.token_hex(12)}")
    # None: the settings' destination. No foreign key, or deleting a destination could fail an operation's transaction.
    destination_id: Mapped[int | None]
    at: Mapped[datetime] = mapped_column(default=now)
    event: Mapped[str]
    about: Mapped[str] = mapped_column(index=True)  # one event is sent once for each `about`
    data: Mapped[dict[str, Any]]
    attempts: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[datetime | None] = mapped_column(default=now, index=True)
    tried_at: Mapped[datetime | None]  # when the last attempt ended
    delivered_at: Mapped[datetime | None]
    problem: Mapped[str | None]  # of the last attempt


def subscribers(event: str, cluster_id: int | None) -> list[Destination]:
    """Return the destinations that chose this event and this cluster."""
    if event not in EVENTS:
        raise ValueError(f"{event} is not listed in EVENTS")
    chosen = (each for each in destinations() if event in each.events)
    return [each for each in chosen if each.clusters is None or cluster_id in each.clusters]


def notify(destination: Destination, event: str, about: str, text: str, page: str, /, **data: object) -> None:
    """Add a notice in the caller's transaction, unless the destination already has one about the same thing."""
    key = {"destination_id": destination.id, "event": event, "about": about}
    if session.scalar(select(Notice.id).filter_by(**key)) is None:
        session.add(Notice(**key, data={"text": text, "url": settings().public_url + page, **data}))


def destinations() -> list[Destination]:
    """Return the settings' destination, if there is one, and the stored ones by name."""
    stored = list(session.scalars(select(Destination).order_by(Destination.name)))
    if not (url := settings().webhook_url):
        return stored
    secret = settings().webhook_secret
    from_settings = Destination(
        name="YEKE_WEBHOOK_URL",
        format=Format(settings().webhook_format),
        url=url.get_secret_value(),
        secret=secret.get_secret_value() if secret else None,
        events=[event for event in EVENTS if event not in _ROUTINE],
    )
    return [from_settings, *stored]


def last_attempts() -> dict[int | None, Notice]:
    """Return the notice that was tried last, by the id of its destination."""
    latest = select(func.max(Notice.tried_at)).group_by(Notice.destination_id)
    tried = session.scalars(select(Notice).where(Notice.tried_at.in_(latest)).order_by(Notice.tried_at, Notice.id))
    return {notice.destination_id: notice for notice in tried}


def forget_old() -> None:
    """Delete notices that are older than a week, except the last one that each destination was sent."""
    last = last_attempts()
    kept = [last[each.id].id for each in destinations() if each.id in last]
    session.execute(delete(Notice).where(Notice.at < now() - KEPT, Notice.id.not_in(kept)))
    session.commit()
