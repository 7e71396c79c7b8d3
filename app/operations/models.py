import secrets
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Dialect, ForeignKey, Index, TypeDecorator
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.accounts.models import User
from app.clusters.models import Cluster
from app.engine import report
from app.engine.reflection import Reflection
from app.kube import Change, Identity, Obj, Schema
from app.messages import Message
from app.platform.columns import Encrypted, Json, one_of
from app.platform.db import NO_ID_REUSE, Base, now


class Status(StrEnum):
    PLANNING = "planning"
    PLANNED = "planned"
    INVALID = "invalid"
    APPLYING = "applying"
    REFLECTING = "reflecting"
    DONE = "done"
    STALE = "stale"
    APPLY_FAILED = "apply_failed"
    DISCARDED = "discarded"


AWAITING = (Status.PLANNING, Status.PLANNED)
BUSY = (Status.PLANNING, Status.APPLYING, Status.REFLECTING)


class Purpose(StrEnum):
    CHANGE = "change"
    # These two write only to the repo.
    RETRY = "retry"
    ADOPTION = "adoption"


class Result(StrEnum):
    SENDING = "sending"  # recorded before the write, so that a crash leaves a trace
    APPLIED = "applied"
    NOT_APPLIED = "not_applied"
    UNKNOWN = "unknown"


class StoredReflection(TypeDecorator[Reflection]):
    impl = Json
    cache_ok = True

    def process_bind_param(self, value: Reflection | None, dialect: Dialect) -> dict[str, Any] | None:
        return report.to_stored(value) if value else None

    def process_result_value(self, value: dict[str, Any] | None, dialect: Dialect) -> Reflection | None:
        return report.from_stored(value) if value else None


class Operation(Base):
    """Every update is conditional on `version`: of two writers, the second gets StaleDataError."""

    __tablename__ = "operations"
    __table_args__ = (Index(None, "status", "id"), Index(None, "status", "due_at"), Index(None, "cluster_id", "id"))

    id: Mapped[int] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column()
    cluster_id: Mapped[int] = mapped_column(ForeignKey("clusters.id"))
    cluster: Mapped[Cluster] = relationship()
    purpose: Mapped[Purpose] = mapped_column(one_of(Purpose))
    origin_id: Mapped[int | None] = mapped_column(ForeignKey("operations.id"), index=True)  # retried or reverted
    origin: Mapped["Operation | None"] = relationship(remote_side=id)
    status: Mapped[Status] = mapped_column(one_of(Status))
    problem: Mapped[Message | None]  # why it is invalid, stale or failed, or what a retry waits for
    title: Mapped[Message]
    reason: Mapped[str]
    changes: Mapped[list["PlannedChange"]] = relationship(
        back_populates="operation", order_by="PlannedChange.id", cascade="all, delete-orphan"
    )
    creator_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    creator: Mapped[User] = relationship(foreign_keys=creator_id)
    planner_ids: Mapped[list[Any]]  # everyone who planned or replanned it
    planned_at: Mapped[datetime] = mapped_column(default=now)

    basis: Mapped[dict[str, Any]]  # the versions of credential, binding and repo that the plan rests on
    repo_id: Mapped[int | None]  # no foreign key: the card outlives the repo's record
    box_choice: Mapped[bool | None]  # the operator's; None leaves it to the repo's default
    box: Mapped[bool | None]  # "Reflect to the repo"; None where no change is the repo's business
    remove_overlay: Mapped[bool] = mapped_column(default=False)
    forecast: Mapped[Reflection | None] = mapped_column(StoredReflection)
    base: Mapped[str | None]  # the commit that the forecast was proved on
    advice: Mapped[dict[str, Any] | None]  # the model's answers, so that a redo need not ask again
    salt: Mapped[str] = mapped_column(default=secrets.token_hex)  # keeps a digest from betraying a Secret's value
    digest: Mapped[str | None]
    apply_now_digest: Mapped[str | None]
    apply_now_from: Mapped[datetime | None]

    approver_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    approver: Mapped[User | None] = relationship(foreign_keys=approver_id)
    approved_at: Mapped[datetime | None]
    approved_digest: Mapped[str | None]

    attempts: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[datetime | None]  # of the next attempt to reflect, or of the next follow-up (`doubts`)
    branch: Mapped[str | None]
    commit: Mapped[str | None]  # recorded before the push; cleared if the remote refuses it
    outcome: Mapped[Reflection | None] = mapped_column(StoredReflection)
    proposed: Mapped[bool] = mapped_column(default=False, index=True)  # its commit waits on a proposal branch
    merge_checked: Mapped[str | None]  # the tracked branch's head at the last look for the merge
    finished_at: Mapped[datetime | None]

    __mapper_args__ = {"version_id_col": version}  # noqa: RUF012

    @property
    def reflection(self) -> Reflection | None:
        return self.outcome or self.forecast

    @property
    def applies(self) -> bool:
        return self.purpose is Purpose.CHANGE

    @property
    def box_origin(self) -> str:
        return "repo_default" if self.box_choice is None else "operator"

    @property
    def offers_apply_now(self) -> bool:
        return self.status in AWAITING and self.apply_now_from is not None and self.apply_now_from <= now()

    @property
    def can_replan(self) -> bool:
        if self.status is Status.APPLY_FAILED:
            return all(change.result is Result.NOT_APPLIED and not change.cleared for change in self.changes)
        return self.status in (*AWAITING, Status.INVALID, Status.STALE)

    @property
    def can_revert(self) -> bool:
        finished = self.applies and self.status in (Status.DONE, Status.APPLY_FAILED)
        is_whole = not any(change.cleared for change in self.changes)
        return (
            finished and is_whole and any(change.result is Result.APPLIED and change.paths for change in self.changes)
        )

    @property
    def can_retry(self) -> bool:
        finished = self.status in (Status.DONE, Status.APPLY_FAILED) and not self.proposed
        return finished and any(change.unreflected and change.result is Result.APPLIED for change in self.changes)


class PlannedChange(Base):
    """All that one operation does to one object."""

    __tablename__ = "changes"
    __table_args__ = (Index(None, "name", "namespace", "kind", "changed_at"), NO_ID_REUSE)

    id: Mapped[int] = mapped_column(primary_key=True)
    operation_id: Mapped[int] = mapped_column(ForeignKey("operations.id"), index=True)
    operation: Mapped[Operation] = relationship(back_populates="changes")
    verb: Mapped[str]
    api_version: Mapped[str]
    kind: Mapped[str]
    namespace: Mapped[str]  # empty for a cluster-scoped object
    name: Mapped[str]

    # The objects are loaded only when one is used, so that lists need not decrypt them.
    requests: Mapped[list[Any] | None] = mapped_column(Encrypted, deferred_group="objects")  # kept for replanning
    before: Mapped[Obj | None] = mapped_column(Encrypted, deferred_group="objects")
    after: Mapped[Obj | None] = mapped_column(Encrypted, deferred_group="objects")  # as asked for
    expected: Mapped[Obj | None] = mapped_column(Encrypted, deferred_group="objects")  # as the server would store it
    schema: Mapped[dict[str, Any] | None] = mapped_column(deferred_group="objects")
    cleared: Mapped[bool] = mapped_column(default=False, index=True)  # the objects are gone or masked (`retention`)
    paths: Mapped[list[str]] = mapped_column(default=list)  # of the changed fields; [""] for the whole object
    diff: Mapped[str] = mapped_column(deferred=True)  # masked, so it outlasts the objects

    problem: Mapped[Message | None]
    warning: Mapped[Message | None]
    aside: Mapped[Message | None]  # why it is none of the repo's business
    result: Mapped[Result | None] = mapped_column(one_of(Result))
    changed_at: Mapped[datetime | None]
    # Applied but not on the tracked branch, and neither superseded nor acknowledged since.
    unreflected: Mapped[bool] = mapped_column(default=False, index=True)

    @property
    def identity(self) -> Identity:
        return Identity(self.api_version.rpartition("/")[0], self.kind, self.namespace, self.name)

    def for_engine(self) -> Change:
        """Kept while the objects are the same ones, since working out its fields takes a while."""
        known: Change | None = self.__dict__.get("_for_engine")
        if known is None or known.before is not self.before or known.after is not self.after:
            known = Change(self.before, self.after, Schema.from_json(self.schema) if self.schema else Schema())
            self.__dict__["_for_engine"] = known
        return known
