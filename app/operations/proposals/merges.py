"""Learns what became of open proposals. A merge is recognised by content, so that squashes and rebases count."""

from contextlib import suppress
from dataclasses import dataclass, replace

from flask_babel import gettext as _
from sqlalchemy import select

from app.accounts.models import User
from app.adapters.forge import PullRequestState
from app.adapters.git import Mirror
from app.engine.merging import MergeConflict, replayed
from app.engine.reflection import Reflection, State
from app.kube import Change, applied, show_path
from app.messages import Message, message
from app.operations import basis, history, notices, outcomes, results, service, settlement
from app.operations.fields import overlaps_any
from app.operations.lifecycle import ProposalState, WriteState, move
from app.operations.models import Operation, PlannedChange, Proposal, RepoWrite
from app.operations.outcomes import write_of
from app.operations.proposals import branches
from app.operations.proving import OperationProver
from app.platform.db import now, session
from app.platform.errors import Conflict, Forbidden
from app.platform.queue import enqueue
from app.repos import connection
from app.repos.models import Repo
from app.repos.service import records_of_remote

_ARRIVED = (WriteState.WRITTEN, WriteState.OVERTAKEN)
_MERGED_WITHOUT = "proposal_closed.merged_without"


def look_for_merges(repo: Repo) -> dict[str, str]:
    """Look at each operation that waits for a merge in this repo, under whichever record of its remote.

    Return the heads of the branches involved.
    """
    waiting = branches.waiting_in(*records_of_remote(repo.id))
    if not waiting:
        return {}
    # Before the heads, so that these have the merge of a pull request that is known to be merged.
    states = {each: each.proposal.pull_request_state for each in waiting if each.proposal}
    mirror = connection.mirror(repo)
    # In this order: a branch that is deleted after its merge must not be missed by both looks.
    heads = mirror.remote_heads(repo.branch, *{str(operation.branch) for operation in waiting})
    known = mirror.head(repo.branch)
    head = known if known and known == heads.get(repo.branch) else mirror.fetch(repo.branch)
    has_news = False  # the latest come first, and the end of one can decide those before it
    for operation in waiting:
        ending = _ending(operation, states.get(operation), branch_exists=operation.branch in heads)
        if operation.proposed and (has_news or write_of(operation).checked_head != head or ending):
            with suppress(Conflict), service.committing():  # another worker saw it first
                _look_at(mirror, operation, head, ending)
        has_news |= not operation.proposed
    return heads


def _ending(operation: Operation, state: PullRequestState | None, *, branch_exists: bool) -> Message | None:
    """Return why no merge can come any more, or None if one can."""
    if state is PullRequestState.CLOSED:
        return message("proposal_closed.rejected", branch=operation.branch)
    if state is PullRequestState.MERGED:
        return message(_MERGED_WITHOUT, branch=operation.branch, base=operation.tracked_branch)
    return None if branch_exists else message("proposal_closed", branch=operation.branch)


def withdraw(actor: User, proposal: Proposal) -> None:
    """End a proposal that is in conflict, so that its operations can be planned again. A job tidies up."""
    waiting = [each for each in branches.waiting_in(*records_of_remote(proposal.repo_id)) if each.proposal is proposal]
    try:
        for operation in waiting:
            service.require_write(actor, operation)
    except Forbidden:
        raise Forbidden(_("This proposal also holds changes outside your grants. Ask an admin.")) from None
    with service.committing():
        _finish(proposal, ProposalState.WITHDRAWN)
        for operation in waiting:
            service.record(actor, "operation.proposal_withdrawn", operation, branch=proposal.branch)
            close(
                operation, message("proposal_closed.withdrawn", branch=proposal.branch, base=operation.tracked_branch)
            )
        enqueue("jobs.operations.look_for_merges", proposal.repo_id, background=True)


def close_all(repo_id: int) -> None:
    """End the proposals of a repo whose record is gone, since nobody can look for their merges any more."""
    for operation in branches.waiting_in(repo_id):
        with suppress(Conflict), service.committing():
            close(operation, Message("binding_changed.proposal"))


def close(operation: Operation, reason: Message) -> None:
    """Record that a proposed operation will not reach the tracked branch."""
    _end(operation, WriteState.UNWRITTEN, results.not_written(_result(operation), reason))


def _look_at(mirror: Mirror, operation: Operation, head: str, ending: Message | None) -> None:
    binding, write = operation.cluster.binding, write_of(operation)
    # An edited binding serves if it leads to this repo.
    if binding is None or (part := binding.part_in(operation.repo_id)) is None:
        close(operation, Message("binding_changed.proposal"))
        return
    search = _Search(mirror, operation, OperationProver.of(operation, binding), head)
    proposed = [change for change in operation.changes if change.row and results.is_written(change.row)]
    overtaken = {change: later for change in proposed if (later := _arrived_later(change))}
    rest = [left for change in proposed if (left := _without_fields_of(change, overtaken.get(change, [])))]
    if found := search.first_with([change.for_repo() for change in proposed]):
        _arrive(search, found, part.repo.branch)
    elif overtaken and (not rest or search.first_with(rest)):
        _overtake(operation, overtaken, part.repo.branch)
    elif ending and (search.could_render or not (search.prover.scope.unreachable or ending.key == _MERGED_WITHOUT)):
        close(operation, ending)
    elif search.could_render:
        write.checked_head = head


@dataclass
class _Search:
    """Looks through the commits that the tracked branch has gained since the last look."""

    mirror: Mirror
    operation: Operation
    prover: OperationProver
    head: str
    could_render: bool = True

    def first_with(self, changes: list[Change]) -> str | None:
        """Return the first commit that has all the changes, even if a later one has edited them again."""
        write = write_of(self.operation)
        since, files = write.checked_head or write.proposed_on, set(write.proposal.files if write.proposal else ())
        between = self.mirror.commits_since(since, self.head, files) if since else []
        found = next((commit for commit in dict.fromkeys([*between, self.head]) if self.has(commit, changes)), None)
        if found and found != self.head and self.was_there(changes):  # only its being there now means anything
            return self.head if self.has(self.head, changes) else None
        return found

    def was_there(self, changes: list[Change]) -> bool:
        """Return whether the tracked branch had the changes before they were proposed."""
        start = write_of(self.operation).proposed_on
        return bool(start and self.mirror.is_ancestor(start, self.head) and self.has(start, changes))

    def has(self, commit: str, changes: list[Change]) -> bool:
        if self.operation.only_removes_lines and write_of(self.operation).own_commit:
            return self._has_restored_lines(commit)
        has = self.prover.has(self.mirror.tree(commit), changes)
        self.could_render &= has is not None or commit != self.head
        # A declaration that a revert restores need not equal its object.
        restores = self.operation.reverted_operation and all(c.verb == "create" for c in self.operation.repo_changes)
        return bool(has or (has is False and restores and self._has_restored_lines(commit)))

    def _has_restored_lines(self, commit: str) -> bool:
        """Return whether a revert's own lines are there."""
        own, tree = write_of(self.operation).own_commit, self.mirror.tree
        if own and (parent := self.mirror.parent_of(own)):
            with suppress(MergeConflict):
                return not replayed(tree(parent), tree(own), onto=tree(commit))
        return False


def _arrive(search: _Search, found: str, tracked: str) -> None:
    operation, write = search.operation, write_of(search.operation)
    changes = [change.for_repo() for change in operation.changes if change.row and results.is_written(change.row)]
    if not search.was_there(changes):
        is_own_there = write.own_commit and search.mirror.is_ancestor(write.own_commit, found)
        reason, commit = message("merged", branch=write.branch), write.own_commit if is_own_there else found
    elif basis.binding_changed(operation):  # what the binding no longer reads would pass for deleted
        close(operation, Message("binding_changed"))
        return
    else:
        reason, commit = message("already_in_repo", branch=write.branch), None
    write.branch = tracked
    _end(operation, WriteState.WRITTEN, results.written(_result(operation), reason), commit)
    if commit:
        notices.merged(operation)


def _overtake(operation: Operation, overtaken: dict[PlannedChange, list[PlannedChange]], tracked: str) -> None:
    """End an operation whose proposal has arrived with later values in some of its fields."""
    write, reasons = write_of(operation), {}
    for change, (later, *_others) in overtaken.items():
        reasons[change] = message("superseded", operation=later.operation_id, object=change.identity)
        settlement.overtake(change, by=later)
    result = results.written(_result(operation), message("merged", branch=write.branch))
    pairs = zip(operation.changes, result.rows, strict=True)
    rows = [results.failed(row, reasons[change]) if change in reasons else row for change, row in pairs]
    write.branch = tracked
    result = replace(result, state=State.WRITE_FAILED, reason=next(iter(reasons.values())), rows=rows)
    _end(operation, WriteState.OVERTAKEN, result)
    if any(other.operation.commit for later in overtaken.values() for other in later):
        notices.merged(operation)


def _end(operation: Operation, state: WriteState, result: Reflection, commit: str | None = None) -> None:
    """Record the operation's result, and end its proposal if nothing else waits there."""
    outcomes.record(operation, state, result, commit)
    if proposal := operation.proposal:
        end_if_nothing_waits(proposal)


def end_if_nothing_waits(proposal: Proposal) -> None:
    if proposal.state is ProposalState.OPEN:
        states = {write.state for write in session.scalars(select(RepoWrite).filter_by(proposal_id=proposal.id))}
        if WriteState.PROPOSED not in states:
            _finish(proposal, ProposalState.CLOSED if states.isdisjoint(_ARRIVED) else ProposalState.MERGED)


def _finish(proposal: Proposal, state: ProposalState) -> None:
    move(proposal, state)
    proposal.ended_at = proposal.check_at = now()  # `watching` tidies up


def _result(operation: Operation) -> Reflection:
    return write_of(operation).result or outcomes.without_repo_work(operation, State.REFLECTED)


def _arrived_later(change: PlannedChange) -> list[PlannedChange]:
    """Return the later changes to the same fields that were proposed on top of this one and have arrived."""
    later = ((other, other.operation.write) for other in history.to_the_same_repo(change, history.later(change)))
    return [other for other, write in later if write and write.proposal_id and write.state in _ARRIVED]


def _without_fields_of(change: PlannedChange, later: list[PlannedChange]) -> Change | None:
    """Return what is left of a change once the later ones have taken their fields."""
    whole = change.for_repo()
    if not later:
        return whole
    if whole.before is None or whole.after is None:
        return None
    taken = [path for other in later for path in other.paths]
    fields = [field for field in whole.fields if not overlaps_any(show_path(field.path), taken)]
    return Change(whole.before, applied(whole.before, fields), whole.schema) if fields else None
