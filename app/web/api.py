"""JSON routes. A view's annotations say what it takes (`body`, `query`) and what it answers."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any, Generic, NoReturn, TypeVar, get_type_hints

from flask import Blueprint, Response, request
from flask_babel import gettext as _
from pydantic import BaseModel, ConfigDict

from app.errors import Invalid
from app.web import forms

Item = TypeVar("Item")


class Reply(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Listing(Reply, Generic[Item]):
    items: list[Item]
    next: str | None = None


def api_blueprint(feature: str) -> Blueprint:
    return Blueprint(f"{feature}_api", __name__, url_prefix="/api/v1")


def json_route(status: int = 200) -> Callable[[Callable[..., BaseModel | None]], Callable[..., Response]]:
    def wrap(view: Callable[..., BaseModel | None]) -> Callable[..., Response]:
        hints = get_type_hints(view)

        @wraps(view)
        def respond(**arguments: Any) -> Response:
            if "body" in hints:
                arguments["body"] = hints["body"].parse(_json_body())
            if "query" in hints:
                arguments["query"] = forms.query(hints["query"])
            reply = view(**arguments)
            if reply is None:
                return Response(status=204)
            return Response(reply.model_dump_json(by_alias=True), status, mimetype="application/json")

        respond.reply_status = status  # type: ignore[attr-defined]
        return respond

    return wrap


def _json_body() -> dict[str, Any]:
    try:
        body = json.loads(request.get_data() or "{}", parse_constant=_refuse_constant)
        json.dumps(body, ensure_ascii=False).encode()  # half a surrogate pair could be neither stored nor shown
    except (ValueError, RecursionError) as error:
        raise Invalid(_("The body is not valid JSON: %(problem)s.", problem=error)) from None
    if not isinstance(body, dict):
        raise Invalid(_("The body must be a JSON object."))
    return body


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(name)
