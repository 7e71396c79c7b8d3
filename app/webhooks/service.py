from datetime import timedelta

from sqlalchemy import delete, select

from app.db import now, session
from app.settings import settings
from app.webhooks.models import Notice

KEPT = timedelta(days=7)


def announce(event: str, about: str, text: str, page: str, /, **data: object) -> None:
    """Joins the caller's transaction, so that nothing is announced that did not happen, and nothing is missed."""
    if settings().webhook_url and session.scalar(select(Notice.id).filter_by(event=event, about=about)) is None:
        session.add(Notice(event=event, about=about, data={"text": text, "url": settings().public_url + page, **data}))


def forget_old() -> None:
    session.execute(delete(Notice).where(Notice.at < now() - KEPT))
    session.commit()
