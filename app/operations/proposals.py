"""Commits that wait on a proposal branch. A merge is recognised by content, so that squashes and rebases count."""

from contextlib import suppress

from sqlalchemy import select

from app.adapters.git import Mirror
from app.db import session
from app.engine.objects import Change, applied, show_path
from app.engine.reflection import Reflection
from app.engine.tree import Tree
from app.errors import Conflict
from app.messages import Message, message
from app.operations import history, outcomes, service
from app.operations.models import Operation, PlannedChange
from app.operations.proving import Prover
from app.operations.redo import holds
from app.repos import connection
from app.repos.models import Repo


def own_branch(operation: Operation, repo: Repo) -> str:
    """The random part keeps two installations that share a repo from meeting on one name."""
    return f"{repo.proposal_prefix}operation-{operation.id}-{operation.salt[:6]}"


def open_in(repo_id: int | None) -> list[Operation]:
    """The latest first."""
    waiting = select(Operation).filter_by(proposed=True, repo_id=repo_id)
    return list(session.scalars(waiting.order_by(Operation.approved_at.desc())))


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
    for operation in waiting:
        with suppress(Conflict), service.committing():  # another worker saw it first
            _look_at(mirror, operation, head, branch_exists=operation.branch in heads)


def close_all(repo_id: int) -> None:
    """Without the repo's record nobody can look for their merges any more."""
    for operation in open_in(repo_id):
        with suppress(Conflict), service.committing():
            _end(operation, Message("binding_changed.proposal"))


def _look_at(mirror: Mirror, operation: Operation, head: str, *, branch_exists: bool) -> None:
    if operation.outcome is None or (branch_exists and operation.merge_checked == head):
        return
    binding = operation.cluster.binding  # an edited binding serves as well, as long as it leads to this repo
    if binding is None or binding.repo_id != operation.repo_id:
        _end(operation, Message("binding_changed.proposal"))
    elif merged := _is_merged(Prover.of(operation, binding), mirror.tree(head), operation, operation.outcome):
        reason = message("merged", branch=operation.branch)
        operation.branch = binding.repo.branch
        outcomes.record(operation, outcomes.now_on_the_branch(operation.outcome, reason), head)
    elif not branch_exists:
        _end(operation, message("proposal_closed", branch=operation.branch))
    elif merged is not None:
        operation.merge_checked = head


def _end(operation: Operation, reason: Message) -> None:
    if operation.outcome:
        outcomes.record(operation, outcomes.not_written(operation.outcome, reason))


def _is_merged(prover: Prover, tree: Tree, operation: Operation, outcome: Reflection) -> bool | None:
    """None where the repo could not be rendered."""
    written = (c for c, row in zip(operation.changes, outcome.rows, strict=True) if outcomes.is_written(row))
    changes = [rest for change in written if (rest := _not_overwritten(change))]
    found = prover.prove(tree, changes)
    if found.reason and found.reason.code in ("render_failed", "limit"):
        return None
    return not found.files and all(map(holds, found.rows))


def _not_overwritten(change: PlannedChange) -> Change | None:
    """Leaves out the fields that a later commit on the same proposal, merged with it, has set again."""
    whole = change.for_engine()
    later = [other for other in history.later(change) if _merged_from(other.operation) == change.operation.branch]
    if not later:
        return whole
    if whole.before is None or whole.after is None:
        return None  # the later change, which did arrive, could not have without this one
    taken = [path for other in later for path in other.paths]
    fields = [field for field in whole.fields if not any(history.overlap(show_path(field.path), p) for p in taken)]
    return Change(whole.before, applied(whole.before, fields), whole.schema) if fields else None


def _merged_from(operation: Operation) -> str | None:
    reasons = (row.reason for row in operation.outcome.rows) if operation.outcome else ()
    return next((reason.params["branch"] for reason in reasons if reason and reason.code == "merged"), None)
