from datetime import datetime
from typing import Any

from flask import Response

from app.accounts.models import Role
from app.audit import search, views
from app.web.access import allow, user
from app.web.api import Listing, Reply, api_blueprint, file_route, json_route

bp = api_blueprint("audit")


class EventReply(Reply):
    id: int
    at: datetime
    actor: str | None
    action: str
    subject: str
    operation: int | None
    details: dict[str, Any]


@bp.get("/audit")
@allow(Role.SUPPORT)
@json_route()
def list_events(query: search.EventQuery) -> Listing[EventReply]:
    """List the audit events that fit the search, newest first."""
    return Listing[EventReply].model_validate(search.page(user(), query))


@bp.get("/audit/export")
@allow(Role.SUPPORT)
@file_route(*views.MEDIA_TYPES.values())
def export_events(query: search.ExportQuery) -> Response:
    """Export all events that fit the search, as `format=csv` or `format=jsonl`."""
    return views.as_file(query)
