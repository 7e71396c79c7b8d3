"""Sends what the outbox holds, at least once, signed as the Standard Webhooks specification describes."""

import base64
import hmac
import html
import json
import time
from datetime import timedelta
from typing import Any

import requests
import structlog
from sqlalchemy import select, update

from app.platform.db import now, session
from app.platform.outbox import Notice
from app.platform.settings import settings

RETRY_AFTER = (30, 60, 300, 1800, 7200, 21600, 43200)  # seconds; the first outlasts an attempt
PATIENCE = 10  # seconds

log = structlog.get_logger()


def deliver_due() -> None:
    url = settings().webhook_url
    while url and (notice := session.scalar(select(Notice).where(Notice.due_at <= now()).order_by(Notice.id).limit(1))):
        if _claim(notice):
            _record(notice, _send(url.get_secret_value(), notice))


def _claim(notice: Notice) -> bool:
    """Books the next attempt before this one, so that no other worker sends it now and a crash loses nothing."""
    pauses = RETRY_AFTER[notice.attempts :]
    due_at = now() + timedelta(seconds=pauses[0]) if pauses else None
    claim = update(Notice).filter_by(id=notice.id, attempts=notice.attempts).returning(Notice.id)
    claimed = session.scalar(claim.values(attempts=notice.attempts + 1, due_at=due_at))
    session.commit()
    if claimed is None:
        session.expire(notice)
    return claimed is not None


def _record(notice: Notice, problem: str | None) -> None:
    notice.problem = problem
    if problem is None:
        notice.delivered_at, notice.due_at = now(), None
    else:
        about = {"notice": notice.public_id, "operation": notice.data.get("operation"), "attempt": notice.attempts}
        log.warning("webhook postponed" if notice.due_at else "webhook given up", problem=problem, **about)
    session.commit()


def _send(url: str, notice: Notice) -> str | None:
    """Gives what went wrong, never in the error's own words: they hold the address, which may be a secret."""
    body = json.dumps(_for_slack(notice) if settings().webhook_format == "slack" else _whole(notice)).encode()
    try:
        with requests.post(
            url, body, headers=_headers(notice, body), timeout=PATIENCE, stream=True, allow_redirects=False
        ) as reply:
            return None if 200 <= reply.status_code < 300 else f"status {reply.status_code}"
    except (OSError, ValueError) as error:
        return type(error).__name__


def _whole(notice: Notice) -> dict[str, Any]:
    return {"type": notice.event, "timestamp": notice.at.isoformat(), "data": notice.data}


def _for_slack(notice: Notice) -> dict[str, Any]:
    """Escaped, so that what a user typed becomes neither a link nor a mention. Mattermost needs no <> for those."""
    text = html.escape(notice.data["text"], quote=False).replace("@", "@\N{ZERO WIDTH SPACE}")
    return {"text": f"{text}\n<{notice.data['url']}|Open in Yeke>"}


def _headers(notice: Notice, body: bytes) -> dict[str, str]:
    sent_at = str(int(time.time()))
    headers = {"Content-Type": "application/json", "webhook-id": notice.public_id, "webhook-timestamp": sent_at}
    if secret := settings().webhook_secret:
        signed = f"{notice.public_id}.{sent_at}.".encode() + body
        signature = hmac.digest(secret.get_secret_value().encode(), signed, "sha256")
        headers["webhook-signature"] = f"v1,{base64.b64encode(signature).decode()}"
    return headers
