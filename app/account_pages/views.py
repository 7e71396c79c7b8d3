"""The pages for logging in and for one's own account."""

import re
from datetime import timedelta
from urllib.parse import urljoin

from flask import Blueprint, Response, abort, current_app, flash, request, session, url_for
from flask_babel import gettext as _
from flask_login import current_user
from flask_wtf.csrf import CSRFError

from app.accounts import logins, provider, service, throttle, tokens
from app.accounts.forms import Credentials, NewToken, PasswordChange, Preferences
from app.accounts.models import Role, User
from app.accounts.sign_on import admit
from app.platform.errors import Conflict, Problem
from app.platform.settings import settings
from app.web import errors
from app.web.access import allow, user
from app.web.forms import Form, go_to

bp = Blueprint("accounts", __name__)

_COOKIE_KEY = "_user_id"  # where Flask-Login looks for what it passes to its user loader
_BROWSER_COOKIE = "yeke_browser"


@bp.route("/login", methods=["GET", "POST"])
@allow("anyone")
def login() -> Response:
    form = Form()
    if form.may_save:
        with form:
            browser = request.cookies.get(_BROWSER_COOKIE, "")
            known = logins.check(form.parse(Credentials), str(request.remote_addr), browser)
            _log_in(known)
            return _remembering_browser(known, go_to(_local(request.args.get("next", ""))))
    return _login_page(form, request.args.get("next", ""))


@bp.errorhandler(CSRFError)
def _older_login_page(error: CSRFError) -> Response:
    """Answer a login from a tab that was opened before another one logged in or out, which renews the CSRF token."""
    if request.endpoint != "accounts.login":
        return errors.http_error(error)
    form, wanted = Form(), request.args.get("next", "")
    if current_user.is_authenticated and user().username == form.values.get("username", "").strip().lower():
        return go_to(_local(wanted))
    form.problem, form.status = _("This page was out of date. Enter your password again."), Conflict.status
    return _login_page(form, wanted)


@bp.get("/login/oidc")
@allow("anyone")
def sign_on() -> Response:
    _require_provider()
    session["next"] = _local(request.args.get("next", ""))
    try:
        return go_to(provider.begin(urljoin(settings().public_url, url_for(".signed_on"))))
    except Problem as problem:
        return _sign_on_failed(problem)


@bp.get("/login/oidc/callback")
@allow("anyone")
def signed_on() -> Response:
    _require_provider()
    wanted = _local(session.get("next", ""))
    try:
        _log_in(admit(provider.finish(), str(request.remote_addr)))
    except Problem as problem:
        return _sign_on_failed(problem)
    return go_to(wanted)


def _require_provider() -> None:
    if not settings().oidc_issuer:
        abort(404)


def _sign_on_failed(problem: Problem) -> Response:
    form = Form()
    form.status = problem.status
    return _login_page(form, session.get("next", ""), problem.detail)


def _login_page(form: Form, wanted: str, refusal: str = "") -> Response:
    """Render the login page. It asks the provider nothing, so that its outage cannot hold up a local login."""
    name = settings().oidc_name if settings().oidc_issuer else ""
    return form.render(
        "accounts/login.html", next=wanted, provider=name, refusal=refusal, admin_exists=service.admin_exists()
    )


def _log_in(known: User) -> None:
    for key in [key for key in session if not key.startswith("_state_")]:  # other tabs may be signing on
        del session[key]
    session[_COOKIE_KEY] = logins.start(known, str(request.remote_addr))


def _remembering_browser(known: User, response: Response) -> Response:
    """Mark the browser, so that other people's wrong passwords do not hold up its next login."""
    response.set_cookie(
        _BROWSER_COOKIE,
        throttle.browser_cookie(known),
        max_age=timedelta(days=365),
        path=url_for(".login"),
        secure=current_app.config["SESSION_COOKIE_SECURE"],
        httponly=True,
        samesite="Strict",
    )
    return response


def _local(address: str) -> str:
    """Return the address if it is on this site, else the home page's.

    Browsers read `//host` and `/\\host` as other sites, and skip tabs and newlines.
    """
    return address if re.fullmatch(r"/(?![/\\])[!-~]*", address) else f"{request.script_root}/"


@bp.post("/logout")
@allow(Role.SUPPORT)
def logout() -> Response:
    logins.end(user(), session[_COOKIE_KEY])
    session.clear()
    return go_to(url_for(".login"))


@bp.route("/account", methods=["GET", "POST"])
@allow(Role.SUPPORT)
def show() -> Response:
    form, secret = Form({"days": 90}), ""
    if form.may_save:
        with form:
            secret = tokens.create(user(), form.parse(NewToken))[1]
            form.values = {"days": 90}
    return form.render(
        "accounts/show.html", tokens=tokens.of_user(user()), secret=secret, days=settings().oidc_token_days
    )


@bp.post("/account/language")
@allow(Role.SUPPORT)
def language() -> Response:
    service.set_preferences(user(), Preferences.parse({"language": request.form.get("language") or None}))
    return go_to(url_for(".show"))


@bp.post("/tokens/<int:token_id>/revoke")
@allow(Role.SUPPORT)
def revoke_token(token_id: int) -> Response:
    token = tokens.revoke(user(), token_id)
    flash(_("The token “%(name)s” no longer works.", name=token.name))
    return go_to(url_for(".show") if token.user_id == user().id else url_for("users.edit", user_id=token.user_id))


@bp.route("/account/password", methods=["GET", "POST"])
@allow(Role.SUPPORT)
def password() -> Response:
    form = Form()
    if form.may_save:
        with form:
            service.change_password(user(), form.parse(PasswordChange))
            _log_in(user())
            flash(_("Your password is changed, and your other logins have ended."))
            return _remembering_browser(user(), go_to(url_for(".show")))
    return form.render("accounts/password.html")
