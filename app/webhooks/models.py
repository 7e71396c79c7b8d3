import secrets
from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from app.db import NO_ID_REUSE, Base, now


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
