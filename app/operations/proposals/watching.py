"""The regular look at a repo's proposals: their pull requests, merges, conflicts, and tidying up after them."""

from contextlib import suppress
from datetime import timedelta

import structlog
from sqlalchemy import select, union, update

from app.adapters.forge import ForgeError
from app.adapters.git import GitError, Mirror
from app.engine.merging import MergeConflict, replayed
from app.operations.lifecycle import ProposalState, WriteState
from app.operations.models import Operation, Proposal, RepoWrite
from app.operations.proposals import merges, pull_requests
from app.platform import audit, leases
from app.platform.db import now, session
from app.platform.entitlement import gitops_licensed
from app.platform.queue import enqueue_now
from app.repos import connection
from app.repos.models import Repo

TIDY_FOR = timedelta(days=1)  # after a proposal's end; then what still fails is left as it is

log = structlog.get_logger()


def watch_all() -> None:
    """Enqueue a look for each repo that has proposals, so that one slow remote holds up no other."""
    proposed = select(Operation.repo_id).join(RepoWrite).filter_by(state=WriteState.PROPOSED)
    unfinished = select(Proposal.repo_id).where((Proposal.state == ProposalState.OPEN) | (Proposal.check_at <= now()))
    for repo_id in session.scalars(union(proposed, unfinished)).all():
        enqueue_now("jobs.operations.look_for_merges", repo_id or 0, background=True)


def look_at(repo_id: int) -> None:
    repo = session.get(Repo, repo_id)
    if repo is None:
        merges.close_all(repo_id)
        session.execute(update(Proposal).filter_by(repo_id=repo_id).values(check_at=None))
        session.commit()
        return
    with leases.held(f"merges:{repo_id}") as held, suppress(GitError):  # the next round looks again
        if held:
            pull_requests.follow([each for each in _open(repo) if not each.check_at or each.check_at <= now()])
            heads = merges.look_for_merges(repo)
            for proposal in _open(repo):
                _look_for_conflict(repo, proposal, heads)
                merges.end_if_nothing_waits(proposal)  # two workers may each have ended one of its last operations
                session.commit()
            ended = select(Proposal).filter_by(repo_id=repo_id).where(Proposal.state != ProposalState.OPEN)
            for proposal in session.scalars(ended.where(Proposal.check_at <= now())).all():
                _tidy(repo, proposal)


def _open(repo: Repo) -> list[Proposal]:
    found = select(Proposal).filter_by(repo_id=repo.id, state=ProposalState.OPEN)
    return list(session.scalars(found.order_by(Proposal.id)))


def _look_for_conflict(repo: Repo, proposal: Proposal, heads: dict[str, str]) -> None:
    """Ask git, not the provider, so that it also works where Yeke has no API credential."""
    head, tip = heads.get(repo.branch), heads.get(proposal.branch)
    if head and tip and proposal.compared != f"{head} {tip}":
        mirror = connection.mirror(repo)
        head, tip = _fetched(mirror, repo.branch, head), _fetched(mirror, proposal.branch, tip)
        is_in_conflict = bool(mirror.conflicts(tip, head))
        if is_in_conflict != proposal.is_in_conflict:
            pull_requests.refresh_cards(proposal)
        proposal.compared, proposal.is_in_conflict = f"{head} {tip}", is_in_conflict


def _tidy(repo: Repo, proposal: Proposal) -> None:
    """Remove a merged branch, and close a pull request that has nothing left to merge or was withdrawn."""
    proposal.check_at = proposal.problem = None
    try:
        is_removed = proposal.state is ProposalState.MERGED and gitops_licensed() and _remove_branch(repo, proposal)
        pull_requests.read_last_state(proposal, close=is_removed or proposal.state is ProposalState.WITHDRAWN)
    except (GitError, ForgeError) as error:
        log.warning("could not tidy up after a proposal", branch=proposal.branch, cause=error.message.key)
        may_pass = error.is_transient if isinstance(error, ForgeError) else error.passing
        if isinstance(error, ForgeError):
            proposal.problem = error.message
        if may_pass and proposal.ended_at and now() - proposal.ended_at < TIDY_FOR:
            wait = pull_requests.pause(proposal, error if isinstance(error, ForgeError) else None)
            proposal.check_at = now() + wait
    pull_requests.refresh_cards(proposal)
    session.commit()


def _remove_branch(repo: Repo, proposal: Proposal) -> bool:
    """Remove the branch unless it holds something that the tracked branch lacks. Return whether it is gone."""
    mirror = connection.mirror(repo)
    heads = mirror.remote_heads(repo.branch, proposal.branch)
    if proposal.branch not in heads:
        return True
    if proposal.branch == repo.branch:
        return False
    head, tip = (_fetched(mirror, branch, heads.get(branch)) for branch in (repo.branch, proposal.branch))
    fork = mirror.merge_base(head, tip)
    try:
        if fork is None or replayed(mirror.tree(fork), mirror.tree(tip), onto=mirror.tree(head)):
            return False
        mirror.delete(proposal.branch, tip)
    except MergeConflict:
        return False
    except GitError as error:
        if error.message.code != "push_refused":
            raise
        return False  # someone has just pushed there, or a rule keeps the branch
    audit.record(None, "repo.branch_removed", repo.name, branch=proposal.branch, commit=tip)
    return True


def _fetched(mirror: Mirror, branch: str, remote_head: str | None) -> str:
    return remote_head if remote_head and mirror.head(branch) == remote_head else mirror.fetch(branch)
