"""Turns every error into a sentence: problem+json for the API, a line for htmx to show, or a page."""

from http import HTTPStatus
from pathlib import PurePosixPath
from urllib.parse import quote, urlsplit

import structlog
from flask import Flask, Response, current_app, g, jsonify, make_response, render_template, request, url_for
from flask_babel import gettext as _
from flask_login import AnonymousUserMixin
from flask_wtf.csrf import CSRFError
from sqlalchemy.exc import IntegrityError, OperationalError
from sqlalchemy.orm.exc import ObjectDeletedError, StaleDataError
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from app.messages import N_
from app.platform.db import session
from app.platform.errors import Invalid, Problem
from app.web.access import is_api, is_htmx
from app.web.forms import go_to

_SENTENCES = {
    401: N_(
        "Send a valid API token as “Authorization: Bearer TOKEN”. Tokens are made on your account page. "
        "If you use single sign-on, they work only for some days after you last signed on."
    ),
    404: N_("There is nothing at this address."),
    405: N_("This address does not take that method. The Allow header lists those that it takes."),
    413: N_("The request is too large. Send less at once."),
    500: N_("Yeke had an internal error. Its log has the details. Reload to see how far the request got."),
}

log = structlog.get_logger()


def set_up(app: Flask) -> None:
    app.register_error_handler(Problem, _problem)
    app.register_error_handler(HTTPException, http_error)
    app.register_error_handler(OperationalError, _database_away)
    for race in (IntegrityError, StaleDataError, ObjectDeletedError):
        app.register_error_handler(race, _lost_race)


def _lost_race(error: Exception) -> Response:
    """Answer a database conflict with a 409.

    Services check first, so the database refuses only what another request did in between.
    """
    session.rollback()  # before the user's language is read
    log.warning("a request lost a race", error=str(error))
    return _reply(409, _("Someone else changed the same thing just now. Reload, and try again if need be."), {})


def _database_away(error: OperationalError) -> Response:
    log.error("the database failed", error=str(error.orig))
    g._login_user = AnonymousUserMixin()  # or the user's language would be looked up in the database
    detail = _(
        "Yeke's database does not answer, or its disk is full. Once that is fixed, reload to see how far the request "
        "got: Yeke finishes or records what it had begun."
    )
    return _reply(503, detail, {})


def _problem(problem: Problem) -> Response:
    return _reply(problem.status, problem.detail, problem.fields if isinstance(problem, Invalid) else {})


def http_error(error: HTTPException) -> Response:
    session.rollback()
    status = error.code or 500
    if status == 401 and not is_api():
        return _to_login()
    if isinstance(error, MethodNotAllowed) and request.method == "GET" and not is_api():
        return go_to(_page_above())
    if isinstance(error, CSRFError):
        return _reply(status, _("This page is out of date. Reload it and try again."), {})
    response = _reply(status, _(_SENTENCES[status]) if status in _SENTENCES else str(error.description), {})
    if isinstance(error, MethodNotAllowed):
        response.allow.update(error.valid_methods or ())
    return response


def _page_above() -> str:
    """Return the nearest page above an address that only takes forms. A refused form leaves one in the address bar."""
    routes = current_app.url_map.bind("")
    path = next((str(above) for above in PurePosixPath(request.path).parents if routes.test(str(above), "GET")), "/")
    return request.script_root + quote(path)


def _to_login() -> Response:
    shown = request.headers.get("HX-Current-URL") or (request.url if request.method == "GET" else request.referrer)
    address = urlsplit(shown or "")._replace(scheme="", netloc="").geturl()
    response = go_to(url_for("accounts.login", next=address or None))
    if is_htmx():
        response.status_code = 401
    return response


def _reply(status: int, detail: str, fields: dict[str, str]) -> Response:
    session.rollback()
    if is_api():
        problem = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
        response = jsonify(problem | ({"errors": fields} if fields else {}))
        response.mimetype = "application/problem+json"
    elif is_htmx() or status == 503:  # a whole page would need the database
        response = Response(detail, mimetype="text/plain")  # yeke.js shows plain text above the page, unswapped
    else:
        response = make_response(render_template("error.html", status=status, detail=detail))
    response.status_code = status
    return response
