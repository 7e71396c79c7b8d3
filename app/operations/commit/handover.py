"""Hands the fields that Yeke wrote, and that the repo has, to the reconciler, so that git stays in charge of them.

`after_reflection` does it for one operation, and a drift read does it for all that is left, through `Leftovers`.
A hand-over is one patch with a precondition, worked out from the object as it is, so it is safe to repeat.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import structlog

from app.adapters.cluster import ClusterError, Kind, Kube, Refused
from app.bindings.checkouts import Checkouts
from app.bindings.models import Binding
from app.bindings.tools import tools_for
from app.clusters.connection import connect
from app.clusters.models import Cluster
from app.engine import bare_keys
from app.engine.survey import Survey, survey
from app.kube import FieldChange, FieldPath, Identity, Obj, applied, is_secret, same, show_path, value_at
from app.kube.handover import awaits_reconciler, handover, may_need_handover
from app.kube.managers import Manager, Ownership
from app.messages import Failure, Message
from app.operations import history, outcomes
from app.operations.fields import overlaps_any
from app.operations.live import CONFLICT_TRIES
from app.operations.models import Operation, PlannedChange
from app.operations.trials import Trial
from app.platform import audit
from app.platform.db import session
from app.platform.entitlement import gitops_licensed
from app.repos import connection
from app.repos.models import Repo

_FAILED = "not_handed_over"

log = structlog.get_logger()


def after_reflection(operation: Operation) -> bool:
    """Hand over a reflected operation's objects, in the caller's transaction, and return whether that is finished.

    It is not finished after a failure, which the card then names, or while a new object waits for its reconciler.
    """
    cluster, binding = operation.cluster, operation.cluster.binding
    if binding is None or (part := binding.part_in(operation.repo_id)) is None or not gitops_licensed():
        return True
    repo = cache(lambda: _repo_with(operation, binding, part.repo))
    problems, is_waiting = [], False
    for change in (change for change in operation.changes if change.is_reflected and change.verb != "delete"):
        try:
            kube = connect(cluster, operation.approver)
            kind = kube.kind(change.api_version, change.kind)
            live = kube.get(kind, change.namespace, change.name)
            if live and may_need_handover(live) and len(found := repo().find(change.identity)) == 1:
                live = _hand_over(kube, cluster, kind, live, found[0].declared.obj, operation.id)
            is_waiting |= bool(live and awaits_reconciler(live))
        except Failure as failure:
            problems.append(failure.message.leading_to(_FAILED, object=change.identity))
            break  # the others would most likely wait as long for the same answer
    _set_notes(operation, problems)
    return not problems and not is_waiting


@dataclass
class Leftovers:
    """Hands over what a drift read comes across: an earlier version's work, and changes committed by hand."""

    kube: Kube
    cluster: Cluster

    def hand_over(self, kind: Kind, live: Obj, declared: Obj) -> None:
        """Hand over one object, and commit the session. A failure is left to the next read."""
        identity = _identity(kind, live)
        is_ours = any(manager.is_yeke for manager in Ownership(live).managers) or identity in self._adopted
        if is_ours and may_need_handover(live):
            try:
                _hand_over(self.kube, self.cluster, kind, live, declared, None)
            except ClusterError as error:
                log.warning("could not hand over", object=str(identity), reason=error.message.key)
            session.commit()

    @cached_property
    def _adopted(self) -> set[Identity]:
        return history.adopted_objects(self.cluster.id)


def _repo_with(operation: Operation, binding: Binding, repo: Repo) -> Survey:
    """Return the repo at the operation's commit, so that a field which git has dropped since is handed over too."""
    mirror, commit = connection.mirror(repo), operation.commit
    known = mirror.head(repo.branch)
    if not (commit and known and mirror.is_ancestor(commit, known)):
        head = mirror.fetch(repo.branch)
        commit = commit if commit and mirror.is_ancestor(commit, head) else head
    others = Checkouts.besides(binding, repo.id)
    tree = others.tree({binding.mount_of(repo.id): mirror.tree(commit)})
    return survey(tree, others.scope(operation.cluster), tools_for(binding))


def _hand_over(
    kube: Kube, cluster: Cluster, kind: Kind, live: Obj | None, declared: Obj, operation_id: int | None
) -> Obj | None:
    """Return the object as it is afterwards. A Secret is left alone, since its values would go into an annotation."""
    for tries_left in reversed(range(CONFLICT_TRIES)):
        if live is None or is_secret(live):
            break
        identity, spelt = _identity(kind, live), bare_keys.as_live(declared, live)
        todo = handover(live, spelt, _FieldFacts(kube, cluster, kind, live, spelt))
        if todo is None:
            break
        try:
            live = kube.patch(kind, identity.namespace, identity.name, todo.patch, manager=todo.send_as)
        except Refused as refusal:
            if refusal.status not in (404, 409) or not tries_left:
                raise
            live = kube.get(kind, identity.namespace, identity.name)
        else:
            details = {"object": str(identity), "manager": todo.heir}
            audit.record(None, "cluster.handed_over", cluster.name, operation=operation_id, **details)
            break
    return live


@dataclass
class _FieldFacts:
    kube: Kube
    cluster: Cluster
    kind: Kind
    live: Obj
    declared: Obj

    def is_default(self, path: FieldPath) -> bool:
        return self._trial.refills(path)

    def belongs_to_git(self, path: FieldPath, owner: Manager) -> bool:
        """Return whether to hand a field over.

        Yeke's own is handed over if the repo has its value, or had it and has moved on. Another's must also be adopted.
        """
        if not owner.is_yeke:
            return self._reflected_change(path) is not None and self._has_declared_value(path)
        return self._has_declared_value(path) or self._has_reflected_value(path)

    def _has_reflected_value(self, path: FieldPath) -> bool:
        live, change = value_at(self.live, path), self._reflected_change(path)
        if change is None or isinstance(live, dict):  # a map that is owned whole may hold someone's key beside Yeke's
            return False
        return change.cleared or same(live, value_at(change.expected, path), self.kube.schema(self.kind), path)

    def _has_declared_value(self, path: FieldPath) -> bool:
        live, declared, schema = value_at(self.live, path), value_at(self.declared, path), self.kube.schema(self.kind)
        if same(live, declared, schema, path):
            return True
        if not isinstance(live, dict | list):
            return False
        with_defaults = self._trial.answer(applied(self._trial.obj, [FieldChange(path, live, declared)]))
        return with_defaults is not None and same(live, value_at(with_defaults, path), schema, path)

    def _reflected_change(self, path: FieldPath) -> PlannedChange | None:
        """Return the last change to this field, if it reached the tracked branch."""
        shown = show_path(path)
        touching = (change for change in self._changes if overlaps_any(shown, change.paths))
        last = next(touching, None)
        return last if last and last.is_reflected else None

    @cached_property
    def _changes(self) -> list[PlannedChange]:
        return history.applied_to(self.cluster.id, _identity(self.kind, self.live))

    @cached_property
    def _trial(self) -> Trial:
        return Trial.of_update(self.kube, self.kind, self.live)


def _identity(kind: Kind, live: Obj) -> Identity:
    return Identity(kind.group, kind.kind, live["metadata"].get("namespace", ""), live["metadata"]["name"])


def _set_notes(operation: Operation, problems: list[Message]) -> None:
    write = outcomes.write_of(operation)
    if result := write.result:
        notes = [*(note for note in result.notes if note.code != _FAILED), *problems]
        if notes != result.notes:
            write.result = replace(result, notes=notes)
