"""The repo half of a plan, worked out by a job while the card is already open."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from threading import Semaphore

import structlog
from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from app.adapters.git import GitError, Mirror
from app.bindings.checkouts import Checkouts
from app.bindings.models import Binding, Delivery
from app.engine import mounts
from app.engine.reflection import Reflection, State
from app.engine.tree import Tree
from app.messages import Failure, Message, message
from app.operations import basis, history, notices, outcomes, results, service
from app.operations.lifecycle import Status, move
from app.operations.models import Operation
from app.operations.plan import choosing_repo, offers, other_bindings
from app.operations.proposals import branches, merges, pull_requests
from app.operations.proving import OperationProver, binding_of
from app.platform import leases
from app.platform.db import now, session
from app.platform.errors import Conflict
from app.platform.queue import enqueue_now
from app.repos import connection
from app.repos.service import records_of_remote

REMOTE_PATIENCE = 2.0  # seconds; then the mirror serves, and the card says how old it is
AT_ONCE = 3  # for one repo in one process, so that a slow remote cannot take all of a worker's threads

log = structlog.get_logger()
_room: defaultdict[int | None, Semaphore] = defaultdict(lambda: Semaphore(AT_ONCE))


def lease_name(operation_id: int, version: int) -> str:
    return f"forecast:{operation_id}:{version}"  # a replan need not wait for the forecast that it made useless


def make(operation_id: int) -> None:
    """Work out and store the forecast of an operation that is being planned."""
    operation = service.find(operation_id)
    if operation is None or operation.status is not Status.PLANNING:
        return
    repo_id = operation.repo_id
    if _room[repo_id].acquire(blocking=False):  # else one of those in progress enqueues it
        try:
            _make(operation)
        finally:
            _room[repo_id].release()
        _enqueue_the_next(repo_id)


def _enqueue_the_next(repo_id: int | None) -> None:
    planning = select(Operation.id, Operation.version).filter_by(status=Status.PLANNING, repo_id=repo_id)
    if waiting := session.execute(planning.order_by(Operation.planned_at)).all():
        working = leases.live()
        for its_id in [its_id for its_id, version in waiting if lease_name(its_id, version) not in working][:AT_ONCE]:
            enqueue_now("jobs.operations.forecast", its_id)


def _make(operation: Operation) -> None:
    version = operation.version
    with leases.held(lease_name(operation.id, version)) as held:
        if not held:
            return
        finding = _failed(operation, Message("render_failed.deaths")) if held.is_hopeless else _attempt(operation)
        if operation.version == version:  # a rollback on the way reads it again, perhaps as a newer plan
            _store(operation, finding)
    if finding.mirror:  # for the commit or the next plan; last, so that it takes nothing from this one
        finding.mirror.stand_by()


@dataclass
class Finding:
    reflection: Reflection
    base: str | None = None
    tracked_branch: str | None = None
    proposal_branch: str | None = None
    is_from_old_mirror: bool = False
    advice: dict[str, str | None] = field(default_factory=dict)
    mirror: Mirror | None = None
    repo_id: int | None = None


def _attempt(operation: Operation) -> Finding:
    try:
        return _Forecaster(operation, binding_of(operation)).find()
    except Failure as failure:
        return _failed(operation, failure.message)
    except OperationalError:  # the database is away, and the sweeper will enqueue it again
        raise
    except Exception:  # the card must not wait for ever, and the change can still be applied
        session.rollback()
        log.exception("forecast failed", operation=operation.id)
        return _failed(operation, Message("render_failed.fault"))


def _failed(operation: Operation, reason: Message) -> Finding:
    return Finding(outcomes.without_repo_work(operation, State.WRITE_FAILED, reason))


def _store(operation: Operation, finding: Finding) -> None:
    forecast = finding.reflection
    with suppress(Conflict), service.committing():  # it was replanned, discarded or applied meanwhile
        operation.forecast, operation.advice = forecast, finding.advice
        offers.take_the_repos_order(operation, forecast)
        operation.base, operation.tracked_branch = finding.base, finding.tracked_branch
        operation.proposal_branch, operation.repo_id = finding.proposal_branch, finding.repo_id or operation.repo_id
        if operation.applies or results.is_for_the_repo(forecast):
            move(operation, Status.PLANNED)
            operation.digest = basis.digest(operation, with_repo_diff=True)
        else:
            move(operation, Status.INVALID)
            operation.problem = Message("nothing_to_commit")
            if finding.base:
                outcomes.pass_on_absence(operation, forecast)
        if operation.applies and (forecast.state is State.WRITE_FAILED or finding.is_from_old_mirror):
            operation.apply_now_from = now()
        elif not operation.offers_apply_now:
            operation.apply_now_from = None
        reason = (operation.reflection or forecast).reason
        details = {"would_write": forecast.files, "remark": reason and reason.code, "branch": operation.branch}
        service.record(
            None, "operation.forecast", operation, **details, **service.repo_detail(operation), digest=operation.digest
        )
        notices.if_awaiting_approval(operation)


class _Forecaster:
    def __init__(self, operation: Operation, binding: Binding) -> None:
        self.operation, self.queued = operation, history.queued_for(operation)  # first, so that none slips between
        checkouts = Checkouts.besides(binding, None if binding.other_repos else binding.repo_id, REMOTE_PATIENCE)
        mount = choosing_repo.choose(operation, checkouts) if binding.other_repos else mounts.FIRST
        self.part = binding.mounts[mount]
        self.repo = self.part.repo
        self.mirror: Mirror = connection.mirror(self.repo)
        self.prover = OperationProver.over(operation, checkouts.trusting(mount), mount)

    def find(self) -> Finding:
        head, found, silence = self._on_tracked_branch()
        if not silence and branches.waiting_in(*records_of_remote(self.repo.id)):
            pull_requests.read_states(branches.touching(self.operation, found.files, self.repo.id))
            merges.look_for_merges(self.repo)
        found, base = self._with_open_proposals(found, head, offline=bool(silence))
        if silence:
            self._admit_age(found, silence)
        found.notes += other_bindings.notes(self.operation, self.repo, base.tree, found.files)
        unfetched = (repo for repo in self.prover.scope.repos if repo.mount in self.prover.scope.unreachable)
        found.notes += [message("old_mirror.other", repo=repo.name) for repo in unfetched if found.files]
        proposal = base.branch if results.is_for_the_repo(found) else None
        if found.files and not proposal:
            if self.part.delivery is Delivery.PROPOSAL:
                proposal = branches.own_branch(self.operation, self.repo)
            elif self.repo.last_push_refused:
                found.notes.append(message("last_push_refused", base=self.repo.branch))
        advice = self.prover.advice
        return Finding(found, head, self.repo.branch, proposal, bool(silence), advice, self.mirror, self.repo.id)

    def _with_open_proposals(
        self, found: Reflection, head: str, *, offline: bool
    ) -> tuple[Reflection, branches.EditBase]:
        """Return the forecast on top of the open proposals that touch the same place, and what it is made on."""
        touching = branches.touching(self.operation, found.files, self.repo.id)
        base = branches.base_for(self.mirror, head, touching, offline=offline)
        if base.branch:
            on_top = self._prove(base.tree, head)
            if results.needs_no_edit(found) and results.needs_no_edit(on_top):  # merged or not, the repo has it
                return found, branches.base_for(self.mirror, head, [])
            found = on_top
        found.notes += [message("open_proposal", branch=other.branch, operation=other.id) for other in touching]
        return found, base

    def _on_tracked_branch(self) -> tuple[str, Reflection, GitError | None]:
        """Return the head, the forecast on it, and why the remote was silent. The mirror serves while it is asked."""
        known = self.mirror.head(self.repo.branch)
        if known is None:
            head = self.mirror.fetch(self.repo.branch)
            return head, self._prove(self.mirror.tree(head), head), None
        asking = ThreadPoolExecutor(1)
        answer = asking.submit(self.mirror.fetch, self.repo.branch, quick=True)
        asking.shutdown(wait=False)
        found = self._prove(self.mirror.tree(known), known)
        try:
            head = answer.result(REMOTE_PATIENCE)
        except TimeoutError:
            return known, found, GitError("unreachable.timeout", server=self.repo.address.server)
        except GitError as error:
            if not error.passing:
                raise
            return known, found, error
        return head, found if head == known else self._prove(self.mirror.tree(head), head), None

    def _prove(self, tree: Tree, head: str) -> Reflection:
        for earlier in self.queued:  # their commits will come first
            if earlier.operation.repo_id in records_of_remote(self.repo.id):
                tree = tree.edited(self.prover.edits_for(tree, earlier))
        recent = partial(self.mirror.history, head)
        found = self.prover.prove(tree, self.operation.repo_changes, recent, with_offers=True)
        return outcomes.with_skipped_rows(self.operation, found)

    def _admit_age(self, found: Reflection, silence: GitError) -> None:
        """Note how old the mirror is. It is not trusted to say that nothing is declared."""
        if found.state is State.NO_COUNTERPART:
            raise silence
        checked = self.mirror.checked_at(self.repo.branch) or now()
        found.notes.append(message("old_mirror", checked=f"{checked:%Y-%m-%d %H:%M} UTC"))
