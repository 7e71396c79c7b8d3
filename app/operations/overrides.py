"""The overrides that Yeke added to a cluster's repo and that still stand, and the plan that removes one."""

from typing import Any

from flask_babel import gettext as _
from pydantic import BaseModel
from sqlalchemy import String, cast, or_, select

from app.accounts.models import User
from app.bindings import lookups
from app.bindings.checkouts import Checkouts
from app.bindings.models import Binding
from app.bindings.tools import tools_for
from app.clusters import grants
from app.clusters.models import Cluster
from app.engine import consequences, missing, mounts
from app.engine.merging import MergeConflict
from app.engine.reflection import Consequence
from app.engine.survey import Survey, survey
from app.kube import Change, Obj
from app.messages import Failure, Message
from app.operations import history, service
from app.operations.fields import overlaps_any
from app.operations.forms import MoreChanges, target_of
from app.operations.lifecycle import WriteState
from app.operations.models import Operation, PlannedChange, RepoWrite
from app.operations.plan import planning
from app.operations.proving import old_lines
from app.platform.db import session
from app.platform.entitlement import gitops_licensed
from app.platform.errors import Conflict
from app.repos.connection import mirror

MAX_LISTED = 200
_JOB, _SUBJECT = "jobs.operations.look_up_overrides", "overrides"
_NEW_OVERRIDES = ("input.new_replicas", "input.new_images", "input.new_patch", "input.new_transformer")


class StandingOverride(BaseModel):
    operation: int
    removal: list[dict[str, Any]] | None  # the changes that its removal makes; None if Yeke cannot take it out
    fields: list[str] = []  # those that would change. With none, the override no longer makes a difference


class StandingOverrides(BaseModel):
    problem: Message | None = None
    items: list[StandingOverride] = []


def listed(user: User, cluster: Cluster) -> tuple[list[tuple[Operation, StandingOverride]], Message | None] | None:
    """Return those that the user may see, oldest first, and why the repo could not be read. None while a job looks."""
    answer = lookups.ask(_binding_of(cluster), _SUBJECT, _JOB).answer
    if answer is None:
        return None
    found, granted = StandingOverrides.model_validate(answer), grants.namespaces(user, cluster)
    pairs = [(session.get_one(Operation, each.operation), each) for each in found.items]
    shown = [pair for pair in pairs if granted is None or all(c.namespace in granted for c in pair[0].changes)]
    return shown, found.problem


def plan_removal(actor: User, origin: Operation) -> Operation:
    """Plan to take an override out, and to give the cluster what the repo then renders."""
    service.require_write(actor, origin)
    found = StandingOverrides.model_validate(lookups.last_answer(_binding_of(origin.cluster), _SUBJECT) or {})
    removal = next((each.removal for each in found.items if each.operation == origin.id), None)
    if not removal:
        raise Conflict(_("Yeke knows of no override of this operation that it can remove. Open the list again."))
    operation = planning.new_operation(actor, origin.cluster, reason=f"Removes the override of operation {origin.id}")
    operation.origin, operation.removes_override, operation.reflect_choice = origin, True, True
    return planning.add(actor, operation, MoreChanges.parse({"changes": removal}))


def look_up(lookup_id: int) -> None:
    lookups.run(lookup_id, _standing)


def _binding_of(cluster: Cluster) -> Binding:
    if cluster.binding is None or not gitops_licensed():
        raise Conflict(_("This cluster is not bound to a repo, so it has no overrides."))
    return cluster.binding


def _standing(cluster: Cluster, binding: Binding, _subject: str) -> StandingOverrides:
    checkouts = Checkouts.of_all(binding)
    repo = survey(checkouts.tree(), checkouts.scope(cluster), tools_for(binding))
    found = StandingOverrides()
    for operation in _adding_overrides(binding):
        try:
            found.items += filter(None, [_as_it_stands(repo, checkouts, operation)])
        except Failure as failure:  # the others can still be listed
            found.problem = found.problem or failure.message
    return found


def _adding_overrides(binding: Binding) -> list[Operation]:
    result = cast(RepoWrite.result, String)
    written = select(Operation).join(RepoWrite).where(RepoWrite.state == WriteState.WRITTEN)
    bound = Operation.repo_id.in_([part.repo_id for part in binding.parts])
    written = written.where(Operation.cluster_id == binding.cluster_id, bound)
    adding = written.where(or_(*(result.contains(f'"{key}') for key in (*_NEW_OVERRIDES, "pins_value"))))
    found = session.scalars(adding.order_by(Operation.id.desc()).limit(MAX_LISTED)).unique().all()
    return [operation for operation in reversed(found) if all(map(_came_to_nothing, history.reverts_of(operation)))]


def _came_to_nothing(revert: Operation) -> bool:
    """Return whether it left the repo as it was, so that the override still stands."""
    return revert.write is not None and revert.write.state is WriteState.UNWRITTEN


def _as_it_stands(repo: Survey, checkouts: Checkouts, operation: Operation) -> StandingOverride | None:
    """Return the operation's override, or None if it is gone. Raises `Failure` if that cannot be told."""
    mount = checkouts.binding.mount_of(operation.repo_id)
    if mount not in checkouts.heads:
        raise Failure.of(checkouts.faults[mount])
    remote = mirror(checkouts.binding.mounts[mount].repo)
    sources = [found.source for change in operation.changes for found in repo.find(change.identity)]
    try:
        edits = old_lines(remote, history.writers_of_override(operation), remote.tree(checkouts.heads[mount]))
    except MergeConflict:
        edits = None
    if edits == {}:
        return None
    if not sources:
        for change in operation.changes:
            missing.check_could_look(repo, change.identity, Change(_named(change), _named(change)))
        return None
    if edits is None:
        return StandingOverride(operation=operation.id, removal=None)
    changes = consequences.of(repo, {mounts.outside(mount, path): old for path, old in edits.items()}, sources)
    if changes is None or not all(_is_its_own(operation, each) for each in changes):
        return StandingOverride(operation=operation.id, removal=None)
    first = operation.changes[0]
    unchanged = {"verb": "update", **target_of(_named(first)), "namespace": first.namespace, "patch": {}}
    fields = [field for each in changes for field in each.fields]
    return StandingOverride(
        operation=operation.id, removal=[each.request for each in changes] or [unchanged], fields=fields
    )


def _named(change: PlannedChange) -> Obj:
    """Return an object with only the change's kind and name, since its own may have been cleared."""
    return {"apiVersion": change.api_version, "kind": change.kind, "metadata": {"name": change.name}}


def _is_its_own(operation: Operation, consequence: Consequence) -> bool:
    change = operation.change_to(consequence.identity)
    is_update = change is not None and consequence.verb == "update"
    return is_update and all(change and overlaps_any(field, change.paths) for field in consequence.fields)
