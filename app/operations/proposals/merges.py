"""Commits that wait on a proposal branch. A merge is recognised by content, so that squashes and rebases count."""

from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import bindparam, select

from app.adapters.git import Mirror
from app.engine.tree import Tree
from app.kube import Change, applied, show_path
from app.messages import Message, message
from app.operations import basis, history, outcomes, service
from app.operations.commit.redo import holds
from app.operations.models import Operation, PlannedChange
from app.operations.proving import Prover
from app.platform.db import session
from app.platform.errors import Conflict
from app.repos import connection
from app.repos.models import Repo

_ARRIVED = ("merged", "already_in_repo")
_OPEN = select(Operation).filter_by(proposed=True, repo_id=bindparam("repo")).order_by(Operation.approved_at.desc())


def own_branch(operation: Operation, repo: Repo) -> str:
    """The random part keeps two installations that share a repo from meeting on one name."""
    return f"{repo.proposal_prefix}operation-{operation.id}-{operation.salt[:6]}"


def open_in(repo_id: int | None) -> list[Operation]:
    """The latest first."""
    return list(session.scalars(_OPEN, {"repo": repo_id}))


def touching(operation: Operation, files: list[str]) -> list[Operation]:
    """The latest operation of each open proposal that holds one of these files or of this operation's objects."""
    mine = {change.identity for change in operation.changes if not change.aside}
    found: dict[str | None, Operation] = {}
    for other in open_in(operation.repo_id):
        same_object = other.cluster_id == operation.cluster_id and mine & {change.identity for change in other.changes}
        if same_object or (other.outcome and set(files) & set(other.outcome.files)):
            found.setdefault(other.branch, other)
    return list(found.values())


def look_for_merges(repo: Repo) -> None:
    waiting = open_in(repo.id)
    if not waiting:
        return
    mirror = connection.mirror(repo)
    # In this order: a branch that is deleted after its merge must not be missed by both looks.
    heads = mirror.remote_heads(repo.branch, *{str(operation.branch) for operation in waiting})
    known = mirror.head(repo.branch)
    head = known if known and known == heads.get(repo.branch) else mirror.fetch(repo.branch)
    starts = {operation.branch: operation.base for operation in waiting}  # the earliest stays
    shortened = set()  # the end of a later operation can decide the earlier ones on its branch
    for operation, branch in [(operation, operation.branch) for operation in waiting]:
        if operation.proposed and (operation.merge_checked != head or branch not in heads or branch in shortened):
            with suppress(Conflict), service.committing():  # another worker saw it first
                _look_at(mirror, operation, head, starts[branch], branch_exists=branch in heads)
        if not operation.proposed:
            shortened.add(branch)


def close_all(repo_id: int) -> None:
    """Without the repo's record nobody can look for their merges any more."""
    for operation in open_in(repo_id):
        with suppress(Conflict), service.committing():
            _end(operation, Message("binding_changed.proposal"))


def _look_at(mirror: Mirror, operation: Operation, head: str, start: str | None, *, branch_exists: bool) -> None:
    """`start` is where the tracked branch was when the proposal began."""
    binding = operation.cluster.binding  # an edited binding serves as well, as long as it leads to this repo
    if binding is None or binding.repo_id != operation.repo_id:
        _end(operation, Message("binding_changed.proposal"))
        return
    prover = Prover.of(operation, binding)
    changes = [rest for change in _written(operation) if (rest := _not_overwritten(change))]
    if is_there := _has(prover, mirror.tree(head), changes):
        was_there = start and mirror.is_ancestor(start, head) and _has(prover, mirror.tree(start), changes)
        reason = _why_it_was_there(operation) if was_there else message("merged", branch=operation.branch)
        _settle(operation, reason, binding.repo.branch, head)
    elif not branch_exists:
        _end(operation, message("proposal_closed", branch=operation.branch))
    elif is_there is not None:
        operation.merge_checked = head


def _why_it_was_there(operation: Operation) -> Message:
    """What the tracked branch had before the proposal began is no sign of a merge."""
    later = [other for change in _written(operation) for other in _arrived_later(change)]
    if any(_arrived_from(other.operation, ["merged"]) for other in later):
        return message("merged", branch=operation.branch)
    if later:
        return message("superseded", operation=later[0].operation_id, object=later[0].identity)
    if basis.binding_changed(operation):  # what it no longer reads would pass for deleted
        return Message("binding_changed")
    return message("already_in_repo", branch=operation.branch)


def _settle(operation: Operation, reason: Message, tracked: str, head: str) -> None:
    if operation.outcome and reason.code in _ARRIVED:
        operation.branch = tracked
        outcomes.record(operation, outcomes.now_on_the_branch(operation.outcome, reason), head)
    else:
        _end(operation, reason)


def _end(operation: Operation, reason: Message) -> None:
    if operation.outcome:
        outcomes.record(operation, outcomes.not_written(operation.outcome, reason))


def _written(operation: Operation) -> list[PlannedChange]:
    pairs = zip(operation.changes, operation.outcome.rows, strict=True) if operation.outcome else ()
    return [change for change, row in pairs if outcomes.is_written(row)]


def _has(prover: Prover, tree: Tree, changes: list[Change]) -> bool | None:
    """None where the repo could not be rendered."""
    found = prover.prove(tree, changes)
    if found.reason and found.reason.code in ("render_failed", "limit"):
        return None
    return not found.files and all(map(holds, found.rows))


def _not_overwritten(change: PlannedChange) -> Change | None:
    """Leaves out the fields that a later commit on the same proposal has set again."""
    whole, later = change.for_engine(), _arrived_later(change)
    if not later:
        return whole
    if whole.before is None or whole.after is None:
        return None
    taken = [path for other in later for path in other.paths]
    fields = [field for field in whole.fields if not any(history.overlap(show_path(field.path), p) for p in taken)]
    return Change(whole.before, applied(whole.before, fields), whole.schema) if fields else None


def _arrived_later(change: PlannedChange) -> list[PlannedChange]:
    """Later changes to the same fields, on the same proposal, that the tracked branch has."""
    return [other for other in history.later(change) if _arrived_from(other.operation) == change.operation.branch]


def _arrived_from(operation: Operation, codes: Sequence[str] = _ARRIVED) -> str | None:
    reasons = (row.reason for row in operation.outcome.rows) if operation.outcome else ()
    return next((reason.params.get("branch") for reason in reasons if reason and reason.code in codes), None)
