"""JSON routes. A view's annotations say what it takes (`body`, `query`) and what it answers."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any, Generic, TypeVar, get_type_hints

from flask import Blueprint, Response, request
from flask_babel import gettext as _
from pydantic import BaseModel, ConfigDict
from werkzeug.exceptions import RequestEntityTooLarge

from app.platform import bounds
from app.platform.errors import Invalid
from app.web import forms

PREFIX = "/api/v1"

Item = TypeVar("Item")


class Reply(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Listing(Reply, Generic[Item]):
    items: list[Item]
    next: str | None = None


def api_blueprint(feature: str) -> Blueprint:
    return Blueprint(f"{feature}_api", __name__, url_prefix=PREFIX)


def json_route(status: int = 200) -> Callable[[Callable[..., BaseModel | None]], Callable[..., Response]]:
    def wrap(view: Callable[..., BaseModel | None]) -> Callable[..., Response]:
        return _route(view, as_json, status, media_types=())

    def as_json(reply: BaseModel | None) -> Response:
        if reply is None:
            return Response(status=204)
        return Response(reply.model_dump_json(by_alias=True), status, mimetype="application/json")

    return wrap


def file_route(*media_types: str) -> Callable[[Callable[..., Response]], Callable[..., Response]]:
    """Declare an API route whose view makes its own reply, such as a download."""
    return lambda view: _route(view, lambda reply: reply, 200, media_types)


def _route(
    view: Callable[..., Item], finish: Callable[[Item], Response], status: int, media_types: tuple[str, ...]
) -> Callable[..., Response]:
    hints = get_type_hints(view)

    @wraps(view)
    def respond(**arguments: Any) -> Response:
        if "body" in hints:
            arguments["body"] = hints["body"].parse(_json_body())
        if "query" in hints:
            arguments["query"] = forms.query(hints["query"])
        return finish(view(**arguments))

    vars(respond).update(reply_status=status, media_types=media_types)  # for the OpenAPI document
    return respond


def _json_body() -> dict[str, Any]:
    data = request.get_data() or b"{}"
    if data.count(b"{") + data.count(b"[") > bounds.MAX_COLLECTIONS:  # each takes far more memory than its two bytes
        raise RequestEntityTooLarge
    try:
        body = json.loads(data)
        # Half a surrogate pair, or a number such as 1e999, could be neither stored nor shown.
        json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError) as error:
        raise Invalid(_("The body is not valid JSON: %(problem)s.", problem=error)) from None
    if not isinstance(body, dict):
        raise Invalid(_("The body must be a JSON object."))
    if bounds.is_too_deep(body):
        raise Invalid(_("The body nests deeper than %(limit)s levels. Flatten it.", limit=bounds.MAX_DEPTH))
    return body
