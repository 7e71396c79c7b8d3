"""Commits operations one on top of the other, pushes once, and records what became of each."""

from contextlib import suppress
from dataclasses import dataclass, replace

import structlog
from sqlalchemy.exc import SQLAlchemyError

from app.adapters.cluster import ClusterError
from app.adapters.git import GitError, LostRace, Mirror, Protected
from app.clusters.connection import connect
from app.engine.reflection import Reflection, State
from app.messages import Failure, Message, message
from app.operations import history, live, outcomes
from app.operations.commit import commits, unwritten_rows
from app.operations.commit.redo import holds, redo
from app.operations.models import Operation
from app.operations.proposals import merges
from app.operations.proving import Prover, binding_of
from app.platform.db import now, session
from app.repos import connection
from app.repos.models import Repo

RACES = 5
UNCONFIRMED = "unreachable.unconfirmed"
_LOST_RACE = "push_refused.lost_race"
_AT_THE_PUSH = ("push_refused", "key_read_only")

log = structlog.get_logger()


def branch_for(operation: Operation, repo: Repo) -> str:
    if operation.commit and operation.branch:
        return operation.branch  # a push there may have landed
    if operation.forecast and not outcomes.is_for_the_repo(operation.forecast):
        return repo.branch  # it only looks
    if earlier := merges.touching(operation, operation.forecast.files if operation.forecast else []):
        return str(earlier[0].branch)
    by_proposal = operation.cluster.binding is not None and operation.cluster.binding.delivery == "proposal"
    return merges.own_branch(operation, repo) if by_proposal else repo.branch


def deliver(mirror: Mirror, repo: Repo, branch: str, batch: list[Operation]) -> None:
    try:
        _race(mirror, repo, branch, batch)
    except GitError as error:
        if error.passing or error.message.code != "push_refused":
            raise
        if len(batch) > 1:  # one at a time, since the refusal may be of a single commit
            deliver(mirror, repo, branch, batch[:1])
        elif isinstance(error, Protected) and branch == repo.branch:
            repo.last_push_refused = True
            _race(mirror, repo, merges.own_branch(batch[0], repo), batch)
        else:
            raise


def give_up(operation: Operation, reason: Message) -> None:
    """Joins the caller's transaction."""
    _end_unwritten(operation, _unwritten(operation, reason))


def _unwritten(operation: Operation, reason: Message) -> Reflection:
    approved = operation.forecast or outcomes.without_repo_work(operation, State.REFLECTED)
    had_its_second_look = operation.commit or (reason.code in _AT_THE_PUSH and reason.key != _LOST_RACE)
    return outcomes.not_written(approved if had_its_second_look else outcomes.not_looked_for(approved, reason), reason)


def _end_unwritten(operation: Operation, outcome: Reflection) -> None:
    """If a commit was sent, `doubts` goes on looking for it."""
    was_sent = operation.commit
    outcomes.record(operation, outcome)
    operation.due_at = now() if was_sent else None


def confirm(mirror: Mirror, repo: Repo, operation: Operation) -> bool:
    """Records an operation that was given up as written after all, if its commit has arrived."""
    for branch in sorted(mirror.remote_heads(repo.branch, str(operation.branch)), key=lambda name: name != repo.branch):
        head = mirror.fetch(branch)
        if step := _landed(mirror, operation, head):
            _record(step, repo, branch, head)
            return True
    return False


def rule_out(operation: Operation) -> None:
    """Its commit did not arrive, and no longer can."""
    reason, operation.due_at = operation.outcome and operation.outcome.reason, None
    if reason and reason.key.startswith(UNCONFIRMED):
        give_up(operation, replace(reason, key=reason.key.partition("/")[2]))


def _race(mirror: Mirror, repo: Repo, branch: str, batch: list[Operation]) -> None:
    for lost in range(RACES - 1):
        with suppress(LostRace):
            return _push(mirror, repo, branch, batch)
        if lost:  # a busy rival leaves no time for a long stack of commits
            batch = batch[: max(1, len(batch) // 4)]
    return _push(mirror, repo, branch, batch)


@dataclass
class _Step:
    operation: Operation
    outcome: Reflection
    commit: str | None = None
    is_written: bool = True  # by that commit, or because the branch has it already
    looked: Reflection | None = None  # the forecast, after the second look


def _push(mirror: Mirror, repo: Repo, branch: str, batch: list[Operation]) -> None:
    on_proposal = branch != repo.branch and branch in mirror.remote_heads(branch)
    start = branch if on_proposal else repo.branch
    head = tip = mirror.fetch(start, quick=True)
    sent_before = {operation: (operation.commit, operation.branch) for operation in batch}
    steps: list[_Step] = []
    for operation in batch:
        landed = _landed(mirror, operation, head) if operation.commit else None
        step = landed or _commit(mirror, repo, operation, tip, on_proposal)
        if steps and bool(step.outcome.edits) != (tip != head):
            break  # left for the next round, so that one that pushes nothing never shares the fate of a push
        if step.outcome.edits and step.commit:
            tip, operation.commit, operation.branch = step.commit, step.commit, branch
            operation.forecast = step.looked  # for whoever finds this commit later
        steps.append(step)
    if tip != head:
        session.commit()  # the intent, so that after a crash the commits are looked for
        if said := _send(mirror, tip, branch, sent_before):
            connection.learn_provider(repo, said)
        repo.last_push_refused &= branch != repo.branch
    elif mirror.fetch(start) != head:  # no push has confirmed the quick answer, and results rest on it
        raise LostRace(_LOST_RACE, branch=start)
    for step in steps:
        _record(step, repo, branch if on_proposal or tip != head else repo.branch, tip)
    session.commit()


def _send(mirror: Mirror, tip: str, branch: str, before: dict[Operation, tuple[str | None, str | None]]) -> str:
    try:
        return mirror.push(tip, branch)
    except GitError as error:
        if error.message.code != "unreachable":  # the remote said no to this push; an earlier one may still land
            for operation, sent in before.items():
                operation.commit, operation.branch = sent
            session.commit()
        raise


def _landed(mirror: Mirror, operation: Operation, head: str) -> _Step | None:
    """The trailer makes a repeat harmless."""
    if operation.forecast and (sha := commits.find(mirror, operation, head)):
        return _Step(operation, replace(outcomes.now_on_the_branch(operation.forecast, None), notes=[]), sha)
    return None


def _commit(mirror: Mirror, repo: Repo, operation: Operation, parent: str, on_proposal: bool) -> _Step:
    looked = None
    try:
        if operation.forecast is None:
            raise Failure("not_planned")
        tree = mirror.tree(parent)
        looked = unwritten_rows.take(operation, operation.forecast, tree)
        if on_proposal and unwritten_rows.is_due(looked):  # the reconciler reads the tracked branch
            looked = unwritten_rows.take(operation, looked, mirror.tree(mirror.fetch(repo.branch)))
        if not (outcomes.is_for_the_repo(operation.forecast) and outcomes.is_for_the_repo(looked)):
            return _Step(operation, looked, is_written=False)
        written = redo(operation, looked, tree)
    except GitError:
        raise
    except Failure as failure:
        outcome = outcomes.not_written(looked, failure.message) if looked else _unwritten(operation, failure.message)
        return _Step(operation, outcome, is_written=False)
    except SQLAlchemyError:
        raise
    except Exception:  # a fault that one edit brings out must not cost the others their commits
        log.exception("making an edit again failed", operation=operation.id)
        return _Step(operation, _unwritten(operation, Message("render_failed.fault")), is_written=False)
    if not written.edits:
        return _Step(operation, written)
    changes = [c for c, row in zip(operation.changes, written.rows, strict=True) if outcomes.is_written(row)]
    return _Step(
        operation, written, commits.make(mirror, repo, operation, parent, written.edits, changes), looked=looked
    )


def _record(step: _Step, repo: Repo, branch: str, tip: str) -> None:
    operation, outcome = step.operation, step.outcome
    operation.branch = branch
    if not step.is_written:
        _end_unwritten(operation, outcome)
        return
    outcome.notes = _undone(operation)
    if branch == repo.branch:
        outcomes.record(operation, outcome, step.commit)
    else:
        proposed = outcomes.not_on_the_branch(outcome, message("proposed", branch=branch, base=repo.branch))
        outcomes.record(operation, proposed, step.commit or tip)


def note_if_undone(operation: Operation) -> None:
    """Add to a reflected operation's card that a reconciler has undone it, unless git has moved on too."""
    outcome = operation.outcome
    if outcome and (notes := [n for n in _undone(operation) if n.code == "undone" and n not in outcome.notes]):
        with suppress(Failure):
            binding = binding_of(operation)
            mirror, changes = connection.mirror(binding.repo), [c.for_engine() for c in outcomes.reflected(operation)]
            found = Prover.of(operation, binding).prove(mirror.tree(mirror.fetch(binding.repo.branch)), changes)
            if not found.files and all(map(holds, found.rows)):
                operation.outcome = replace(outcome, notes=[*outcome.notes, *notes])


def _undone(operation: Operation) -> list[Message]:
    """A reconciler may have put the old value back before the commit reached it. What is read here stays out of git."""
    try:
        kube = connect(operation.cluster)
        undone = [c for c in operation.changes if not c.aside and live.is_undone(c, live.read(kube, c))]
    except ClusterError as error:
        return [error.message.leading_to("not_reread")]
    keys = {change: "undone.delete" if change.verb == "delete" else "undone" for change in undone}
    return [message(key, object=change.identity) for change, key in keys.items() if not history.later(change)]
