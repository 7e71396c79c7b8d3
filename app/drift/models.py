from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.accounts.models import User
from app.kube import ABSENT, FieldPath, Identity, Obj, value_at, without_bookkeeping
from app.kube.paths import path_from_json
from app.messages import Message
from app.platform.columns import Encrypted
from app.platform.db import NO_ID_REUSE, Base, now


class DriftRead(Base):
    """A cluster's next read, the one under way, and what the last good one covered."""

    __tablename__ = "drift_reads"

    cluster_id: Mapped[int] = mapped_column(ForeignKey("clusters.id"), primary_key=True)
    asked_at: Mapped[datetime | None]  # by a person, for whom no read has started since
    started_at: Mapped[datetime | None]  # of the read under way
    step: Mapped[Message | None]  # how far that has come
    ended_at: Mapped[datetime] = mapped_column(default=now)  # the schedule counts from here
    problem: Mapped[Message | None]  # why the last read failed

    read_at: Mapped[datetime | None]  # when the last good read started
    basis: Mapped[dict[str, Any] | None]  # the versions of credential, binding and repo that it rests on
    commit: Mapped[str | None]
    compared: Mapped[int] = mapped_column(default=0)
    gaps: Mapped[list[Any]] = mapped_column(default=list)  # what it could not read

    def read_under(self, basis: dict[str, Any]) -> datetime | None:
        """Return when the last good read started, unless that was under another binding, repo or credential."""
        stored = self.basis or {}
        is_same = all(stored.get(part) == version for part, version in basis.items() if part != "licence")
        return self.read_at if is_same else None


class AboutAnObject:
    id: Mapped[int] = mapped_column(primary_key=True)
    cluster_id: Mapped[int] = mapped_column(ForeignKey("clusters.id"), index=True)
    group: Mapped[str]
    kind: Mapped[str]
    namespace: Mapped[str]  # empty for a cluster-scoped object
    name: Mapped[str]

    @property
    def identity(self) -> Identity:
        return Identity(self.group, self.kind, self.namespace, self.name)


class Difference(AboutAnObject, Base):
    """How a read found an object that differs, or that has a change which is not in the repo."""

    __tablename__ = "drift_differences"
    __table_args__ = NO_ID_REUSE

    steps: Mapped[list[Any]]  # the paths that differ; the empty one where only one side has the object
    undone: Mapped[list[Any]]  # the ids of changes that the cluster no longer has
    repo: Mapped[str | None]  # the names of those that declare it, where the binding has several
    # Both with Secret values masked.
    declared: Mapped[Obj | None] = mapped_column(Encrypted, deferred_group="objects")
    live: Mapped[Obj | None] = mapped_column(Encrypted, deferred_group="objects")

    @property
    def paths(self) -> list[FieldPath]:
        return [path_from_json(steps) for steps in self.steps]


class Acknowledgement(AboutAnObject, Base):
    """Hides one difference for as long as the live value stays what it was."""

    __tablename__ = "drift_acknowledgements"
    __table_args__ = NO_ID_REUSE

    steps: Mapped[list[Any]]
    value: Mapped[Any] = mapped_column(Encrypted, nullable=True, deferred_group="objects")  # see `acknowledged_value`
    reason: Mapped[str]
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    user: Mapped[User] = relationship(lazy="joined")
    at: Mapped[datetime] = mapped_column(default=now)

    @property
    def path(self) -> FieldPath:
        return path_from_json(self.steps)


def acknowledged_value(live: Obj | None, path: FieldPath) -> Any:
    """Return a field's value, None where it is not set. For the whole object, return its content, or False.

    Earlier versions stored True in place of the content.
    """
    value = value_at(live, path) if path else live is not None and without_bookkeeping(live)
    return None if value is ABSENT else value
