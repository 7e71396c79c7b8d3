"""An operation's commit: the approver is its author, and its trailers tie it to the card."""

from app.adapters.git import Mirror, Person
from app.engine.tree import Edits
from app.operations import titles
from app.operations.models import Operation, PlannedChange
from app.operations.wording import WORDING
from app.repos import connection
from app.repos.models import Repo

PLAN_TRAILER = "Yeke-Plan"


def make(
    mirror: Mirror, repo: Repo, operation: Operation, parent: str, edits: Edits, written: list[PlannedChange]
) -> str:
    approver = operation.approver or operation.creator
    author, committer = Person(approver.name, approver.email), connection.committer(repo)
    return mirror.commit(parent, edits, _message(operation, written), author, committer, connection.signing_key(repo))


def find(mirror: Mirror, operation: Operation, head: str) -> str | None:
    """By the digest, which no other installation's operation of the same number has."""
    return mirror.find_trailer(head, operation.base, PLAN_TRAILER, str(operation.approved_digest))


def _message(operation: Operation, written: list[PlannedChange]) -> str:
    paragraphs = [
        [titles.title(written).say(WORDING)],
        [f"- {titles.title_of(change).say(WORDING)}" for change in written if len(written) > 1],
        [f"Reason: {operation.reason}"] if operation.reason else [],
        [f"Yeke-Operation: {operation.id}", f"{PLAN_TRAILER}: {operation.approved_digest}"],
    ]
    # No line starts with what a user typed, and none can be broken by it, so no trailer can be forged.
    return "\n\n".join("\n".join(" ".join(line.split()) for line in lines) for lines in paragraphs if lines) + "\n"
