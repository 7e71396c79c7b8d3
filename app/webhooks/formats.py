"""Turns a notice into the body and headers that each kind of receiver expects."""

import base64
import hmac
import html
import json
import time
from typing import Any

from app.platform.outbox import Destination, Format, Notice
from app.platform.settings import signing_key


def request_for(destination: Destination, notice: Notice) -> tuple[bytes, dict[str, str]]:
    """Return the body and the headers, signed as the Standard Webhooks specification describes."""
    content = {Format.JSON: _standard, Format.SLACK: _slack, Format.TEAMS: _teams}[destination.format](notice)
    body, sent_at = json.dumps(content).encode(), str(int(time.time()))
    headers = {"Content-Type": "application/json", "webhook-id": notice.public_id, "webhook-timestamp": sent_at}
    if destination.secret:
        signature = hmac.digest(
            signing_key(destination.secret), f"{notice.public_id}.{sent_at}.".encode() + body, "sha256"
        )
        headers["webhook-signature"] = f"v1,{base64.b64encode(signature).decode()}"
    return body, headers


def _standard(notice: Notice) -> dict[str, Any]:
    return {"type": notice.event, "timestamp": notice.at.isoformat(), "data": notice.data}


def _slack(notice: Notice) -> dict[str, Any]:
    """Return a Slack message in which what a user typed is neither a link nor a mention."""
    # Mattermost takes the same form, and makes a mention of a bare @name.
    text = html.escape(notice.data["text"], quote=False).replace("@", "@\N{ZERO WIDTH SPACE}")
    return {"text": f"{text}\n<{notice.data['url']}|Open in Yeke>"}


def _teams(notice: Notice) -> dict[str, Any]:
    """Return an Adaptive Card, which is what a Teams workflow takes."""
    text = {"type": "TextRun", "text": notice.data["text"]}  # a TextBlock would read a user's text as Markdown
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [{"type": "RichTextBlock", "inlines": [text]}],
        "actions": [{"type": "Action.OpenUrl", "title": "Open in Yeke", "url": notice.data["url"]}],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
    return {"type": "message", "attachments": [attachment]}
