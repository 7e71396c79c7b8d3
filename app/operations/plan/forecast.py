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
from app.bindings.models import Binding, Delivery
from app.engine.reflection import Reflection, State
from app.messages import Failure, Message, message
from app.operations import basis, history, notices, outcomes, service
from app.operations.models import Operation, Status
from app.operations.plan import other_bindings
from app.operations.proposals import merges
from app.operations.proving import Prover, binding_of
from app.platform import leases
from app.platform.db import now, session
from app.platform.errors import Conflict
from app.platform.queue import enqueue_now
from app.repos import connection

REMOTE_PATIENCE = 2.0  # seconds; then the mirror serves, and the card says how old it is
AT_ONCE = 3  # for one repo in one process, so that a slow remote cannot take all of a worker's threads

log = structlog.get_logger()
_room: defaultdict[int | None, Semaphore] = defaultdict(lambda: Semaphore(AT_ONCE))


def lease_name(operation_id: int, version: int) -> str:
    return f"forecast:{operation_id}:{version}"  # a replan need not wait for the forecast that it made useless


def make(operation_id: int) -> None:
    operation = service.find(operation_id)
    if operation is None or operation.status is not Status.PLANNING:
        return
    repo_id = operation.repo_id
    if _room[repo_id].acquire(blocking=False):  # else one of those in progress rings for it
        try:
            _make(operation)
        finally:
            _room[repo_id].release()
        _ring_for_the_next(repo_id)


def _ring_for_the_next(repo_id: int | None) -> None:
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
    branch: str | None = None
    advice: dict[str, str | None] = field(default_factory=dict)
    mirror: Mirror | None = None


def _attempt(operation: Operation) -> Finding:
    try:
        return _Forecaster(operation, binding_of(operation)).find()
    except Failure as failure:
        return _failed(operation, failure.message)
    except OperationalError:  # the database is away, and the sweeper will ring again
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
        operation.base, operation.branch = finding.base, finding.branch
        if operation.applies or outcomes.is_for_the_repo(forecast):
            operation.status, operation.digest = Status.PLANNED, basis.digest(operation, with_repo_diff=True)
        else:
            operation.status, operation.problem = Status.INVALID, Message("nothing_to_commit")
            if (binding := operation.cluster.binding) and finding.branch == binding.repo.branch:
                outcomes.pass_on_absence(operation, forecast)
        if operation.applies and _has_failed(forecast):
            operation.apply_now_from = now()
        elif not operation.offers_apply_now:
            operation.apply_now_from = None
        details = {"would_write": forecast.files, "remark": forecast.reason and forecast.reason.code}
        service.record(None, "operation.forecast", operation, **details, branch=finding.branch, digest=operation.digest)
        notices.if_awaiting_approval(operation)


def _has_failed(forecast: Reflection) -> bool:
    """Also where the remote was silent, and the mirror stood in for it."""
    is_unwritten = forecast.state is State.WRITE_FAILED and not outcomes.is_proposed(forecast)
    return is_unwritten or any(note.code == "old_mirror" for note in forecast.notes)


class _Forecaster:
    def __init__(self, operation: Operation, binding: Binding) -> None:
        self.operation, self.binding, self.repo = operation, binding, binding.repo
        self.mirror: Mirror = connection.mirror(self.repo)
        self.prover = Prover.of(operation, binding)
        self.on_their_way = history.on_their_way(operation)  # before the head is read, so that none slips between

    def find(self) -> Finding:
        base, found, silence = self._on_tracked_branch()
        if not silence:
            merges.look_for_merges(self.repo)
        branch = self.repo.branch
        if earlier := merges.touching(self.operation, found.files):
            branch = str(earlier[0].branch)
            base = (silence and self.mirror.head(branch)) or self.mirror.fetch(branch)
            found = self._prove(base)
            found.notes += [message("open_proposal", branch=other.branch, operation=other.id) for other in earlier]
        elif self.binding.delivery is Delivery.PROPOSAL and found.files:
            branch = merges.own_branch(self.operation, self.repo)
        if silence:
            self._admit_age(found, silence)
        found.notes += other_bindings.notes(self.operation, self.binding, self.mirror.tree(base), found.files)
        return Finding(self._as_delivered(found, branch), base, branch, self.prover.advice, self.mirror)

    def _on_tracked_branch(self) -> tuple[str, Reflection, GitError | None]:
        """The engine works from the mirror while the remote is asked whether that is still its head."""
        known = self.mirror.head(self.repo.branch)
        if known is None:
            head = self.mirror.fetch(self.repo.branch)
            return head, self._prove(head), None
        asking = ThreadPoolExecutor(1)
        answer = asking.submit(self.mirror.fetch, self.repo.branch, quick=True)
        asking.shutdown(wait=False)
        found = self._prove(known)
        try:
            head = answer.result(REMOTE_PATIENCE)
        except TimeoutError:
            return known, found, GitError("unreachable.timeout", server=self.repo.address.server)
        except GitError as error:
            if not error.passing:
                raise
            return known, found, error
        return head, found if head == known else self._prove(head), None

    def _prove(self, commit: str) -> Reflection:
        tree = self.mirror.tree(commit)
        for earlier in self.on_their_way:  # their commits will come first
            tree = tree.edited(self.prover.prove(tree, [earlier.for_engine()]).edits)
        changes = [change.for_engine() for change in self.operation.changes if not change.aside]
        found = self.prover.prove(tree, changes, partial(self.mirror.history, commit))
        return outcomes.with_rows_set_aside(self.operation, found)

    def _admit_age(self, found: Reflection, silence: GitError) -> None:
        """An edit is proved again before it is pushed, but "not declared" would never be checked."""
        if found.state is State.NO_COUNTERPART:
            raise silence
        checked = self.mirror.checked_at(self.repo.branch) or now()
        found.notes.append(message("old_mirror", checked=f"{checked:%Y-%m-%d %H:%M} UTC"))

    def _as_delivered(self, found: Reflection, branch: str) -> Reflection:
        if branch != self.repo.branch and outcomes.is_for_the_repo(found):
            return outcomes.not_on_the_branch(found, message("proposed.forecast", branch=branch, base=self.repo.branch))
        if self.repo.last_push_refused and found.files:
            found.notes.append(message("last_push_refused", base=branch))
        return found
