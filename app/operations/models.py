"""An operation's records: the plan with its changes, the apply, the write to the repo, and a proposal."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Dialect, ForeignKey, Index, TypeDecorator, event
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship
from sqlalchemy.orm.attributes import flag_modified

from app.accounts.models import User
from app.adapters.forge import PullRequestState
from app.clusters.models import Cluster
from app.engine import report
from app.engine.reflection import Reflection, Row
from app.kube import ABSENT, Change, FieldPath, Identity, Obj, Schema, applied, diff, show_path
from app.messages import Message, message
from app.operations import results
from app.operations.fields import covers
from app.operations.lifecycle import AWAITING, FINISHED, ApplyState, ProposalState, Status, WriteState, may_move
from app.platform.columns import Encrypted, Json, one_of
from app.platform.db import NO_ID_REUSE, Base, now
from app.platform.entitlement import gitops_licensed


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


class FollowUpKind(StrEnum):
    CHANGED = "changed"
    REVERTED = "reverted"
    RETRIED = "retried"
    ADOPTED = "adopted"
    ACKNOWLEDGED = "acknowledged"
    FOUND_IN_REPO = "found_in_repo"


@dataclass(frozen=True)
class FollowUp:
    """Something that happened to fields of a change while the repo lacked it."""

    kind: FollowUpKind
    paths: list[str]
    operation: int | None = None
    user: str | None = None


class StoredFollowUps(TypeDecorator[list[FollowUp]]):
    impl = Json
    cache_ok = True

    def process_bind_param(self, value: list[FollowUp] | None, dialect: Dialect) -> list[dict[str, Any]]:
        return list(map(asdict, value or ()))

    def process_result_value(self, value: list[dict[str, Any]] | None, dialect: Dialect) -> list[FollowUp]:
        return [replace(FollowUp(**each), kind=FollowUpKind(each["kind"])) for each in value or ()]


class StoredMessages(TypeDecorator[list[Message]]):
    impl = Json
    cache_ok = True

    def process_bind_param(self, value: list[Message] | None, dialect: Dialect) -> list[dict[str, Any]]:
        return list(map(asdict, value or ()))

    def process_result_value(self, value: list[dict[str, Any]] | None, dialect: Dialect) -> list[Message]:
        return [Message(**each) for each in value or ()]


def _record(**options: Any) -> Any:
    """Return the relationship to a record that is read in one query with its operation, so that the two agree."""
    return relationship(back_populates="operation", lazy="joined", cascade="all, delete-orphan", **options)


class Operation(Base):
    """A plan. Its `version` guards its apply and its write too: of two writers, the second gets StaleDataError."""

    __tablename__ = "operations"
    __table_args__ = (Index(None, "status", "id"), Index(None, "cluster_id", "id"))

    id: Mapped[int] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column()
    cluster_id: Mapped[int] = mapped_column(ForeignKey("clusters.id"))
    cluster: Mapped[Cluster] = relationship()
    purpose: Mapped[Purpose] = mapped_column(one_of(Purpose))
    origin_id: Mapped[int | None] = mapped_column(ForeignKey("operations.id"), index=True)  # retried or reverted
    origin: Mapped["Operation | None"] = relationship(remote_side=id)
    status: Mapped[Status] = mapped_column(one_of(Status))
    problem: Mapped[Message | None]  # why it is invalid, stale or failed
    title: Mapped[Message]
    reason: Mapped[str]
    changes: Mapped[list["PlannedChange"]] = relationship(
        back_populates="operation", order_by="PlannedChange.id", cascade="all, delete-orphan"
    )
    creator_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    creator: Mapped[User] = relationship(foreign_keys=creator_id)
    planner_ids: Mapped[list[Any]]  # everyone who planned or replanned it
    planned_at: Mapped[datetime] = mapped_column(default=now)
    plan_id: Mapped[str]  # random, and new each time that it is planned
    referrers: Mapped[list[Message]] = mapped_column(StoredMessages, nullable=True)  # live users of what it deletes
    time_limit: Mapped["TimeLimit | None"] = _record(foreign_keys="TimeLimit.operation_id")

    basis: Mapped[dict[str, Any]]  # the versions of credential, binding and repo that the plan rests on
    repo_id: Mapped[int | None]  # no foreign key: the card outlives the repo's record
    reflect_choice: Mapped[bool | None]  # the operator's; None leaves it to the repo's default
    reflect: Mapped[bool | None]  # the box "Reflect to the repo"; None where no change concerns the repo
    remove_overlay: Mapped[bool] = mapped_column(default=False)
    removes_override: Mapped[bool | None]  # a revert that leads to what the shared input gives today
    forecast: Mapped[Reflection | None] = mapped_column(StoredReflection)  # as the engine gave it; see `reflection`
    base: Mapped[str | None]  # the tracked branch's head when the forecast was made
    tracked_branch: Mapped[str | None]
    proposal_branch: Mapped[str | None]  # where the forecast says that the commit goes instead
    advice: Mapped[dict[str, Any] | None]  # the model's answers, so that a redo need not ask again
    salt: Mapped[str]  # keeps a digest from betraying a Secret's value
    digest: Mapped[str | None]
    apply_now_digest: Mapped[str | None]
    apply_now_from: Mapped[datetime | None]

    apply: Mapped["Apply | None"] = _record()
    write: Mapped["RepoWrite | None"] = _record()
    finished_at: Mapped[datetime | None]  # when the write got its latest result

    __mapper_args__ = {"version_id_col": version}  # noqa: RUF012

    @property
    def reflection(self) -> Reflection | None:
        """The repo half in public codes: its result, or else its forecast."""
        if self.outcome or not (self.forecast and self.proposal_branch):
            return self.outcome or self.forecast
        reason = message("proposed.forecast", branch=self.proposal_branch, base=self.tracked_branch)
        return results.not_on_the_branch(self.forecast, reason)

    @property
    def outcome(self) -> Reflection | None:
        """The repo half's result in public codes."""
        if self.write is None or (result := self.write.result) is None:
            return None
        if self.write.state is WriteState.PROPOSED:
            reason = message("proposed", branch=self.write.branch, base=self.tracked_branch)
            return results.not_on_the_branch(result, reason)
        if self.write.state is WriteState.UNCONFIRMED and result.reason:
            doubt = Message(f"{result.reason.key}/unreachable.unconfirmed", result.reason.params)
            rows = [replace(row, reason=doubt) if row.reason == result.reason else row for row in result.rows]
            return replace(result, reason=doubt, rows=rows)
        return result

    @property
    def branch(self) -> str | None:
        return self.write.branch if self.write else self.proposal_branch or self.tracked_branch

    @property
    def named_repo_id(self) -> int | None:
        """The repo to name for it. Of a binding's several, that is only one which has or would get its changes."""
        has_several = isinstance(self.basis["repo"], list)
        gets_them = self.commit or (self.forecast and results.is_for_the_repo(self.forecast))
        return self.repo_id if not has_several or gets_them else None

    @property
    def commit(self) -> str | None:
        return self.write.commit if self.write else None

    @property
    def proposed(self) -> bool:
        return self.write is not None and self.write.state is WriteState.PROPOSED

    @property
    def proposal(self) -> "Proposal | None":
        return self.write.proposal if self.write else None

    @property
    def is_in_conflict(self) -> bool:
        """Whether it waits on a proposal that can no longer be merged."""
        return self.proposed and self.proposal is not None and self.proposal.is_in_conflict

    @property
    def approver(self) -> User | None:
        return self.apply.approver if self.apply else None

    @property
    def approved_at(self) -> datetime | None:
        return self.apply.approved_at if self.apply else None

    @property
    def applies(self) -> bool:
        return self.purpose is Purpose.CHANGE

    @property
    def reverted_operation(self) -> "Operation | None":
        """The operation that this one reverts, also if this one only retries such a revert."""
        return self.origin if self.applies or self.origin is None else self.origin.reverted_operation

    @property
    def only_removes_lines(self) -> bool:
        """Whether it removes an override that makes no difference. No render can then tell if the repo has it."""
        return bool(self.removes_override) and not any(change.paths for change in self.changes)

    @property
    def is_planned_by_yeke(self) -> bool:
        """Whether it is the revert that Yeke planned when a temporary change's time was up."""
        return bool(self.origin and self.origin.time_limit and self.origin.time_limit.revert_id == self.id)

    @property
    def reflect_origin(self) -> str:
        return "repo_default" if self.reflect_choice is None else "operator"

    @property
    def repo_changes(self) -> list["PlannedChange"]:
        """The changes that concern the repo."""
        return [change for change in self.changes if not change.skip_reason]

    @property
    def missing_changes(self) -> list["PlannedChange"]:
        return [change for change in self.changes if change.is_missing]

    @property
    def offers_apply_now(self) -> bool:
        return self.status in AWAITING and self.apply_now_from is not None and self.apply_now_from <= now()

    @property
    def can_replan(self) -> bool:
        is_untouched = self.apply is None or self.apply.state is ApplyState.NOT_APPLIED
        is_whole = not any(change.cleared for change in self.changes)
        return may_move(self.status, Status.PLANNING) and is_untouched and is_whole

    @property
    def can_retry(self) -> bool:
        applied = [change for change in self.missing_changes if change.result is Result.APPLIED]
        is_latest = not any(change.superseded_by for change in applied)
        return self.status in FINISHED and (self.is_in_conflict or not self.proposed) and bool(applied) and is_latest

    def change_to(self, identity: Identity) -> "PlannedChange | None":
        return next((change for change in self.changes if change.identity == identity), None)


class Apply(Base):
    """An approval, and how far the writes to the cluster have come. Each change has its own `result`."""

    __tablename__ = "applies"

    operation_id: Mapped[int] = mapped_column(ForeignKey("operations.id"), primary_key=True)
    operation: Mapped[Operation] = relationship(back_populates="apply")
    state: Mapped[ApplyState] = mapped_column(one_of(ApplyState))
    approver_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    approver: Mapped[User] = relationship()
    approved_at: Mapped[datetime]
    digest: Mapped[str]
    override_reason: Mapped[str | None]  # why a planner approved where the cluster demands a second person
    check_at: Mapped[datetime | None] = mapped_column(index=True)  # when to read what became of an unanswered write

    @property
    def includes_repo_diff(self) -> bool:
        """Whether the approval covered the repo diff, which "Apply now" does not."""
        return self.digest == self.operation.digest


class RepoWrite(Base):
    """The way of an approved operation to the tracked branch."""

    __tablename__ = "repo_writes"

    operation_id: Mapped[int] = mapped_column(ForeignKey("operations.id"), primary_key=True)
    operation: Mapped[Operation] = relationship(back_populates="write")
    state: Mapped[WriteState] = mapped_column(one_of(WriteState), index=True)
    branch: Mapped[str | None]

    attempts: Mapped[int] = mapped_column(default=0)
    attempt_at: Mapped[datetime | None]  # of the next attempt, while it is queued
    delay: Mapped[Message | None]  # why the last attempt failed
    proved: Mapped[Reflection | None] = mapped_column(StoredReflection)  # the edit as it was last made for a push
    # These two are recorded before the push, and put back if the remote refuses it.
    is_sent: Mapped[bool] = mapped_column(default=False)  # a commit may have reached `branch`
    own_commit: Mapped[str | None]

    result: Mapped[Reflection | None] = mapped_column(StoredReflection)  # on `branch`; see `Operation.outcome`
    commit: Mapped[str | None]  # the one on `branch` that has the change; after a squash it is not Yeke's own
    check_at: Mapped[datetime | None] = mapped_column(index=True)  # when `recovery.rechecks` next looks at it

    proposal_id: Mapped[int | None] = mapped_column(ForeignKey("proposals.id"), index=True)
    proposal: Mapped["Proposal | None"] = relationship(lazy="selectin")
    proposed_on: Mapped[str | None]  # the tracked branch's head when it was proposed
    checked_head: Mapped[str | None]  # the tracked branch's head at the last look for the merge


class Proposal(Base):
    """A branch on which commits wait for a merge."""

    __tablename__ = "proposals"
    __table_args__ = (Index(None, "repo_id", "branch", unique=True), NO_ID_REUSE)

    id: Mapped[int] = mapped_column(primary_key=True)
    repo_id: Mapped[int]  # no foreign key, as for an operation
    branch: Mapped[str]
    state: Mapped[ProposalState] = mapped_column(one_of(ProposalState))
    files: Mapped[list[str]] = mapped_column(default=list)  # that its commits edit
    # The operations of other proposals whose commits it has too, since a later commit built on both.
    carried_ids: Mapped[list[Any]] = mapped_column(default=list)
    pushed_at: Mapped[datetime] = mapped_column(default=now)
    ended_at: Mapped[datetime | None]
    check_at: Mapped[datetime | None] = mapped_column(index=True)  # when to ask the provider, or to tidy up
    is_in_conflict: Mapped[bool] = mapped_column(default=False)
    compared: Mapped[str | None]  # the two commits for which `is_in_conflict` holds

    pull_request_number: Mapped[int | None]
    pull_request_url: Mapped[str | None]
    pull_request_state: Mapped[PullRequestState | None] = mapped_column(one_of(PullRequestState))
    description_digest: Mapped[str | None]  # of the title and body that the provider has
    # The reviewers, labels and merge that the provider was asked for, each with its refusal or None.
    requests: Mapped[dict[str, Any]] = mapped_column(default=dict)
    problem: Mapped[Message | None]  # why the provider's API last failed

    @property
    def has_ended_at_provider(self) -> bool:
        return self.pull_request_state in (PullRequestState.MERGED, PullRequestState.CLOSED)

    @property
    def refusals(self) -> list[Message]:
        return [Message(**refusal) for refusal in self.requests.values() if refusal]


class TimeLimit(Base):
    """Makes an operation temporary. It has its own version, so that it never conflicts with the work on the repo."""

    __tablename__ = "time_limits"

    operation_id: Mapped[int] = mapped_column(ForeignKey("operations.id"), primary_key=True)
    operation: Mapped[Operation] = relationship(back_populates="time_limit", foreign_keys=operation_id)
    version: Mapped[int] = mapped_column()
    seconds: Mapped[int]  # as approved, counted from the apply
    ends_at: Mapped[datetime | None] = mapped_column(index=True)  # None before the apply, and once it is reverted
    is_announced: Mapped[bool] = mapped_column(default=False)  # that the time is up
    revert_id: Mapped[int | None] = mapped_column(ForeignKey("operations.id"))  # the one that Yeke planned then
    revert: Mapped[Operation | None] = relationship(foreign_keys=revert_id)

    __mapper_args__ = {"version_id_col": version}  # noqa: RUF012

    @property
    def is_up(self) -> bool:
        return self.ends_at is not None and self.ends_at <= now()


@event.listens_for(Session, "before_flush")
def _guard_records(session: Session, *_: object) -> None:
    """Make every change to an apply or a write conditional on its operation's version."""
    for record in (*session.new, *session.dirty):
        if isinstance(record, Apply | RepoWrite) and (operation := record.operation) and operation.status:
            flag_modified(operation, "status")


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

    # Fields that a revert sets in the cluster but takes out of the repo, which did not have them before.
    undeclared_paths: Mapped[list[str] | None]

    place: Mapped[str | None]  # the id of the source that the operator chose for a new object

    problem: Mapped[Message | None]
    warning: Mapped[Message | None]
    skip_reason: Mapped[Message | None]  # why it does not concern the repo
    result: Mapped[Result | None] = mapped_column(one_of(Result))
    changed_at: Mapped[datetime | None]
    created_uid: Mapped[str | None]  # tells the object that it created from a later namesake

    # These three are written only by `settlement`.
    unreflected: Mapped[bool] = mapped_column(default=False, index=True)  # it has `open_paths`
    follow_ups: Mapped[list[FollowUp]] = mapped_column(StoredFollowUps, nullable=True)
    undone: Mapped[bool] = mapped_column(default=False)  # the last drift read found the object in its old state

    @property
    def row(self) -> Row | None:
        """Its row in the write's result, which may be on a proposal branch."""
        result = self.operation.write.result if self.operation.write else None
        return result.rows[self.operation.changes.index(self)] if result else None

    @property
    def is_reflected(self) -> bool:
        """Whether the tracked branch got it."""
        return self.row is not None and results.is_written(self.row) and not self.operation.proposed

    @property
    def open_paths(self) -> list[str]:
        """The applied fields that the tracked branch lacks, and that nothing has settled since."""
        settled = [path for each in self.follow_ups or () for path in each.paths]
        return [p for p in self.paths if not any(covers(other, p) for other in settled)] if self.unreflected else []

    @property
    def is_missing(self) -> bool:
        """Whether it needs a person. Home lists its operation, drift shows it, and its card says so."""
        operation = self.operation
        return self.unreflected and operation.finished_at is not None and is_tracked(operation.cluster, self.identity)

    @property
    def commits_an_older_value(self) -> bool:
        """Whether it is a retry that was warned that the cluster may have moved on."""
        return self.operation.purpose is Purpose.RETRY and self.warning is not None

    @property
    def superseded_by(self) -> int | None:
        """The first later operation that set one of its fields while the repo lacked it."""
        later = (each for each in self.follow_ups or () if each.kind is not FollowUpKind.RETRIED)
        return next((each.operation for each in later if each.operation), None)

    @property
    def identity(self) -> Identity:
        return Identity(self.api_version.rpartition("/")[0], self.kind, self.namespace, self.name)

    def for_engine(self) -> Change:
        """Return the change to the live object. It is cached, since working out its fields takes a while."""
        known: Change | None = self.__dict__.get("_for_engine")
        if known is None or known.before is not self.before or known.after is not self.after:
            known = Change(self.before, self.after, Schema.from_json(self.schema) if self.schema else Schema())
            self.__dict__["_for_engine"] = known
        return known

    def paths_set(self) -> list[FieldPath]:
        """Return the paths of the fields that it changes, or that it gives a new object."""
        change = self.for_engine()
        if change.before is None and change.after is not None:
            named: Obj = {key: change.after[key] for key in ("apiVersion", "kind")} | {"metadata": {}}
            return [field.path for field in diff(named, change.after, change.schema)]
        return [field.path for field in change.fields]

    def for_repo(self) -> Change:
        """Return the change that the repo should get."""
        change = self.for_engine()
        if not self.undeclared_paths or change.before is None:
            return change
        fields = [replace(f, new=ABSENT) if show_path(f.path) in self.undeclared_paths else f for f in change.fields]
        return Change(change.before, applied(change.before, fields), change.schema)


def is_tracked(cluster: Cluster, identity: Identity) -> bool:
    """Return whether Yeke compares this object with a repo at present."""
    return cluster.binding is not None and cluster.binding.covers(identity) and gitops_licensed()
