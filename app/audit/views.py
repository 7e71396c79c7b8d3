from flask import Blueprint, Response, request, stream_with_context

from app.accounts.models import Role
from app.audit import search
from app.web import forms
from app.web.access import allow, user

bp = Blueprint("audit", __name__, url_prefix="/audit")

MEDIA_TYPES = {"csv": "text/csv", "jsonl": "application/jsonl"}


@bp.get("")
@allow(Role.SUPPORT)
def index() -> Response:
    query = forms.query(search.EventQuery)
    return forms.Form(request.args.to_dict()).render("audit/index.html", query=query, page=search.page(user(), query))


@bp.get("/export")
@allow(Role.SUPPORT)
def export() -> Response:
    return as_file(forms.query(search.ExportQuery))


def as_file(query: search.ExportQuery) -> Response:
    headers = {"Content-Disposition": f"attachment; filename=yeke-audit.{query.format}"}
    lines = stream_with_context(search.export(user(), query))
    return Response(lines, headers=headers, mimetype=MEDIA_TYPES[query.format])
