"""Sends the notices in the outbox, each at least once."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import requests
import structlog
from sqlalchemy import select, update

from app.platform import outbox
from app.platform.db import now, session
from app.platform.outbox import Destination, Notice
from app.webhooks import formats

RETRY_AFTER = (30, 60, 300, 1800, 7200, 21600, 43200)  # seconds; the first outlasts an attempt
TIMEOUT_SECONDS = 10

log = structlog.get_logger()


def deliver_due() -> None:
    """Send what is due, to all destinations at once. One that hangs delays the others by one timeout at most."""
    waiting = set(session.scalars(select(Notice.destination_id).where(Notice.due_at <= now()).distinct()))
    if not waiting:
        return
    destinations = [each for each in outbox.destinations() if each.id in waiting]
    session.close()
    with ThreadPoolExecutor(16) as threads:
        list(threads.map(_deliver_to, destinations))


def _deliver_to(destination: Destination) -> None:
    try:
        oldest = select(Notice).filter_by(destination_id=destination.id).order_by(Notice.id).limit(1)
        while notice := session.scalar(oldest.where(Notice.due_at <= now())):
            if _claim(notice) and not send(destination, notice):
                break  # the rest would each wait for the same timeout
    finally:
        session.remove()


def _claim(notice: Notice) -> bool:
    """Schedule the next attempt before making this one, so that a crash loses nothing. False: another worker has."""
    pauses = RETRY_AFTER[notice.attempts :]
    due_at = now() + timedelta(seconds=pauses[0]) if pauses else None
    claim = update(Notice).filter_by(id=notice.id, attempts=notice.attempts).returning(Notice.id)
    claimed = session.scalar(claim.values(attempts=notice.attempts + 1, due_at=due_at))
    session.commit()
    if claimed is None:
        session.expire(notice)
    return claimed is not None


def send(destination: Destination, notice: Notice) -> bool:
    """Make one attempt and record its outcome. Return whether the receiver answered at all."""
    body, headers = formats.request_for(destination, notice)
    try:
        with requests.post(
            destination.url, body, headers=headers, timeout=TIMEOUT_SECONDS, stream=True, allow_redirects=False
        ) as reply:
            problem = None if 200 <= reply.status_code < 300 else f"status {reply.status_code}"
    except (OSError, ValueError) as error:
        _record(destination, notice, type(error).__name__)  # its text holds the address, which may be a secret
        return False
    _record(destination, notice, problem)
    return True


def _record(destination: Destination, notice: Notice, problem: str | None) -> None:
    notice.problem, notice.tried_at = problem, now()
    if problem is None:
        notice.delivered_at, notice.due_at = now(), None
    else:
        log.warning(
            "webhook postponed" if notice.due_at else "webhook given up",
            destination=destination.name,
            problem=problem,
            notice=notice.public_id,
            operation=notice.data.get("operation"),
            attempt=notice.attempts,
        )
    session.commit()
