"""What the webhook is told of an operation. A channel has many readers, so a notice is in English, and
says no more than the narrowest grant that opens the card would show.
"""

from app.engine.reflection import Reflection
from app.operations import visibility
from app.operations.lifecycle import Status
from app.operations.models import Operation
from app.operations.wording import WORDING
from app.platform import outbox


def if_awaiting_approval(operation: Operation) -> None:
    """Once for each card, however often it is replanned."""
    if operation.status is Status.PLANNED:
        _announce("operation.awaiting_approval", operation, f"Planned by {operation.creator.username}, awaits approval")


def if_not_in_repo(operation: Operation, outcome: Reflection) -> None:
    """Once for each reason, so a proposal that is closed unmerged is news again."""
    if outcome.reason and any(change.unreflected for change in operation.changes):
        said = visibility.least_viewer_of(operation).redact(outcome.reason, WORDING).say(WORDING)
        why = {"state": outcome.state, "reason": outcome.reason.code, "message": said}
        _announce("operation.not_in_repo", operation, "Applied, but not in the repo", **why)


def _announce(event: str, operation: Operation, news: str, **why: str) -> None:
    title, cluster = operation.title.say(WORDING), operation.cluster.name
    outbox.announce(
        event,
        f"{operation.id} {why.get('reason', '')}",
        f"{news}: {title} on {cluster}. {why.get('message', '')}".strip(),
        f"/operations/{operation.id}",
        cluster_id=operation.cluster_id,
        namespaces=[change.namespace for change in operation.changes],
        operation=operation.id,
        cluster=cluster,
        title=title,
        **why,
    )
