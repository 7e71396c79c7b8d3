"""The repo side's state: built from rows, one for each change, and recorded with its audit event."""

from dataclasses import replace

from app.engine.reflection import Reflection, Row, State
from app.messages import Message, message
from app.operations import notices
from app.operations.models import Operation, PlannedChange, Purpose, Status
from app.platform import audit
from app.platform.db import now
from app.platform.queue import enqueue


def row(change: PlannedChange, state: State, reason: Message | None) -> Row:
    return Row(*change.identity, change.verb, state, reason)


def without_repo_work(operation: Operation, state: State, reason: Message | None = None) -> Reflection:
    """Every change that is the repo's business gets this state, and the others keep their own."""
    rows = [row(c, State.NOT_APPLICABLE, c.aside) if c.aside else row(c, state, reason) for c in operation.changes]
    if all(change.aside for change in operation.changes):
        return Reflection(State.NOT_APPLICABLE, rows[0].reason, rows)
    return Reflection(state, reason, rows)


def with_rows_set_aside(operation: Operation, found: Reflection) -> Reflection:
    """The engine sees only the changes that are the repo's business."""
    rows = iter(found.rows)
    merged = [row(c, State.NOT_APPLICABLE, c.aside) if c.aside else next(rows) for c in operation.changes]
    return replace(found, rows=merged)


def not_written(reflection: Reflection, reason: Message) -> Reflection:
    return replace(not_on_the_branch(reflection, reason), diff="", files=[], notes=[])


def not_looked_for(forecast: Reflection, reason: Message) -> Reflection:
    """That nothing matched at planning is no result, if the repo could not be read after the apply."""
    rows = [
        replace(r, state=State.WRITE_FAILED, reason=reason) if r.state is State.NO_COUNTERPART else r
        for r in forecast.rows
    ]
    return replace(forecast, rows=rows)


def not_on_the_branch(reflection: Reflection, reason: Message) -> Reflection:
    rows = [replace(r, state=State.WRITE_FAILED, reason=reason) if is_written(r) else r for r in reflection.rows]
    return replace(reflection, state=State.WRITE_FAILED, reason=reason, rows=rows)


def now_on_the_branch(reflection: Reflection, reason: Message | None) -> Reflection:
    rows = [replace(r, state=State.REFLECTED, reason=reason) if is_written(r) else r for r in reflection.rows]
    undeclared = next((r for r in rows if r.state is State.NO_COUNTERPART), None)
    if undeclared:
        return replace(reflection, state=State.NO_COUNTERPART, reason=undeclared.reason, rows=rows)
    return replace(reflection, state=State.REFLECTED, reason=reason, rows=rows)


def is_written(said: Row | Reflection) -> bool:
    """On whichever branch."""
    return said.state is State.REFLECTED or is_proposed(said)


def is_proposed(said: Row | Reflection) -> bool:
    return said.reason is not None and said.reason.code == "proposed"


def is_for_the_repo(forecast: Reflection) -> bool:
    """Whether there is an edit to commit, or an "already there" to check again."""
    holds_nothing_back = forecast.reason is not None and forecast.reason.code == "not_declared"
    return bool(forecast.files) or is_written(forecast) or (holds_nothing_back and any(map(is_written, forecast.rows)))


def reflected(operation: Operation) -> list[PlannedChange]:
    """Return the changes that the tracked branch got."""
    pairs = zip(operation.changes, operation.outcome.rows, strict=True) if operation.outcome else ()
    return [change for change, its in pairs if its.state is State.REFLECTED]


def has_reached_git(operation: Operation) -> bool:
    """Whether the operation is done, and the tracked branch got what there was to write."""
    is_done = (
        operation.status is Status.DONE and operation.outcome and operation.outcome.state is not State.WRITE_FAILED
    )
    return bool(is_done and reflected(operation))


def amended(
    operation: Operation, outcome: Reflection, changes: list[PlannedChange], state: State, reason: Message
) -> Reflection:
    """The rows of these changes' objects get this state, and the others keep their own."""
    objects = {change.identity for change in changes}
    pairs = zip(operation.changes, outcome.rows, strict=True)
    return replace(outcome, rows=[row(c, state, reason) if c.identity in objects else its for c, its in pairs])


def record(operation: Operation, outcome: Reflection, commit: str | None = None) -> None:
    """Joins the caller's transaction."""
    operation.outcome, operation.commit, operation.finished_at = outcome, commit, now()
    operation.proposed, operation.due_at = is_proposed(outcome), None
    if operation.status is not Status.APPLY_FAILED:
        operation.status, operation.problem = Status.DONE, None
    for change, its in zip(operation.changes, outcome.rows, strict=True):
        if its.state is State.REFLECTED or (change.verb == "delete" and its.state is State.NO_COUNTERPART):
            change.unreflected = False
    reason = outcome.reason.code if outcome.reason else None
    details = {"state": outcome.state, "reason": reason, "branch": operation.branch, "commit": commit}
    audit.record(None, "operation.reflection", operation.cluster.name, operation=operation.id, **details)
    notices.if_not_in_repo(operation, outcome)
    if has_reached_git(operation):
        operation.due_at = now()  # in the same transaction, so that no crash loses the hand-over
        enqueue("jobs.operations.look_again", operation.id)
    if operation.purpose is Purpose.RETRY and operation.origin and outcome.state is State.REFLECTED:
        _pass_on(operation, operation.origin)


def _pass_on(retry: Operation, origin: Operation) -> None:
    """The first card must not go on saying that its change is missing from the repo."""
    if origin.outcome is None:
        return
    reason = message("retried", operation=retry.id)
    retried = [change for change in retry.changes if not change.aside]
    outcome = amended(origin, origin.outcome, retried, State.REFLECTED, reason)
    if all(change.aside or is_written(its) for change, its in zip(origin.changes, outcome.rows, strict=True)):
        outcome = Reflection(State.REFLECTED, reason, outcome.rows)
    origin.branch = retry.branch
    record(origin, outcome, retry.commit)


def pass_on_absence(retry: Operation, found: Reflection) -> None:
    """A retry that finds nothing declared has had the look that its first card could not."""
    origin = retry.origin if retry.purpose is Purpose.RETRY else None
    if origin is None or origin.outcome is None or origin.outcome.state is not State.WRITE_FAILED:
        return
    if len(found.rows) == len(origin.changes) and all(row.state is State.NO_COUNTERPART for row in found.rows):
        record(origin, Reflection(found.state, found.reason, found.rows))
