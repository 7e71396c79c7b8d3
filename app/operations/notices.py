"""What the webhook is told of an operation. A channel has many readers, so a notice is in English, and
says no more than the narrowest grant that opens the card would show.
"""

from app.engine.reflection import Reflection, State
from app.operations import titles, visibility
from app.operations.lifecycle import Status
from app.operations.models import Operation
from app.operations.wording import WORDING
from app.platform import outbox


def if_awaiting_approval(operation: Operation) -> None:
    """Announce a card that can be approved, once however often it is replanned."""
    if operation.status is Status.PLANNED:
        _announce("operation.awaiting_approval", operation, f"Planned by {operation.creator.username}, awaits approval")


def applied(operation: Operation) -> None:
    if operation.applies and operation.approver:
        _announce("operation.applied", operation, f"Approved by {operation.approver.username} and applied")


def if_reflected(operation: Operation, outcome: Reflection) -> None:
    if outcome.state is State.REFLECTED:
        _announce("operation.reflected", operation, "Now in the repo")


def merged(operation: Operation) -> None:
    _announce("operation.merged", operation, "Its proposal was merged")


def if_undone(operation: Operation) -> None:
    """Announce once that the reread after the push, or a drift read, found an object back in its old state."""
    result = operation.write.result if operation.write else None
    is_noted = result is not None and any(note.code == "undone" for note in result.notes)
    if is_noted or any(change.undone for change in operation.changes):
        _announce("operation.undone", operation, "Undone in the cluster, most likely by a reconciler")


def if_not_in_repo(operation: Operation, outcome: Reflection) -> None:
    """Announce a change that the repo lacks. It is sent once for each reason, so a closed proposal is news again."""
    if outcome.reason and any(change.unreflected for change in operation.changes):
        said = visibility.least_viewer_of(operation).redact(outcome.reason, WORDING).say(WORDING)
        why = {"state": outcome.state, "reason": outcome.reason.code, "message": said}
        _announce("operation.not_in_repo", operation, "Applied, but not in the repo", **why)


def of_time_up(operation: Operation, *, is_revert_planned: bool) -> None:
    """Tell the planner that a temporary change has run out: once, and once more after each extension."""
    ends_at = operation.time_limit and operation.time_limit.ends_at
    planner = operation.creator.username
    next_step = "The revert awaits approval." if is_revert_planned else "Yeke could not plan the revert."
    news = f"The time is up for a temporary change by {planner}"
    _announce("operation.time_up", operation, news, once_for=str(ends_at), planner=planner, message=next_step)


def _announce(event: str, operation: Operation, news: str, *, once_for: str = "", **why: str) -> None:
    """Add a notice for each destination that covers one of the operation's objects, and name only those."""
    about, cluster = f"{operation.id} {once_for or why.get('reason', '')}", operation.cluster.name
    for destination in outbox.subscribers(event, operation.cluster_id):
        covered = [change for change in operation.changes if destination.covers(change.namespace)]
        if not covered:
            continue
        is_whole = len(covered) == len(operation.changes)
        title = (operation.title if is_whole else titles.title(covered)).say(WORDING)
        # The sentence of a reason may be about any of the objects.
        said = why if is_whole or "reason" not in why else why | {"message": "The card says why."}
        text = f"{news}: {title} on {cluster}. {said.get('message', '')}".strip()
        data = {"operation": operation.id, "cluster": cluster, "title": title, **said}
        outbox.notify(destination, event, about, text, f"/operations/{operation.id}", **data)
