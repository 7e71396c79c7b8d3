from flask import Flask, Response, request
from flask_babel import Babel
from jinja2 import StrictUndefined
from werkzeug.routing import IntegerConverter

from app import features, keys
from app.db import session
from app.settings import ASSETS, settings
from app.web import access, errors, templating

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
        SECRET_KEY=keys.secret_key(),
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
    Babel(app)
    access.set_up(app)
    errors.set_up(app)
    templating.set_up(app)
    # Modules of one feature may share a blueprint.
    for blueprint in dict.fromkeys(module.bp for module in features.modules("views", "api")):
        app.register_blueprint(blueprint)
    app.after_request(_add_headers)
    app.teardown_appcontext(lambda _error: session.remove())
    return app


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response
