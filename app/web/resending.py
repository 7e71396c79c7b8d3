"""Makes a double click or a reload harmless, on every form and htmx button.

Each rendered page has a random id, which its requests carry. The same user sending the same fields from the same page
to the same address is one submission. A repeat waits for the first, and is then taken to where that one led. A refusal
is not remembered, nor is a reply that htmx swaps into the page, so those can be sent again.
"""

import hmac
import json
import secrets
import time
from contextlib import suppress

from flask import Flask, Response, current_app, flash, g, request
from flask_babel import gettext as _
from flask_login import current_user
from sqlalchemy.exc import DBAPIError

from app.platform import submissions
from app.platform.db import session
from app.platform.errors import Conflict
from app.web.access import is_api, is_htmx, user
from app.web.forms import go_to

WAIT_SECONDS = 30


def set_up(app: Flask) -> None:
    app.jinja_env.globals["page_id"] = lambda: g.setdefault("page_id", secrets.token_hex(12))
    app.before_request(_claim)
    app.after_request(_finish)


def _claim() -> Response | None:
    if request.method != "POST" or is_api() or not current_user.is_authenticated:
        return None
    if not (page := request.form.get("page_id") or request.headers.get("X-Page-Id")):
        return None
    sent = json.dumps([user().id, page, request.full_path, sorted(request.form.lists())])
    key = hmac.new(
        current_app.config["SECRET_KEY"].encode(), sent.encode(), "sha256"
    ).hexdigest()  # fields hold passwords
    deadline = time.monotonic() + WAIT_SECONDS
    while not submissions.claim(key):
        if address := submissions.result(key):
            flash(_("This was sent more than once, and done only once."))
            return go_to(address)
        if time.monotonic() > deadline:
            raise Conflict(
                _("This was sent already, and has not ended yet. Look at its result before sending it again.")
            )
        time.sleep(0.1)
    g.submission = key
    return None


def _finish(response: Response) -> Response:
    if key := g.pop("submission", None):
        led_to = response.headers.get("HX-Redirect") or response.headers.get("Location")
        if not led_to and not is_htmx():  # a result that is shown in place, such as a new token
            led_to = request.script_root + request.full_path.removesuffix("?")
        with suppress(DBAPIError):  # the reply matters more
            session.rollback()
            submissions.finish(key, led_to if response.status_code < 400 else None)
    return response
