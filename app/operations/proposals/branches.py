"""Finds the open proposals that a new commit must build on, and keeps their branches from contradicting each other.

A plan that touches the same place as open proposals is made on the tracked branch with those merged in. Its commit goes
to all of them, so that whichever is merged, and in whatever order, the tracked branch gets the latest values.
"""

from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy import bindparam, select
from sqlalchemy.orm import selectinload

from app.adapters.git import LostRace, Mirror
from app.engine.merging import MergeConflict, replayed
from app.engine.tree import Tree
from app.operations.lifecycle import ProposalState, WriteState, move
from app.operations.models import Operation, Proposal, RepoWrite
from app.platform.db import now, session
from app.repos.models import Repo
from app.repos.service import records_of_remote

_WAITING = (
    select(Operation)
    .where(Operation.repo_id.in_(bindparam("repos", expanding=True)))
    .join(RepoWrite)
    .filter_by(state=WriteState.PROPOSED)
    .order_by(Operation.finished_at.desc(), Operation.id.desc())
    .options(selectinload(Operation.changes))
)


@dataclass
class EditBase:
    """What an edit is made on: the tracked branch's head, with some open proposals merged in."""

    head: str
    tree: Tree
    tips: dict[str, str] = field(default_factory=dict)  # of those proposals' branches, the latest first
    edits: dict[str, bytes | None] = field(default_factory=dict)  # that they make to `head`

    @property
    def branch(self) -> str | None:
        """The proposal that a commit on this base belongs to."""
        return next(iter(self.tips), None)


def own_branch(operation: Operation, repo: Repo) -> str:
    """Return the name of a new proposal. The random part keeps apart two installations that share a repo."""
    return f"{repo.proposal_prefix}operation-{operation.id}-{operation.plan_id}"


def waiting_in(*repo_ids: int) -> list[Operation]:
    """Return the operations that wait for a merge, the latest first."""
    return list(session.scalars(_WAITING, {"repos": repo_ids}))


def touching(operation: Operation, files: list[str], repo_id: int | None = None) -> list[Operation]:
    """Return the latest operation of each open proposal that holds one of these files or this operation's objects.

    It looks in the operation's repo unless given another, and under every record of that remote.
    """
    mine = {change.identity for change in operation.repo_changes}
    found: dict[str | None, Operation] = {}
    for other in waiting_in(*records_of_remote(repo_id or operation.repo_id)):
        is_same_cluster = other.cluster.server == operation.cluster.server
        same_object = is_same_cluster and mine & {change.identity for change in other.changes}
        proposal = other.proposal
        if proposal and not proposal.has_ended_at_provider and (same_object or set(files) & set(proposal.files)):
            found.setdefault(other.branch, other)
    return list(found.values())


def base_for(mirror: Mirror, head: str, proposed: list[Operation], *, offline: bool = False) -> EditBase:
    """Merge these operations' proposals into the head, in memory. One that conflicts is left out."""
    base, names = EditBase(head, mirror.tree(head)), [str(operation.branch) for operation in proposed]
    if names and not offline:
        existing = mirror.remote_heads(*names)
        names = [name for name in names if name in existing]
    for name in names:
        tip = (offline and mirror.head(name)) or mirror.fetch(name)
        if any(mirror.is_ancestor(tip, other) for other in base.tips.values()):
            base.tips[name] = tip
        elif fork := mirror.merge_base(head, tip):
            with suppress(MergeConflict):
                base.edits |= replayed(mirror.tree(fork), mirror.tree(tip), onto=base.tree)
                base.tree, base.tips[name] = mirror.tree(head).edited(dict(base.edits)), tip
    return base


def fast_forward_others(mirror: Mirror, operation: Operation, files: list[str], own: Proposal, tip: str) -> None:
    """Push a proposal's new commit to the other open proposals that it was built on."""
    touched = (other.proposal for other in touching(operation, files))
    others, same = {each.branch: each for each in touched if each and each.branch != own.branch}, [own]
    for name, old in mirror.remote_heads(*others).items() if others else ():
        if mirror.is_ancestor(old, tip):
            with suppress(LostRace):  # someone has just pushed there, and it is theirs now
                mirror.push(tip, name)
            _note_push(others[name], files)
            same.append(others[name])
    if len(same) > 1:  # each pull request must describe all that it now holds
        waiting = [other.id for other in waiting_in(*records_of_remote(own.repo_id)) if other.proposal in same]
        carried = sorted({operation.id, *waiting, *(its_id for each in same for its_id in each.carried_ids)})
        for proposal in same:
            proposal.carried_ids = carried


def opened(repo: Repo, branch: str, files: list[str]) -> Proposal:
    """Return the record of a proposal that has just got a commit to these files."""
    in_remote = Proposal.repo_id.in_(records_of_remote(repo.id))
    proposal = session.scalar(select(Proposal).filter_by(branch=branch).where(in_remote))
    proposal = proposal or Proposal(repo_id=repo.id, branch=branch, files=[], carried_ids=[])
    if proposal.state is not ProposalState.OPEN:
        move(proposal, ProposalState.OPEN)
    _note_push(proposal, files)
    return proposal


def _note_push(proposal: Proposal, files: list[str]) -> None:
    proposal.files, proposal.pushed_at = sorted({*proposal.files, *files}), now()
    if proposal.problem is None:  # else the provider may have asked for a pause
        proposal.check_at = now()
