"""The OpenAPI document, made from the annotations that `json_route` reads."""

import inspect
import re
from dataclasses import dataclass
from http import HTTPStatus
from importlib.metadata import version
from types import NoneType
from typing import Any, get_type_hints

from flask import Flask, Response, current_app, jsonify, request
from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema
from werkzeug.routing import Rule

from app.accounts.models import Role
from app.web.access import allow, rule_of
from app.web.api import PREFIX, api_blueprint, file_route

Json = dict[str, Any]
Model = tuple[type[BaseModel], JsonSchemaMode]
_MODES: dict[str, JsonSchemaMode] = {"body": "validation", "return": "serialization"}
_PARAMETER = re.compile(r"<(?:(\w+):)?(\w+)>")


class Problem(BaseModel):
    """`errors` names the fields at fault."""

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
    """This document."""
    rules = current_app.url_map.iter_rules()
    views = ((rule, current_app.view_functions[rule.endpoint]) for rule in rules)
    routes = [_Route(rule, view, get_type_hints(view)) for rule, view in views if hasattr(view, "reply_status")]
    return jsonify(_document(routes))


@dataclass
class _Route:
    rule: Rule
    view: Any
    hints: Json

    def models(self) -> dict[str, Model]:
        stated = {name: (self.hints.get(name, NoneType), mode) for name, mode in _MODES.items()}
        return {name: pair for name, pair in stated.items() if issubclass(pair[0], BaseModel)}


def _document(routes: list[_Route]) -> Json:
    models: list[Model] = [(Problem, "serialization"), *(each for route in routes for each in route.models().values())]
    references, schemas = models_json_schema(models, ref_template="#/components/schemas/{model}")
    problem = {"application/problem+json": {"schema": references[models[0]]}}
    paths: dict[str, Json] = {}
    for route in routes:
        operation = _operation(route, {name: references[model] for name, model in route.models().items()})
        methods = {method.lower() for method in route.rule.methods or ()} - {"head", "options"}
        path = _PARAMETER.sub(r"{\2}", route.rule.rule.removeprefix(PREFIX))
        paths.setdefault(path, {}).update(dict.fromkeys(methods, operation))
        if "patch" in methods:
            _drop_defaults(schemas["$defs"][route.hints["body"].__name__])
    return {
        "openapi": "3.1.0",
        "info": {"title": "Yeke", "version": version("yeke")},
        "servers": [{"url": request.script_root + PREFIX}],
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "responses": {"Problem": {"description": "What went wrong, and how to mend it.", "content": problem}},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _drop_defaults(schema: Json) -> None:
    """What a PATCH leaves out stays as it is."""
    for field in schema["properties"].values():
        field.pop("default", None)


def _operation(route: _Route, schemas: Json) -> Json:
    feature, role = route.rule.endpoint.partition("_api.")[0], rule_of(route.rule.endpoint)
    needs = f"Needs at least the role `{role}`." if isinstance(role, Role) else "Needs no token."
    operation = {
        "operationId": f"{feature}_{route.view.__name__}",
        "tags": [feature],
        "summary": route.view.__name__.replace("_", " ").capitalize(),
        "description": f"{inspect.getdoc(route.view) or ''} {needs}".strip(),
        "security": [{"token": []}] if isinstance(role, Role) else [],
        "parameters": [*_in_path(route.rule), *_in_query(route.hints.get("query"))],
        "responses": _responses(route.view, schemas.get("return")),
    }
    if "body" in schemas:
        required = any(field.is_required() for field in route.hints["body"].model_fields.values())
        operation["requestBody"] = {"required": required, "content": {"application/json": {"schema": schemas["body"]}}}
    return operation


def _responses(view: Any, schema: Json | None) -> Json:
    content = {"application/json": {"schema": schema}} if schema else {kind: {} for kind in view.media_types}
    reply = {"description": HTTPStatus(view.reply_status).phrase, **({"content": content} if content else {})}
    return {str(view.reply_status): reply, "default": {"$ref": "#/components/responses/Problem"}}


def _in_path(rule: Rule) -> list[Json]:
    return [
        {"name": name, "in": "path", "required": True, "schema": {"type": "integer" if kind == "int" else "string"}}
        for kind, name in _PARAMETER.findall(rule.rule)
    ]


def _in_query(model: type[BaseModel] | None) -> list[Json]:
    schema = model.model_json_schema() if model else {}
    return [
        {"name": name, "in": "query", "required": name in schema.get("required", ()), "schema": field}
        for name, field in schema.get("properties", {}).items()
    ]
