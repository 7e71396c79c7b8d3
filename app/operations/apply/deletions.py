"""Checks, at approval, that a deletion still takes away what its card showed.

The object itself is compared in `live.has_moved`. This compares the rest: what goes with it, what uses it,
and its declaration.
"""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import structlog

from app.accounts.models import User
from app.adapters.cluster import Kube
from app.bindings.checkouts import Checkouts
from app.clusters.connection import connect
from app.engine.reflection import Reflection, Row, State
from app.messages import Failure
from app.operations import diffs, outcomes, results
from app.operations.basis import Stale
from app.operations.models import Operation, PlannedChange
from app.operations.plan import cautions, referrers
from app.operations.proposals import branches
from app.operations.proving import OperationProver, binding_of, repo_of
from app.platform.db import session
from app.repos import connection

# In seconds. The apply happens whatever the repo's condition, and the commit is checked again before it is pushed.
REMOTE_PATIENCE = 3.0
RENDER_PATIENCE = 10.0

log = structlog.get_logger()


def require_as_shown(operation: Operation) -> None:
    """Raise `Stale` if a deletion would now take away something else."""
    for change in operation.changes:
        if cautions.takes_typed_name(change) and not _has_same_contents(change):
            raise Stale("stale.contents", object=change.identity)
    if any(change.verb == "delete" for change in operation.changes) and _has_new_referrers(operation):
        raise Stale("stale.referrers")
    shown = operation.forecast if operation.reflect and operation.apply and operation.apply.includes_repo_diff else None
    deleted = {c.identity for c in operation.changes if c.verb == "delete" and not c.skip_reason}
    if shown and deleted and operation.base and (found := _forecast_on_a_newer_head(operation)):
        for change, before, now in zip(operation.changes, shown.rows, found.rows, strict=True):
            if change.identity in deleted and _is_declared_otherwise(before, now):
                raise Stale("stale.declaration", object=change.identity)
        has_grown = not (
            _edited_lines(found) <= _edited_lines(shown) and results.referrers(found) <= results.referrers(shown)
        )
        if has_grown and results.is_for_the_repo(shown):
            raise Stale("stale.repo_diff")


def _has_same_contents(change: PlannedChange) -> bool:
    return any(cautions.about(kube, change) == change.warning for kube in _as_planners(change.operation))


def _has_new_referrers(operation: Operation) -> bool:
    """Return whether a live object has begun to use what is deleted. A list that cannot be read stops no apply."""
    return all(
        any(note.key == "still_in_use" and note not in operation.referrers for note in referrers.notes(kube, operation))
        for kube in _as_planners(operation)
    )


def _as_planners(operation: Operation) -> Iterator[Kube]:
    """Yield the planners' clients, since an impersonated approver may be allowed to see more or less than they did."""
    planners = operation.planner_ids if operation.cluster.impersonate else operation.planner_ids[:1]
    return (connect(operation.cluster, session.get_one(User, each)) for each in planners)


def _forecast_on_a_newer_head(operation: Operation) -> Reflection | None:
    """Return None if the branch has not moved since planning, or cannot be read in time."""
    pool = ThreadPoolExecutor(1)
    try:
        binding, repo = binding_of(operation), repo_of(operation)
        mirror = connection.mirror(repo)
        head = pool.submit(mirror.fetch, repo.branch).result(REMOTE_PATIENCE)
        touching = branches.touching(operation, operation.forecast.files if operation.forecast else [])
        if head == operation.base and not touching:
            return None
        base = pool.submit(branches.base_for, mirror, head, touching).result(REMOTE_PATIENCE)
        others = Checkouts.besides(binding, repo.id, REMOTE_PATIENCE)
        prover = OperationProver.over(operation, others, binding.mount_of(repo.id))
        found = pool.submit(prover.prove, base.tree, operation.repo_changes).result(RENDER_PATIENCE)
        return outcomes.with_skipped_rows(operation, found)
    except (Failure, TimeoutError):
        return None
    except Exception:  # no fault in the repo half may stop an apply
        log.exception("checking a deletion's declaration failed", operation=operation.id)
        return None
    finally:
        pool.shutdown(wait=False)


def _is_declared_otherwise(shown: Row, found: Row) -> bool:
    """Return whether the declaration differs from the card's. One that has gone is fine: the repo has the deletion."""
    if found.state is State.NO_COUNTERPART or results.could_not_look(found):
        return False
    if shown.state is State.NO_COUNTERPART:
        return True
    return results.is_written(shown) and found.replaced != shown.replaced


def _edited_lines(reflection: Reflection) -> Counter[tuple[str, str, str]]:
    files = diffs.files_of(reflection.diff)
    return Counter(
        (f.path, line.kind, line.text) for f in files for line in f.lines if line.kind in ("added", "removed")
    )
