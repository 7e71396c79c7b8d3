from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.kube import FieldChange, FieldPath, Identity, Obj, show_path, value_at
from app.kube.paths import path_from_json, path_to_json
from app.operations.fields import overlaps_any
from app.platform.columns import Encrypted
from app.platform.db import NO_ID_REUSE, Base

WHOLE: FieldPath = ()


class HandChange(Base):
    """One write by a person to one object. It loses each field that is settled, and is deleted with the last."""

    __tablename__ = "hand_changes"
    __table_args__ = (Index(None, "cluster_id", "name"), NO_ID_REUSE)

    id: Mapped[int] = mapped_column(primary_key=True)
    cluster_id: Mapped[int] = mapped_column(ForeignKey("clusters.id"))
    group: Mapped[str]
    kind: Mapped[str]
    namespace: Mapped[str]  # empty for a cluster-scoped object
    name: Mapped[str]
    verb: Mapped[str]
    steps: Mapped[list[Any]]  # the changed fields' paths; the empty one for a creation or a deletion
    # Both with Secret values masked.
    before: Mapped[Obj | None] = mapped_column(Encrypted, deferred_group="objects")
    after: Mapped[Obj | None] = mapped_column(Encrypted, deferred_group="objects")
    tool: Mapped[str | None]  # the field manager; the server records none for a removal or a deletion
    at: Mapped[datetime]
    undone_at: Mapped[datetime | None]
    # False for a deletion that may be a reconciler's pruning, until the repo or the reconciler shows that it was not.
    is_by_hand: Mapped[bool] = mapped_column(default=True)

    @property
    def identity(self) -> Identity:
        return Identity(self.group, self.kind, self.namespace, self.name)

    @property
    def paths(self) -> list[FieldPath]:
        return [path_from_json(steps) for steps in self.steps]

    @property
    def names(self) -> list[str]:
        """The paths as text, with "" for the whole object."""
        return [show_path(path) for path in self.paths]

    @property
    def fields(self) -> list[FieldChange]:
        """The changed fields of an update, with their old and new values."""
        return [FieldChange(p, value_at(self.before, p), value_at(self.after, p)) for p in self.paths if p]

    @property
    def can_be_kept(self) -> bool:
        """False for a change to a Secret, whose values are not stored."""
        return (self.group, self.kind) != ("", "Secret") or self.verb == "delete"

    def steps_without(self, names: list[str]) -> list[Any]:
        """Return its steps, less those that overlap one of these paths."""
        return [path_to_json(path) for path in self.paths if not overlaps_any(show_path(path), names)]


@dataclass(frozen=True)
class WatchGap:
    """A time in which changes to some kinds went unseen."""

    cause: str  # a key of `wording.GAPS`
    kinds: tuple[str, ...]
    namespace: str | None  # None: all that are bound
    start: datetime
    end: datetime | None = None  # None while it lasts

    def as_stored(self) -> list[Any]:
        return [self.cause, list(self.kinds), self.namespace, self.start.isoformat(), self.end and self.end.isoformat()]

    @classmethod
    def from_stored(cls, stored: list[Any]) -> "WatchGap":
        cause, kinds, namespace, start, end = stored
        return cls(cause, tuple(kinds), namespace, datetime.fromisoformat(start), end and datetime.fromisoformat(end))


class Watch(Base):
    """Which worker watches a cluster, what it watches, and what it has missed.

    It is a lease too. Unlike those of `app.platform.leases`, it tells its holder when it is lost, and the next holder
    when the last one was alive, which is where the gap starts.
    """

    __tablename__ = "watches"

    cluster_id: Mapped[int] = mapped_column(ForeignKey("clusters.id"), primary_key=True)
    holder: Mapped[str | None]
    alive_at: Mapped[datetime | None]  # None until a worker first takes it
    declared_kinds: Mapped[list[str]] = mapped_column(default=list)  # as the last drift read found them
    kinds: Mapped[list[str]] = mapped_column(default=list)  # that are being watched
    gaps: Mapped[list[Any]] = mapped_column(default=list)
    changed_at: Mapped[datetime | None]  # of the last change by hand or its undoing, after which drift is read again
