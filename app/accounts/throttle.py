"""Limits password guessing in a way that holds up the guesser and not the user.

Wrong passwords are counted for each username and source. The source is the address, except for a browser in which
the user has logged in before: that proves it with a cookie, and is counted apart from others behind the same address.
"""

import hmac
import secrets
from datetime import timedelta
from ipaddress import IPv6Address, IPv6Network, ip_address

from flask_babel import gettext as _
from sqlalchemy import delete, select

from app.accounts.models import LoginAttempt, User
from app.platform import vault
from app.platform.db import now, session
from app.platform.errors import TooMany

WINDOW = timedelta(minutes=5)
MAX_FAILURES = 10  # from one source
MAX_FAILURES_IN_ALL = 100  # past this, each address has one try

_BROWSER = "browser "


def browser_cookie(user: User) -> str:
    """Return a cookie that marks a browser as this user's, until their password changes."""
    browser = secrets.token_urlsafe(12)
    return f"{browser}.{_signature(browser, user)}"


def source_of(user: User | None, address: str, cookie: str) -> str:
    browser, _dot, signature = cookie.partition(".")
    if user and hmac.compare_digest(signature.encode(), _signature(browser, user).encode()):
        return _BROWSER + browser
    try:
        parsed = ip_address(address.removeprefix("::ffff:"))
    except ValueError:
        return address[:100]
    # One machine can use any address of its IPv6 network.
    return str(IPv6Network((int(parsed), 64), strict=False) if isinstance(parsed, IPv6Address) else parsed)


def start_attempt(username: str, source: str) -> int:
    """Count an attempt as failed until it is forgiven, so that parallel guesses count too. Raises TooMany."""
    attempt = LoginAttempt(username_hash=_keyed_hash(username), source=source)
    session.add(attempt)
    session.commit()
    recent = select(LoginAttempt.source).filter_by(username_hash=attempt.username_hash)
    sources = session.scalars(recent.where(LoginAttempt.at >= now() - WINDOW)).all()
    is_one_of_many = len(sources) > MAX_FAILURES_IN_ALL and not source.startswith(_BROWSER)
    if sources.count(source) > (1 if is_one_of_many else MAX_FAILURES):
        forgive(attempt.id)
        raise TooMany(_("Too many wrong passwords. Try again in five minutes."))
    return attempt.id


def forgive(attempt_id: int) -> None:
    session.execute(delete(LoginAttempt).filter_by(id=attempt_id))
    session.commit()


def lift(username: str) -> None:
    """Forget a username's wrong passwords, in the caller's transaction."""
    session.execute(delete(LoginAttempt).filter_by(username_hash=_keyed_hash(username)))


def forget_old() -> None:
    """Delete old login attempts, in the caller's transaction."""
    session.execute(delete(LoginAttempt).where(LoginAttempt.at < now() - WINDOW))


def _signature(browser: str, user: User) -> str:
    return _keyed_hash(f"{browser}\n{user.id}\n{user.password_hash}")


def _keyed_hash(text: str) -> str:
    return hmac.new(vault.cookie_key().encode(), f"login\n{text}".encode(), "sha256").hexdigest()
