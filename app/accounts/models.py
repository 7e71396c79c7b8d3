from datetime import datetime
from enum import StrEnum

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.platform.columns import one_of
from app.platform.db import NO_ID_REUSE, Base, now


class Role(StrEnum):
    """A user's role. Each may do all that the ones before it may."""

    SUPPORT = "support"
    OPERATOR = "operator"
    ADMIN = "admin"


class Language(StrEnum):
    ENGLISH = "en"
    TURKISH = "tr"


class User(Base):
    """A person's account. It is disabled rather than deleted, since cards and commits name their people."""

    __tablename__ = "users"

    id: Mapped[int] = mapped_column(primary_key=True)
    username: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    email: Mapped[str]
    role: Mapped[Role] = mapped_column(one_of(Role))
    password_hash: Mapped[str | None]
    subject: Mapped[str | None] = mapped_column(unique=True)  # who they are to the identity provider; None: local
    signed_on_at: Mapped[datetime | None]  # when the identity provider last admitted them
    disabled: Mapped[bool] = mapped_column(default=False)
    language: Mapped[Language | None] = mapped_column(one_of(Language))  # None: the browser's

    is_authenticated = True  # for Flask-Login

    @property
    def is_local(self) -> bool:
        return self.subject is None

    def has(self, role: Role) -> bool:
        return list(Role).index(self.role) >= list(Role).index(role)


class LoginSession(Base):
    """One browser's session. It is kept here, not in the cookie, so that it can be ended at once."""

    __tablename__ = "logins"

    secret_hash: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    user: Mapped[User] = relationship(lazy="joined")
    started_at: Mapped[datetime] = mapped_column(default=now)
    active_at: Mapped[datetime] = mapped_column(default=now)


class Membership(Base):
    """A group that the identity provider named at the user's last sign-on."""

    __tablename__ = "memberships"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), primary_key=True)
    group_name: Mapped[str] = mapped_column(primary_key=True)


class LoginAttempt(Base):
    """A wrong password, or one that is being checked."""

    __tablename__ = "login_attempts"
    __table_args__ = NO_ID_REUSE

    id: Mapped[int] = mapped_column(primary_key=True)
    username_hash: Mapped[str] = mapped_column(index=True)  # keyed, since people type passwords there by mistake
    source: Mapped[str]  # an address, or a browser that has logged in before
    at: Mapped[datetime] = mapped_column(default=now)


class Token(Base):
    __tablename__ = "tokens"
    __table_args__ = NO_ID_REUSE

    id: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    user: Mapped[User] = relationship(lazy="joined")
    name: Mapped[str]
    secret_hash: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime]
    parent_id: Mapped[int | None] = mapped_column(ForeignKey("tokens.id"), index=True)  # the token that made it

    @property
    def expired(self) -> bool:
        return self.expires_at <= now()
