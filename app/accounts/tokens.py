"""API tokens. One has no rights of its own: it acts as its user, in that user's current role."""

import secrets
from datetime import timedelta

from flask_babel import gettext as _
from sqlalchemy import bindparam, select

from app.accounts.forms import NewToken
from app.accounts.hashing import hash_secret
from app.accounts.models import Role, Token, User
from app.audit import service as audit
from app.db import now, session
from app.errors import NotFound

_BY_HASH = select(Token).filter_by(secret_hash=bindparam("hash"))  # built once, since every request asks


def of_user(user: User) -> list[Token]:
    return list(session.scalars(select(Token).filter_by(user_id=user.id).order_by(Token.id.desc())))


def create(user: User, new: NewToken) -> tuple[Token, str]:
    """Returns the secret too, which can never be shown again."""
    secret = f"yeke_{secrets.token_urlsafe()}"
    token = Token(user=user, name=new.name, secret_hash=hash_secret(secret), expires_at=now() + timedelta(new.days))
    session.add(token)
    audit.record(user, "token.created", user.username, name=token.name, days=new.days)
    session.commit()
    return token, secret


def revoke(actor: User, token_id: int) -> Token:
    token = session.get(Token, token_id)
    if token is None or not (token.user_id == actor.id or actor.has(Role.ADMIN)):
        raise NotFound(_("There is no such token."))
    _delete(actor, token)
    session.commit()
    return token


def revoke_all(user: User) -> None:
    """Joins the caller's transaction."""
    for token in of_user(user):
        _delete(None, token)


def _delete(actor: User | None, token: Token) -> None:
    session.delete(token)
    audit.record(actor, "token.revoked", token.user.username, name=token.name)


def user_of(secret: str) -> User | None:
    token = session.scalar(_BY_HASH, {"hash": hash_secret(secret)})
    return None if token is None or token.expired or token.user.disabled else token.user
