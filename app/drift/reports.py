"""A cluster's drift as one user may see it now: the last read, and what operations have done since or left undone."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal, TypeVar

from sqlalchemy import Select, select, true
from sqlalchemy.orm import contains_eager, joinedload, selectinload, undefer_group
from sqlalchemy.orm.interfaces import ORMOption

from app.accounts.models import User
from app.clusters.models import Cluster
from app.drift.items import Item
from app.drift.models import Acknowledgement, Difference, DriftRead
from app.drift.wording import WORDING
from app.grants.viewers import UNRESTRICTED, Viewer, Viewers
from app.hand_changes import records
from app.hand_changes.models import HandChange
from app.kube import Identity, show_path
from app.messages import Message
from app.operations import basis
from app.operations.fields import covers
from app.operations.models import Apply, Operation, PlannedChange, Result
from app.platform.db import now, session

Status = Literal["never", "running", "done", "failed"]
Row = TypeVar("Row", Difference, Acknowledgement, PlannedChange, HandChange)

PATIENCE = timedelta(minutes=30)  # a read that takes longer has no worker


@dataclass
class Report:
    cluster: Cluster
    viewer: Viewer
    record: DriftRead | None = None
    differences: list[Difference] = field(default_factory=list)
    acknowledgements: list[Acknowledgement] = field(default_factory=list)
    changes: list[PlannedChange] = field(default_factory=list)
    hand_changes: list[HandChange] = field(default_factory=list)

    @property
    def status(self) -> Status:
        if (since := self._waiting_since) and now() - since < PATIENCE:
            return "running"
        return "failed" if self.problem else "done" if self.read_at else "never"

    @property
    def problem(self) -> Message | None:
        if since := self._waiting_since:
            return Message("interrupted_read") if now() - since >= PATIENCE else None
        problem = self.record.problem if self.record and self.cluster.binding else None
        return problem and self._redacted(problem, None)

    @property
    def step(self) -> Message | None:
        """How far the read has come. Like `compared`, it counts the objects of all namespaces."""
        return self.record.step if self.record and self.viewer.namespaces is None else None

    @property
    def compared(self) -> int | None:
        return self.record.compared if self.record and self.read_at and self.viewer.namespaces is None else None

    @property
    def is_partial(self) -> bool:
        """Whether the binding covers namespaces that the viewer may not read, be there drift in them or not."""
        bound = self.cluster.binding.namespaces if self.cluster.binding else []
        return self.viewer.namespaces is not None if bound is None else not all(map(self.viewer.may_read, bound))

    @property
    def _waiting_since(self) -> datetime | None:
        return (self.record.started_at or self.record.asked_at) if self.record else None

    @cached_property
    def read_at(self) -> datetime | None:
        """A read made under another binding says nothing about this one."""
        return self.record.read_under(basis.of(self.cluster)) if self.record else None

    @cached_property
    def gaps(self) -> list[tuple[str | None, Message]]:
        stored = self.record.gaps if self.record and self.read_at else []
        granted = (gap for gap in stored if gap["namespace"] is None or self.viewer.may_read(gap["namespace"]))
        gaps = ((gap["namespace"], self._redacted(Message(**gap["why"]), gap["namespace"])) for gap in granted)
        return list({repr(gap): gap for gap in gaps}.values())  # several may read alike once parts are hidden

    def _redacted(self, why: Message, namespace: str | None) -> Message:
        """The cluster's own words are hidden too where they answer a request about all namespaces."""
        is_wider = namespace is None and self.viewer.namespaces is not None
        return self.viewer.redact(why, WORDING, also=["detail"] if is_wider else [])

    @cached_property
    def acknowledged(self) -> list[Acknowledgement]:
        return [each for each in self.acknowledgements if self._shows(each.identity)]

    @cached_property
    def undone_by_hand(self) -> list[HandChange]:
        """The changes by hand that a reconciler has undone, which no read can find."""
        return [each for each in self.hand_changes if each.undone_at and self._shows(each.identity)]

    @cached_property
    def unread_by_hand(self) -> list[HandChange]:
        """The changes by hand that are in the cluster, and that came too late for the last read."""
        recent = (each for each in self.hand_changes if self.read_at is None or each.at >= self.read_at)
        return [each for each in recent if not each.undone_at and self._shows(each.identity)]

    @cached_property
    def _by_hand(self) -> dict[Identity, list[HandChange]]:
        return _by_object([each for each in self.hand_changes if self.read_at and each.at < self.read_at])

    @cached_property
    def items(self) -> list[Item]:
        seen = {each.identity: each for each in self.differences} if self.read_at else {}
        changes, acknowledged = _by_object(self.changes), _by_object(self.acknowledgements)
        objects = sorted(filter(self._shows, seen.keys() | changes.keys()), key=lambda o: (o.namespace, o.kind, o))
        return [
            item for o in objects for item in self._items(o, seen.get(o), changes[o], acknowledged[o]) if item.names
        ]

    def _items(
        self, identity: Identity, seen: Difference | None, changes: list[PlannedChange], known: list[Acknowledgement]
    ) -> Iterable[Item]:
        for change in changes:
            if change.is_missing:
                yield Item(identity, change.open_paths, seen if self._has_seen(change) else None, change)
        if seen:
            taken = [path for change in changes if self._explains(change) for path in change.paths]
            taken += [show_path(each.path) for each in known]
            names = [name for name in map(show_path, seen.paths) if not _is_taken(name, taken)]
            yield Item(identity, names, seen, by_hand=self._by_hand[identity])

    def _explains(self, change: PlannedChange) -> bool:
        """Return whether a difference in this change's fields is the change's own, or older than it."""
        return change.unreflected or not (self._has_seen(change) or change.commits_an_older_value)

    def _has_seen(self, change: PlannedChange) -> bool:
        finished_at = change.operation.finished_at
        return bool(self.read_at and finished_at and finished_at < self.read_at)

    def _shows(self, identity: Identity) -> bool:
        binding = self.cluster.binding
        return binding is not None and binding.covers(identity) and self.viewer.may_read(identity.namespace)


def _is_taken(name: str, taken: list[str]) -> bool:
    """That an object is missing is not explained by a change to one of its fields."""
    return any(covers(other, name) or (name and covers(name, other)) for other in taken)


def _by_object(rows: list[Row]) -> dict[Identity, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.identity].append(row)
    return grouped


def of(user: User | None, cluster: Cluster) -> Report:
    """With the stored objects in the same query, since the next read may replace its rows at any moment."""
    return of_all(user, [cluster], undefer_group("objects"))[cluster.id]


def summary(user: User | None, cluster: Cluster) -> Report:
    """Without the stored objects, which counting does not need."""
    return of_all(user, [cluster])[cluster.id]


def of_all(user: User | None, clusters: Sequence[Cluster], *loading: ORMOption) -> dict[int, Report]:
    """In the same few queries however many clusters there are."""
    viewers, reports = user and Viewers(user), {}
    for cluster in clusters:
        repo_id = cluster.binding.repo_id if cluster.binding else None
        reports[cluster.id] = Report(cluster, viewers.of(cluster, repo_id) if viewers else UNRESTRICTED)
    for record in session.scalars(select(DriftRead).where(DriftRead.cluster_id.in_(reports))):
        reports[record.cluster_id].record = record
    for difference in session.scalars(select(Difference).options(*loading).where(Difference.cluster_id.in_(reports))):
        reports[difference.cluster_id].differences.append(difference)
    acknowledged = select(Acknowledgement).options(*loading).where(Acknowledgement.cluster_id.in_(reports))
    for each in session.scalars(acknowledged.order_by(Acknowledgement.id)):
        reports[each.cluster_id].acknowledgements.append(each)
    for change in session.scalars(_changes_that_matter().where(Operation.cluster_id.in_(reports))):
        reports[change.operation.cluster_id].changes.append(change)
    for by_hand in records.of_clusters(reports, *loading):
        reports[by_hand.cluster_id].hand_changes.append(by_hand)
    return reports


def with_objects(items: list[Item]) -> list[Item]:
    """Loads at once what showing these items would load row by row."""
    causes = {item.change.operation_id for item in items if item.change}
    details = (
        joinedload(Operation.apply).selectinload(Apply.approver),
        selectinload(Operation.changes).undefer_group("objects"),
    )
    session.scalars(select(Operation).where(Operation.id.in_(causes)).options(*details)).all()
    return items


def _changes_that_matter() -> Select[PlannedChange]:
    """Those that are not in the repo, others on the same objects, and those that the last read was too early for."""
    open_names = select(PlannedChange.name).where(PlannedChange.unreflected == true())
    is_recent = Operation.finished_at.is_(None) | (Operation.finished_at >= DriftRead.read_at)
    return (
        select(PlannedChange)
        .join(Operation)
        .outerjoin(DriftRead, DriftRead.cluster_id == Operation.cluster_id)
        .where(PlannedChange.result.in_((Result.APPLIED, Result.UNKNOWN)), PlannedChange.skip_reason.is_(None))
        .where(PlannedChange.name.in_(open_names.correlate(None)) | is_recent)
        .order_by(PlannedChange.id)
        .options(contains_eager(PlannedChange.operation))
    )
