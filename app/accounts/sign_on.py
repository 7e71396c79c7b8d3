"""Turns the identity provider's claims into a user. It decides the role and the groups, anew at every sign-on."""

from collections.abc import Mapping
from typing import Any, NoReturn
from urllib.parse import urlsplit

from flask_babel import gettext as _
from pydantic import TypeAdapter, ValidationError
from sqlalchemy import select

from app.accounts import logins, provider, service, tokens
from app.accounts.forms import Email, Username
from app.accounts.models import Membership, Role, User
from app.messages import N_
from app.platform import audit
from app.platform.db import now, session
from app.platform.errors import Conflict
from app.platform.inputs import Name
from app.platform.settings import group_names, settings

Claims = Mapping[str, Any]
_TOO_MANY_GROUPS = N_(
    "You are in too many groups for the identity provider to list, and Yeke could not find one that has access. "
    "Ask an admin."
)


def admit(claims: Claims, address: str) -> User:
    """Return the user whom the claims describe, created or updated as needed.

    A user is known by issuer and subject, never by name or email, which the user may be able to choose.
    """
    subject = f"{claims['iss']} {claims['sub']}"
    user = session.scalar(select(User).filter_by(subject=subject))
    role = _role(claims)
    if role is None and provider.has_too_many_groups(claims):  # the user may well have access, so nothing is revoked
        _refuse(claims, address, _(_TOO_MANY_GROUPS))
    if role is None:
        if user:
            logins.end_all(user)
            tokens.revoke_all(user)
        _refuse(claims, address, _("None of your groups has access to Yeke. Ask an admin to add you to one."))
    if user and user.disabled:
        _refuse(claims, address, _("Your account is disabled. Ask an admin to enable it."))
    if user is None:
        user = _create(claims, subject, role, address)
    service.set_details(None, user, _details(claims, user.username) | {"role": role})
    _set_groups(user, set(_groups(claims)))
    user.signed_on_at = now()
    session.commit()
    return user


def _set_groups(user: User, groups: set[str]) -> None:
    """Store the user's groups. A change is audited, since groups can have grants."""
    stored = {each.group_name: each for each in session.scalars(select(Membership).filter_by(user_id=user.id))}
    joined, left = sorted(groups - stored.keys()), sorted(stored.keys() - groups)
    session.add_all(Membership(user_id=user.id, group_name=name) for name in joined)
    for name in left:
        session.delete(stored[name])
    if joined or left:
        audit.record(None, "user.groups_changed", user.username, joined=joined, left=left)


def _create(claims: Claims, subject: str, role: Role, address: str) -> User:
    wanted = _valid(Username, _claim(claims, settings().oidc_username_claim))
    usable = (_valid(Username, name) for name in (wanted, wanted and f"{wanted}@{_provider_host()}"))
    username = next((name for name in usable if name and not service.find(name)), None)
    if username is None:
        unusable = _("The identity provider gave no username that Yeke can use. Ask an admin to choose another claim.")
        _refuse(claims, address, unusable)
    user = User(username=username, subject=subject, role=role, **_details(claims, username))
    session.add(user)
    audit.record(None, "user.created", username, role=role, provider=claims["iss"])
    session.flush()
    return user


def _details(claims: Claims, username: str) -> dict[str, Any]:
    """Return the user's name and email, with fallbacks.

    A commit's author needs both, and not every provider gives them.
    """
    stand_in = f"{username.partition('@')[0]}@{_provider_host()}"
    name, email = _valid(Name, claims.get("name")), _valid(Email, claims.get("email"))
    return {"name": name or username, "email": email or stand_in}


def _role(claims: Claims) -> Role | None:
    given = settings()
    mapped = {
        Role.ADMIN: given.oidc_admin_groups,
        Role.OPERATOR: given.oidc_operator_groups,
        Role.SUPPORT: given.oidc_support_groups,
    }
    groups = set(_groups(claims))
    return next((role for role, names in mapped.items() if groups & group_names(names)), None)


def _groups(claims: Claims) -> list[str]:
    groups = _claim(claims, settings().oidc_groups_claim)
    return [group for group in (groups if isinstance(groups, list) else [groups]) if group and isinstance(group, str)]


def _claim(claims: Claims, name: str) -> Any:
    """Return the value of a claim.

    A dot steps into a claim, as in `realm_access.roles`, unless it is part of a claim's name.
    """
    outer, _dot, inner = name.partition(".")
    if name not in claims and isinstance(claims.get(outer), Mapping):
        return _claim(claims[outer], inner)
    return claims.get(name)


def _valid(kind: Any, value: object) -> str | None:
    try:
        return str(TypeAdapter(kind).validate_python(value))
    except ValidationError:
        return None


def _provider_host() -> str:
    return urlsplit(settings().oidc_issuer).hostname or ""


def _refuse(claims: Claims, address: str, sentence: str) -> NoReturn:
    """Audit a refused sign-on, and raise the refusal.

    The trail shows the groups that came, so that an admin can mend the mapping.
    """
    who = _valid(Name, _claim(claims, settings().oidc_username_claim)) or str(claims["sub"])
    audit.record(None, "login.refused", who, address=address, groups=_groups(claims))
    session.commit()
    raise Conflict(sentence)
