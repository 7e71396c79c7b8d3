"""The routes for health probes and metrics, which need no account."""

import hmac

from flask import Blueprint, Response, request
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from app.accounts.models import User
from app.monitoring.metrics import Figures
from app.platform.db import session
from app.platform.settings import settings
from app.web.access import allow

bp = Blueprint("monitoring", __name__)


@bp.get("/healthz")
@allow("anyone")
def health() -> Response:
    return _plain("ok")


@bp.get("/readyz")
@allow("anyone")
def readiness() -> Response:
    """Answer whether the portal can serve requests.

    Redis is not asked: without it changes can still be applied, so the portal must stay in service.
    """
    try:
        session.execute(select(User.id).limit(1))
    except SQLAlchemyError:
        return _plain("The database does not answer; yeke doctor says why.", 503)
    return _plain("ok")


@bp.get("/metrics")
@allow("anyone")
def metrics() -> Response:
    token = settings().metrics_token
    if token is None:
        return _plain("Metrics are off; set YEKE_METRICS_TOKEN to serve them.", 404)
    given = request.headers.get("Authorization", "")
    if not hmac.compare_digest(given.encode(), f"Bearer {token.get_secret_value()}".encode()):
        return _plain("Send YEKE_METRICS_TOKEN as “Authorization: Bearer TOKEN”.", 401)
    return Response(generate_latest(Figures()), content_type=CONTENT_TYPE_PLAIN_0_0_4)


def _plain(sentence: str, status: int = 200) -> Response:
    return Response(f"{sentence}\n", status, mimetype="text/plain")
