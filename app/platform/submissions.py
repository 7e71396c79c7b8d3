"""Records which forms were sent, so that one that is sent again is carried out only once. See `app.web.resending`."""

from datetime import datetime, timedelta

from sqlalchemy import delete, insert, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Mapped, mapped_column

from app.platform.db import Base, engine, now, session


class Submission(Base):
    __tablename__ = "submissions"

    key: Mapped[str] = mapped_column(primary_key=True)
    led_to: Mapped[str | None]  # the address of its result; None while the first request is running
    at: Mapped[datetime] = mapped_column(default=now)


def claim(key: str) -> bool:
    """Record a submission, and return whether it is the first with this key."""
    try:
        with engine().begin() as connection:
            connection.execute(insert(Submission).values(key=key))
    except IntegrityError:
        return False
    return True


def result(key: str) -> str | None:
    """Return the address that the submission led to, if it has ended."""
    with engine().connect() as connection:
        return connection.scalar(select(Submission.led_to).filter_by(key=key))


def finish(key: str, led_to: str | None) -> None:
    """Store where the submission led. Without an address it is forgotten, so that it can be sent again."""
    statement = update(Submission).values(led_to=led_to) if led_to else delete(Submission)
    with engine().begin() as connection:
        connection.execute(statement.filter_by(key=key))


def forget_old() -> None:
    """Delete the submissions that are older than a week."""
    session.execute(delete(Submission).where(Submission.at < now() - timedelta(days=7)))
    session.commit()
