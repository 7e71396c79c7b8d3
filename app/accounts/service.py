from collections.abc import Mapping
from typing import Any

from flask_babel import gettext as _
from sqlalchemy import select

from app.accounts import logins, throttle
from app.accounts.forms import NewUser, PasswordChange, Preferences, UserChange
from app.accounts.hashing import hash_password, password_fits
from app.accounts.models import Role, User
from app.platform import audit
from app.platform.db import session
from app.platform.errors import Conflict, Invalid, NotFound


def all_users() -> list[User]:
    return list(session.scalars(select(User).order_by(User.username)))


def get(user_id: int) -> User:
    user = session.get(User, user_id)
    if user is None:
        raise NotFound(_("There is no such user."))
    return user


def find(username: str) -> User | None:
    return session.scalar(select(User).filter_by(username=username.lower()))


def create(actor: User | None, new: NewUser) -> User:
    """Create a user. `actor` is None for the command line."""
    if find(new.username):
        raise Invalid(username=_("This username is taken. Choose another."))
    user = User(**new.model_dump(exclude={"password"}), password_hash=hash_password(new.password))
    session.add(user)
    throttle.lift(user.username)
    audit.record(actor, "user.created", user.username, role=user.role)
    session.commit()
    return user


def update(actor: User | None, user: User, change: UserChange) -> None:
    given = change.model_dump(exclude={"password"}, exclude_none=True)
    changed = _changed(user, given).keys()
    if user is actor and changed & {"role", "disabled"}:  # so the last admin always stays
        raise Conflict(_("You cannot disable yourself or change your own role. Ask another admin."))
    if not user.is_local and (change.password or changed - {"disabled"}):
        raise Conflict(_("This user comes from the identity provider. Change name, email, role and password there."))
    set_details(actor, user, given)
    if change.password:
        _set_password(actor, user, change.password)
    if user.disabled:
        logins.end_all(user)
    session.commit()


def set_details(actor: User | None, user: User, given: Mapping[str, Any]) -> None:
    """Set the given details of a user, in the caller's transaction."""
    changed = _changed(user, given)
    if "role" in changed:
        audit.record(actor, "user.role_changed", user.username, old=user.role, new=changed["role"])
    if rest := {name: value for name, value in changed.items() if name != "role"}:
        audit.record(actor, "user.changed", user.username, **rest)
    for name, value in changed.items():
        setattr(user, name, value)


def _changed(user: User, given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if value != getattr(user, name)}


def set_preferences(user: User, preferences: Preferences) -> None:
    for name, value in preferences.model_dump(exclude_unset=True).items():
        setattr(user, name, value)
    session.commit()


def change_password(user: User, change: PasswordChange) -> None:
    if not password_fits(user.password_hash, change.current_password):
        raise Invalid(current_password=_("This is not your current password."))
    _set_password(user, user, change.password)
    session.commit()


def _set_password(actor: User | None, user: User, password: str) -> None:
    user.password_hash = hash_password(password)
    logins.end_all(user)
    throttle.lift(user.username)
    audit.record(actor, "user.password_changed", user.username)


def admin_exists() -> bool:
    return session.scalar(select(User.id).filter_by(role=Role.ADMIN, disabled=False).limit(1)) is not None
