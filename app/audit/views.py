import json

from flask import Blueprint, Response, request, stream_with_context

from app.accounts.models import Role
from app.audit import search, wording
from app.operations import wording as operation_wording
from app.platform.audit import Event
from app.web import forms
from app.web.access import allow, user

bp = Blueprint("audit", __name__, url_prefix="/audit")

MEDIA_TYPES = {"csv": "text/csv", "jsonl": "application/jsonl"}


@bp.get("")
@allow(Role.SUPPORT)
def index() -> Response:
    form = forms.Form(request.args.to_dict())
    with form:
        page = search.page(user(), form.parse(search.EventQuery))
        titles = search.titles_of_operations(user(), page.items)
        return form.render(
            "audit/index.html",
            page=page,
            names=search.names_of_actors(page.items),
            titles={operation: operation_wording.say(title) for operation, title in titles.items()},
            say=wording.say,
            raw=_raw,
        )
    return form.render("audit/index.html", page=None)


@bp.get("/export")
@allow(Role.SUPPORT)
def export() -> Response:
    form = forms.Form(request.args.to_dict())
    with form:
        return as_file(form.parse(search.ExportQuery))
    return form.render("audit/index.html", page=None)


def _raw(event: Event) -> str:
    return json.dumps(
        {"action": event.action, "subject": event.subject, "details": event.details}, indent=2, ensure_ascii=False
    )


def as_file(query: search.ExportQuery) -> Response:
    headers = {"Content-Disposition": f"attachment; filename=yeke-audit.{query.format}"}
    lines = stream_with_context(search.export(user(), query))
    return Response(lines, headers=headers, mimetype=MEDIA_TYPES[query.format])
