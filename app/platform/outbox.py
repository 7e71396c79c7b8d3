"""Stores notices in the transaction of what they report. `app.webhooks` sends them."""

import secrets
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Mapped, mapped_column

from app.platform.db import NO_ID_REUSE, Base, now, session
from app.platform.settings import settings

KEPT = timedelta(days=7)


class Notice(Base):
    """The outbox. A notice is waiting while it has `due_at`; after that it is delivered or given up."""

    __tablename__ = "webhook_notices"
    __table_args__ = NO_ID_REUSE

    id: Mapped[int] = mapped_column(primary_key=True)
    public_id: Mapped[str] = mapped_column(default=lambda: f"msg_{secrets.token_hex(12)}")
    at: Mapped[datetime] = mapped_column(default=now)
    event: Mapped[str]
    about: Mapped[str] = mapped_column(index=True)  # one event is sent once for each `about`
    data: Mapped[dict[str, Any]]
    attempts: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[datetime | None] = mapped_column(default=now, index=True)
    delivered_at: Mapped[datetime | None]
    problem: Mapped[str | None]  # of the last attempt


def announce(event: str, about: str, text: str, page: str, /, **data: object) -> None:
    """Joins the caller's transaction, so that nothing is announced that did not happen, and nothing is missed."""
    if settings().webhook_url and session.scalar(select(Notice.id).filter_by(event=event, about=about)) is None:
        session.add(Notice(event=event, about=about, data={"text": text, "url": settings().public_url + page, **data}))


def forget_old() -> None:
    session.execute(delete(Notice).where(Notice.at < now() - KEPT))
    session.commit()
