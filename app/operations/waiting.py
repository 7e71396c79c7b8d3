"""Lets a script wait for an operation in one request. It watches the database, so any host's work counts."""

import threading
import time

from sqlalchemy import bindparam, select

from app.operations.lifecycle import BUSY
from app.operations.models import Operation
from app.platform.db import session

MOST_WAITING = 8  # half of the web server's threads; the others are answered at once

_STATUS = select(Operation.status).where(Operation.id == bindparam("id"))
_room = threading.Semaphore(MOST_WAITING)


def while_busy(operation_id: int, seconds: float) -> None:
    """Wait until the operation is no longer busy, or the time is up. The session then reads everything afresh."""
    if not _room.acquire(blocking=False):
        return
    try:
        begun = time.monotonic()
        while (waited := time.monotonic() - begun) < seconds and _is_busy(operation_id):
            time.sleep(min(max(waited / 30, 0.004), 0.25))  # so that the answer is late by a small part of the wait
    finally:
        _room.release()
        session.rollback()


def _is_busy(operation_id: int) -> bool:
    return session.connection().scalar(_STATUS, {"id": operation_id}) in BUSY
