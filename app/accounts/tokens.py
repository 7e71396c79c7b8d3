"""API tokens. One has no rights of its own: it acts as its user, in that user's current role."""

import secrets
from datetime import timedelta

from flask_babel import gettext as _
from sqlalchemy import bindparam, delete, select

from app.accounts.forms import NewToken
from app.accounts.hashing import hash_secret
from app.accounts.models import Role, Token, User
from app.platform import audit
from app.platform.db import now, session
from app.platform.errors import Conflict, NotFound
from app.platform.settings import settings

_BY_HASH = select(Token).filter_by(secret_hash=bindparam("hash"))  # built once, since every request asks


def of_user(user: User) -> list[Token]:
    return list(session.scalars(select(Token).filter_by(user_id=user.id).order_by(Token.id.desc())))


def create(user: User, new: NewToken, parent: Token | None = None) -> tuple[Token, str]:
    """Return a new token and its secret, which can never be shown again. It ends no later than its `parent`."""
    secret = f"yeke_{secrets.token_urlsafe()}"
    return accept(user, new, hash_secret(secret), parent), secret


def accept(user: User, new: NewToken, secret_hash: str, parent: Token | None = None) -> Token:
    """Store a token by its hash, which is all that Yeke learns of one that a terminal made."""
    if session.scalar(_BY_HASH, {"hash": secret_hash}):
        raise Conflict(_("This login is confirmed already. If you did not confirm it, run the command again."))
    token = Token(user=user, name=new.name, secret_hash=secret_hash, expires_at=now() + timedelta(new.days))
    if parent:
        token.parent_id, token.expires_at = parent.id, min(token.expires_at, parent.expires_at)
    session.add(token)
    until, made_with = token.expires_at.isoformat(timespec="seconds"), parent.name if parent else None
    audit.record(user, "token.created", user.username, name=token.name, days=new.days, until=until, made_with=made_with)
    session.commit()
    return token


def revoke(actor: User, token_id: int) -> Token:
    """Delete a token, and every token that was made with it."""
    token = session.get(Token, token_id)
    if token is None or not (token.user_id == actor.id or actor.has(Role.ADMIN)):
        raise NotFound(_("There is no such token."))
    family = {token.id: token}
    for other in reversed(of_user(token.user)):  # oldest first, so a parent comes before its children
        if other.parent_id in family:
            family[other.id] = other
    _delete(actor, list(family.values()))
    session.commit()
    return token


def revoke_all(user: User) -> None:
    """Delete all of a user's tokens, in the caller's transaction."""
    _delete(None, of_user(user))


def _delete(actor: User | None, tokens: list[Token]) -> None:
    for token in tokens:
        audit.record(actor, "token.revoked", token.user.username, name=token.name)
    session.execute(delete(Token).where(Token.id.in_([token.id for token in tokens])))


def find_valid(secret: str) -> Token | None:
    token = session.scalar(_BY_HASH, {"hash": hash_secret(secret)})
    return None if token is None or token.expired or token.user.disabled or _must_sign_on(token.user) else token


def _must_sign_on(user: User) -> bool:
    """Return whether the user has to sign on again before their tokens work.

    Only a sign-on tells Yeke that the identity provider still admits the user.
    """
    since = now() - timedelta(settings().oidc_token_days)
    return not user.is_local and (user.signed_on_at is None or user.signed_on_at < since)
