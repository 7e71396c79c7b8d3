"""Serves the OpenAPI document, which SpecTree makes from the annotations that `json_route` reads."""

import inspect
import re
from importlib.metadata import version
from typing import Any, get_type_hints

import spectree
from flask import Flask, Response, current_app, jsonify, request
from pydantic import BaseModel

from app.accounts.models import Role
from app.web.access import allow, rule_of
from app.web.api import PREFIX, api_blueprint, file_route


class ProblemReply(BaseModel):
    """What went wrong, and how to fix it. `errors` names the fields at fault."""

    type: str
    title: str
    status: int
    detail: str
    errors: dict[str, str] = {}


def set_up(app: Flask) -> None:
    bp = api_blueprint("openapi")
    bp.get("/openapi.json")(show_document)
    app.register_blueprint(bp)


@allow("anyone")
@file_route("application/json")
def show_document() -> Response:
    """Return this OpenAPI document."""
    spec = spectree.SpecTree(
        "flask",
        title="Yeke",
        version=version("yeke"),
        servers=[{"url": request.script_root + PREFIX}],
        security_schemes=[{"name": "token", "data": {"type": "http", "scheme": "bearer"}}],
        validation_error_model=ProblemReply,
        naming_strategy=lambda model: re.sub(r"\W", "_", model.__name__),
        nested_naming_strategy=lambda _parent, child: child,
        annotations=False,
    )
    # SpecTree gets copies of the routes, since `json_route` checks requests itself, in the user's language.
    copies, endpoints = Flask(__name__, static_folder=None), {}
    for rule in current_app.url_map.iter_rules():
        if hasattr(view := current_app.view_functions[rule.endpoint], "reply_status"):
            name = rule.endpoint.replace("_api.", "_")
            path, endpoints[name] = rule.rule.removeprefix(PREFIX), rule.endpoint
            copies.add_url_rule(path, f"/{name}", _described(spec, name, rule.endpoint, view), methods=rule.methods)
    with copies.app_context():
        document = spec.spec
    for operations in document["paths"].values():
        for method, operation in operations.items():
            _complete(operation, method, endpoints[operation["operationId"]], document["components"]["schemas"])
    return jsonify(document)


def _described(spec: spectree.SpecTree, name: str, endpoint: str, view: Any) -> Any:
    hints = get_type_hints(view)
    reply = hints["return"] if issubclass(hints["return"], BaseModel) else None
    return spec.validate(
        query=hints.get("query"),
        json=hints.get("body"),
        resp=spectree.Response(**{f"HTTP_{view.reply_status}": reply}),
        tags=[endpoint.partition("_api.")[0]],
        security={"token": []} if isinstance(rule_of(endpoint), Role) else {},
        operation_id=name,
    )(view)


def _complete(operation: dict[str, Any], method: str, endpoint: str, schemas: dict[str, Any]) -> None:
    """Add what SpecTree cannot be told: the role, replies that are not plain JSON, and optional bodies."""
    view: Any = current_app.view_functions[endpoint]
    role, replies = rule_of(endpoint), operation["responses"]
    needs = f"Needs at least the role `{role}`." if isinstance(role, Role) else "Needs no token."
    operation["summary"] = view.__name__.replace("_", " ").capitalize()
    operation["description"] = f"{inspect.getdoc(view) or ''} {needs}".strip()
    problem = replies.pop("422")["content"]["application/json"]
    replies["default"] = {"description": "A refusal or an error.", "content": {"application/problem+json": problem}}
    if view.media_types:
        replies["200"]["content"] = {kind: {} for kind in view.media_types}
    if body := operation.get("requestBody"):
        schema = schemas[body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]]
        body["required"] = "required" in schema
        for field in schema["properties"].values() if method == "patch" else ():
            field.pop("default", None)  # what a PATCH leaves out stays as it is
