"""Logging in and out, and how long a login lasts."""

import secrets
from datetime import datetime, timedelta

from flask_babel import gettext as _
from sqlalchemy import bindparam, delete, select

from app.accounts import throttle
from app.accounts.forms import Credentials
from app.accounts.hashing import hash_secret, password_fits
from app.accounts.models import LoginSession, User
from app.platform import audit
from app.platform.db import now, session
from app.platform.errors import Invalid
from app.platform.settings import settings

UNKNOWN_USER = "(unknown user)"  # in the audit trail, in place of a typed name, which may well be a password

# Built once, since every request asks.
_IS_OVER = (LoginSession.active_at < bindparam("active_since")) | (LoginSession.started_at < bindparam("started_since"))
_BY_HASH = select(LoginSession).where(LoginSession.secret_hash == bindparam("hash"), ~_IS_OVER)


def check(credentials: Credentials, address: str, browser_cookie: str = "") -> User:
    """Return the user whom the credentials fit."""
    username = credentials.username.lower()
    user = session.scalar(select(User).filter_by(username=username))
    attempt = throttle.start_attempt(username, throttle.source_of(user, address, browser_cookie))
    if not password_fits(user.password_hash if user else None, credentials.password) or user is None or user.disabled:
        audit.record(None, "login.failed", user.username if user else UNKNOWN_USER, address=address)
        session.commit()
        raise Invalid(_("The username or password is wrong."))
    throttle.forgive(attempt)
    return user


def start(user: User, address: str) -> str:
    """Start a login session, and return the secret for the browser's cookie."""
    secret = secrets.token_urlsafe()
    session.add(LoginSession(secret_hash=hash_secret(secret), user_id=user.id))
    audit.record(user, "login.succeeded", user.username, address=address)
    session.commit()
    return secret


def user_of(secret: str, *, active: bool) -> User | None:
    """Return the user of a login session, or None if it has ended.

    `active` is false for a page's own polling, which must not keep an abandoned login alive.
    """
    login = session.scalar(_BY_HASH, {"hash": hash_secret(secret), **_limits()})
    if login is None or login.user.disabled:
        return None
    if active and now() - login.active_at > timedelta(seconds=30):
        login.active_at = now()
        session.commit()
    return login.user


def end(user: User, secret: str) -> None:
    session.execute(delete(LoginSession).filter_by(secret_hash=hash_secret(secret)))
    audit.record(user, "login.ended", user.username)
    session.commit()


def end_all(user: User) -> None:
    session.execute(delete(LoginSession).filter_by(user_id=user.id))


def forget_old() -> None:
    session.execute(delete(LoginSession).where(_IS_OVER), _limits())
    throttle.forget_old()
    session.commit()


def _limits() -> dict[str, datetime]:
    return {
        "active_since": now() - timedelta(minutes=settings().session_idle_minutes),
        "started_since": now() - timedelta(hours=settings().session_max_hours),
    }
