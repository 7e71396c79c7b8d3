"""Who may use a route. Pages know their user by a cookie and the API by a token; a route without a rule is closed."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar, cast

from flask import Flask, Request, abort, current_app, g, request
from flask_babel import gettext as _
from flask_login import LoginManager, current_user
from flask_wtf import CSRFProtect

from app.accounts import logins, tokens
from app.accounts.models import Role, Token, User
from app.platform.errors import Forbidden

View = TypeVar("View", bound=Callable[..., Any])
Rule = Role | Literal["anyone"]

_csrf = CSRFProtect()


def allow(least: Rule) -> Callable[[View], View]:
    """Opens a route to this role and those above it."""

    def mark(view: View) -> View:
        view.access_rule = least  # type: ignore[attr-defined]
        return view

    return mark


def rule_of(endpoint: str) -> Rule | None:
    return "anyone" if endpoint == "static" else getattr(current_app.view_functions.get(endpoint), "access_rule", None)


def can(endpoint: str) -> bool:
    """Return whether the user's role opens that route, so that pages offer only what will work."""
    rule = rule_of(endpoint)
    return rule == "anyone" or (isinstance(rule, Role) and current_user.is_authenticated and user().has(rule))


def user() -> User:
    return cast("User", current_user._get_current_object())


def token() -> Token:
    """Return the token that this API request came with."""
    return cast("Token", g.token)


def is_api() -> bool:
    return request.path.startswith("/api/")


def is_htmx() -> bool:
    return "HX-Request" in request.headers


def set_up(app: Flask) -> None:
    manager = LoginManager(app)
    manager.session_protection = None
    manager.user_loader(_user_of_cookie)
    manager.request_loader(_user_of_token)
    _csrf.init_app(app)
    app.before_request(_check)


def _user_of_cookie(secret: str) -> User | None:
    is_poll = is_htmx() and request.method == "GET"
    return None if is_api() else logins.user_of(secret, active=not is_poll)


def _user_of_token(incoming: Request) -> User | None:
    given = incoming.authorization
    g.token = tokens.find_valid(given.token) if is_api() and given and given.type == "bearer" and given.token else None
    return token().user if g.token else None


def _check() -> None:
    if request.endpoint is None:
        return  # Flask answers 404 or 405
    if not can(request.endpoint):
        if not current_user.is_authenticated:
            abort(401)
        raise Forbidden(_("Your role does not allow this. Ask an admin."))
    if not is_api():
        _csrf.protect()
