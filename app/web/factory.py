import structlog
from flask import Flask, Response, request
from jinja2 import StrictUndefined
from werkzeug.routing import IntegerConverter

from app import features
from app.platform import vault
from app.platform.db import session
from app.platform.settings import ASSETS, settings
from app.web import access, errors, languages, openapi, proxy, resending, templating

MAX_REQUEST_BYTES = 8 * 1024 * 1024

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'; object-src 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # over HTTPS the CSRF check needs the Referer
}


class _IdConverter(IntegerConverter):
    regex = r"[0-9]{1,9}"  # a longer number would overflow the database's integers


def create_app() -> Flask:
    app = Flask("yeke", root_path=str(ASSETS))
    app.config.update(
        SECRET_KEY=vault.cookie_key(),
        SESSION_COOKIE_NAME="yeke",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=settings().public_url.startswith("https:"),
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
        MAX_FORM_MEMORY_SIZE=MAX_REQUEST_BYTES,
        WTF_CSRF_TIME_LIMIT=None,  # a card may stay open for hours
        WTF_CSRF_CHECK_DEFAULT=False,  # `access` checks it, for pages only
    )
    app.url_map.converters["int"] = _IdConverter
    app.jinja_env.undefined = StrictUndefined
    languages.set_up(app)
    proxy.set_up(app)
    app.before_request(_name_in_the_log)
    access.set_up(app)
    resending.set_up(app)
    errors.set_up(app)
    templating.set_up(app)
    # Modules of one feature may share a blueprint.
    for blueprint in dict.fromkeys(module.bp for module in features.modules("views", "api")):
        app.register_blueprint(blueprint)
    openapi.set_up(app)
    app.after_request(_add_headers)
    app.teardown_appcontext(lambda _error: session.remove())
    return app


def _name_in_the_log() -> None:
    structlog.contextvars.clear_contextvars()
    if operation := (request.view_args or {}).get("operation_id"):
        structlog.contextvars.bind_contextvars(operation=operation)


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response
