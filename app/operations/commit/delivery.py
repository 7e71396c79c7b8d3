"""Commits queued operations, pushes them to the tracked branch or to a proposal, and records what became of each."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile

import structlog
from sqlalchemy.exc import SQLAlchemyError

from app.adapters.git import GitError, LostRace, Mirror, Protected
from app.bindings.models import Delivery
from app.engine.reflection import Reflection, State
from app.engine.tree import Tree
from app.messages import Failure, Message
from app.operations import outcomes, results
from app.operations.commit import commits, unwritten_rows
from app.operations.commit.redo import redo
from app.operations.lifecycle import WriteState
from app.operations.models import Operation, PlannedChange
from app.operations.outcomes import write_of
from app.operations.proposals import branches
from app.operations.proving import OperationProver, binding_of
from app.platform.db import session
from app.repos import connection
from app.repos.models import Repo

RACES = 5

log = structlog.get_logger()


@dataclass
class _Step:
    """What one operation comes to on a given head."""

    operation: Operation
    result: Reflection
    is_written: bool = True  # by its edits, or because the files have it already
    commit: str | None = None

    @property
    def changes(self) -> list[PlannedChange]:
        pairs = zip(self.operation.changes, self.result.rows, strict=True)
        return [change for change, row in pairs if results.is_written(row)]


def deliver(mirror: Mirror, repo: Repo, batch: list[Operation]) -> None:
    """Deliver the first of these operations, and as many of the next as can share its push."""
    direct = list(takewhile(lambda operation: not _is_for_a_proposal(operation, repo), batch))
    if not direct:
        return _race(_propose, mirror, repo, batch[:1])
    try:
        _race(_push_to_tracked_branch, mirror, repo, direct)
    except GitError as error:
        if not error.refuses_the_commit:
            raise
        if len(direct) > 1:  # one at a time, since the refusal may be of a single commit
            deliver(mirror, repo, direct[:1])
        elif isinstance(error, Protected):
            repo.last_push_refused = True
            _race(_propose, mirror, repo, direct)
        else:
            raise


def give_up(operation: Operation, reason: Message) -> None:
    """Record, in the caller's transaction, that the operation is not written."""
    _record_unwritten(operation, _failed(operation, reason))


def confirm(mirror: Mirror, repo: Repo, operation: Operation) -> bool:
    """Look for a commit that was sent, record it if it has arrived, and return whether it has."""
    names = mirror.remote_heads(repo.branch, write_of(operation).branch or repo.branch)
    for branch in sorted(names, key=lambda name: name != repo.branch):
        if step := _landed(mirror, operation, mirror.fetch(branch)):
            if branch == repo.branch:
                _record(step, branch)
            else:
                _record_proposed(mirror, repo, step, branch, step.commit, operation.base)
            return True
    return False


def rule_out(operation: Operation) -> None:
    """Record that a commit which was sent did not arrive, and no longer can."""
    if result := write_of(operation).result:
        outcomes.record(operation, WriteState.UNWRITTEN, result)


def _is_for_a_proposal(operation: Operation, repo: Repo) -> bool:
    write, forecast, binding = write_of(operation), operation.forecast, operation.cluster.binding
    if write.is_sent:
        return write.branch != repo.branch  # a push there may have landed
    if forecast is None or not results.is_for_the_repo(forecast):
        return False  # it only looks
    part = binding.part_in(repo.id) if binding else None
    return bool((part and part.delivery is Delivery.PROPOSAL) or branches.touching(operation, forecast.files))


def _race(
    push: Callable[[Mirror, Repo, list[Operation]], None], mirror: Mirror, repo: Repo, batch: list[Operation]
) -> None:
    """Push, and start again from the new head each time that someone else was quicker."""
    for lost in range(RACES - 1):
        with suppress(LostRace):
            return push(mirror, repo, batch)
        if lost:  # a busy rival leaves no time for a long stack of commits
            batch = batch[: max(1, len(batch) // 4)]
    return push(mirror, repo, batch)


def _push_to_tracked_branch(mirror: Mirror, repo: Repo, batch: list[Operation]) -> None:
    """Commit the operations one on top of the other, and push once."""
    head = tip = mirror.fetch(repo.branch, quick=True)
    steps: list[_Step] = []
    for operation in batch:
        step = _landed(mirror, operation, head) or _prepare(operation, mirror.tree(tip))
        if steps and bool(step.result.edits) != (tip != head):
            break  # left for the next round, so that one that pushes nothing never shares the fate of a push
        if step.result.edits:
            tip = step.commit = commits.make(mirror, repo, operation, tip, step.result.edits, step.changes)
        steps.append(step)
    if tip != head:
        _send(mirror, repo, tip, repo.branch, steps)
        repo.last_push_refused = False
    elif mirror.fetch(repo.branch) != head:  # no push has confirmed the quick answer, and results rest on it
        raise LostRace("push_refused.lost_race", branch=repo.branch)
    for step in steps:
        _record(step, repo.branch)
    session.commit()


def _propose(mirror: Mirror, repo: Repo, batch: list[Operation]) -> None:
    """Commit one operation on top of the open proposals that touch the same place, or on a branch of its own."""
    (operation,) = batch
    if not (write_of(operation).is_sent and confirm(mirror, repo, operation)):
        head = mirror.fetch(repo.branch)
        touching = branches.touching(operation, operation.forecast.files if operation.forecast else [])
        base = branches.base_for(mirror, head, touching)
        step = _prepare(operation, base.tree, tracked=mirror.tree(head) if base.branch else None)
        if step.is_written and (step.result.edits or (base.branch and not _has(mirror.tree(head), step))):
            branch = base.branch or branches.own_branch(operation, repo)
            tip = _parent_on(mirror, repo, base, step)
            if step.result.edits:
                tip = step.commit = commits.make(mirror, repo, operation, tip, step.result.edits, step.changes)
            if tip != base.tips.get(branch):
                _send(mirror, repo, tip, branch, [step] if step.commit else [])
            _record_proposed(mirror, repo, step, branch, tip, head)
        else:
            _record(step, repo.branch)
    session.commit()


def _has(tree: Tree, step: _Step) -> bool:
    prover = OperationProver.of(step.operation, binding_of(step.operation))
    return bool(prover.has(tree, [change.for_repo() for change in step.changes]))


def _parent_on(mirror: Mirror, repo: Repo, base: branches.EditBase, step: _Step) -> str:
    """Return the commit to build on. That is a merge if no single branch has the edited files as they were proved."""
    if not base.tips:
        return base.head
    first, *others = dict.fromkeys(base.tips.values())
    blobs = mirror.tree(first).blobs
    if not others and all(blobs.get(path) == base.tree.blobs.get(path) for path in step.result.edits):
        return first
    return commits.merge(mirror, repo, step.operation, base.head, base.edits, base.tips)


def _prepare(operation: Operation, tree: Tree, tracked: Tree | None = None) -> _Step:
    """Make the approved edit again on this tree. `tracked` is the tracked branch's, if that is another one."""
    checked = None
    try:
        if operation.forecast is None:
            raise Failure("not_planned")
        checked = unwritten_rows.revalidate(operation, operation.forecast, tree)
        if tracked:  # that is what the reconciler reads
            checked = unwritten_rows.revalidate(operation, checked, tracked)
        if not (results.is_for_the_repo(operation.forecast) and results.is_for_the_repo(checked)):
            return _Step(operation, checked, is_written=False)
        return _Step(operation, redo(operation, checked, tree))
    except (GitError, SQLAlchemyError):
        raise
    except Failure as failure:
        result = results.not_written(checked, failure.message) if checked else _failed(operation, failure.message)
        return _Step(operation, result, is_written=False)
    except Exception:  # a fault that one edit brings out must not cost the others their commits
        log.exception("making an edit again failed", operation=operation.id)
        return _Step(operation, _failed(operation, Message("render_failed.fault")), is_written=False)


def _send(mirror: Mirror, repo: Repo, tip: str, branch: str, steps: list[_Step]) -> None:
    """Record the intent, so that the commits are looked for after a crash, and push."""
    writes = [write_of(step.operation) for step in steps]
    before = [(write.is_sent, write.own_commit, write.branch) for write in writes]
    for write, step in zip(writes, steps, strict=True):
        write.is_sent, write.own_commit, write.branch = True, step.commit, branch
        write.proved = replace(step.result, edits={})
    session.commit()
    try:
        said = mirror.push(tip, branch)
    except GitError as error:
        if not error.may_have_arrived:  # the remote said no to this push; an earlier one may still land
            for write, earlier in zip(writes, before, strict=True):
                write.is_sent, write.own_commit, write.branch = earlier
            session.commit()
        raise
    if said:
        connection.learn_provider(repo, said)


def _landed(mirror: Mirror, operation: Operation, head: str) -> _Step | None:
    """Return the step of a commit that was sent earlier, if this branch has it. Its trailer tells."""
    write = write_of(operation)
    if (
        write.is_sent
        and (sent := write.proved or operation.forecast)
        and (sha := commits.find(mirror, operation, head))
    ):
        return _Step(operation, replace(results.written(sent, None), notes=[]), commit=sha)
    return None


def _record(step: _Step, tracked_branch: str) -> None:
    write = write_of(step.operation)
    if step.is_written:
        write.branch, write.own_commit = tracked_branch, step.commit
        outcomes.record(step.operation, WriteState.WRITTEN, step.result, step.commit, reread=True)
    else:
        _record_unwritten(step.operation, step.result)


def _record_proposed(mirror: Mirror, repo: Repo, step: _Step, branch: str, tip: str | None, head: str | None) -> None:
    write, proposal = write_of(step.operation), branches.opened(repo, branch, step.result.files)
    if tip:
        branches.fast_forward_others(mirror, step.operation, step.result.files, proposal, tip)
    write.proposal = proposal
    write.branch, write.own_commit, write.proposed_on = branch, step.commit, head
    outcomes.record(step.operation, WriteState.PROPOSED, step.result, step.commit, reread=True)


def _record_unwritten(operation: Operation, result: Reflection) -> None:
    """Record a result without a commit. If one was sent, `recovery.rechecks` goes on looking for it."""
    is_in_doubt = write_of(operation).is_sent and result.state is State.WRITE_FAILED
    outcomes.record(operation, WriteState.UNCONFIRMED if is_in_doubt else outcomes.state_of(result), result)


def _failed(operation: Operation, reason: Message) -> Reflection:
    """Return the result of a failed write. Only rows that were checked after the apply keep their "no counterpart"."""
    if checked := write_of(operation).proved:
        return results.not_written(checked, reason)
    approved = operation.forecast or outcomes.without_repo_work(operation, State.REFLECTED)
    return results.not_written(results.not_looked_for(approved, reason), reason)
