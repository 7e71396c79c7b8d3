"""Checks, at approval, that a deletion still takes away what its card showed.

The object itself is compared in `live.has_moved`. This compares the rest: what goes with it, and its declaration.
"""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import structlog

from app.accounts.models import User
from app.clusters.connection import connect
from app.engine.reflection import Reflection, Row, State
from app.messages import Failure
from app.operations import diffs, outcomes
from app.operations.commit.redo import COULD_NOT_LOOK
from app.operations.models import Operation, PlannedChange
from app.operations.plan import cautions
from app.operations.proposals import merges
from app.operations.proving import Prover, binding_of
from app.platform.db import session
from app.repos import connection

# In seconds. The apply happens whatever the repo's condition, and the commit is checked again before it is pushed.
REMOTE_PATIENCE = 3.0
RENDER_PATIENCE = 10.0

log = structlog.get_logger()


def require_as_shown(operation: Operation) -> None:
    """Raise a `stale` Failure if a deletion would now take away something else."""
    for change in operation.changes:
        if cautions.takes_typed_name(change) and not _has_same_contents(change):
            raise Failure("stale.contents", object=change.identity)
    shown = operation.forecast if operation.box and operation.approved_digest == operation.digest else None
    deleted = {c.identity for c in operation.changes if c.verb == "delete" and not c.aside}
    if shown and deleted and operation.base and (found := _forecast_on_a_newer_head(operation)):
        for change, before, now in zip(operation.changes, shown.rows, found.rows, strict=True):
            if change.identity in deleted and _is_declared_otherwise(before, now):
                raise Failure("stale.declaration", object=change.identity)
        has_grown = not (_edited_lines(found) <= _edited_lines(shown) and _referrers(found) <= _referrers(shown))
        if has_grown and outcomes.is_for_the_repo(shown):
            raise Failure("stale.repo_diff")


def _has_same_contents(change: PlannedChange) -> bool:
    """It asks as a planner, since an impersonated approver may be allowed to see more or less."""
    operation = change.operation
    planners = operation.planner_ids if operation.cluster.impersonate else operation.planner_ids[:1]
    clients = (connect(operation.cluster, session.get_one(User, each)) for each in planners)
    return any(cautions.about(kube, change) == change.warning for kube in clients)


def _forecast_on_a_newer_head(operation: Operation) -> Reflection | None:
    """Return None if the branch has not moved since planning, or cannot be read in time."""
    pool = ThreadPoolExecutor(1)
    try:
        binding = binding_of(operation)
        is_stacked = any(other.branch == operation.branch for other in merges.open_in(operation.repo_id))
        mirror = connection.mirror(binding.repo)
        branch = str(operation.branch) if is_stacked else binding.repo.branch
        head = pool.submit(mirror.fetch, branch).result(REMOTE_PATIENCE)
        if head == operation.base:
            return None
        prover = Prover.of(operation, binding)
        changes = [change.for_engine() for change in operation.changes if not change.aside]
        found = pool.submit(lambda: prover.prove(mirror.tree(head), changes)).result(RENDER_PATIENCE)
        return outcomes.with_rows_set_aside(operation, found)
    except (Failure, TimeoutError):
        return None
    except Exception:  # no fault in the repo half may stop an apply
        log.exception("checking a deletion's declaration failed", operation=operation.id)
        return None
    finally:
        pool.shutdown(wait=False)


def _is_declared_otherwise(shown: Row, found: Row) -> bool:
    """A declaration that has gone is no obstacle, since the repo then has the deletion already."""
    if found.state is State.NO_COUNTERPART or (found.reason and found.reason.code in COULD_NOT_LOOK):
        return False
    if shown.state is State.NO_COUNTERPART:
        return True
    return outcomes.is_written(shown) and found.replaced != shown.replaced


def _edited_lines(reflection: Reflection) -> Counter[tuple[str, str, str]]:
    files = diffs.files_of(reflection.diff)
    return Counter(
        (f.path, line.kind, line.text) for f in files for line in f.lines if line.kind in ("added", "removed")
    )


def _referrers(reflection: Reflection) -> set[tuple[str, ...]]:
    return {(note.key, *note.params.values()) for note in reflection.notes if note.code == "dangling_reference"}
