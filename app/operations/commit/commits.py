"""An operation's commit: the approver is its author, and its trailers tie it to the card."""

import re

from app.adapters.git import Mirror, Person
from app.engine.tree import Edits
from app.operations import durations, titles
from app.operations.models import Operation, PlannedChange
from app.operations.wording import WORDING
from app.repos import connection
from app.repos.models import Repo

PLAN_TRAILER = "Yeke-Plan"
# A word that makes a provider close or reopen the issue that follows it, as in "fixes #12" or "Closes: OPS-12".
_ISSUE_COMMAND = re.compile(
    r"\b(?:clos|fix|resolv|implement|reopen)\w*(?=:?\s*(?:issues?\s+)?(?:\S*[#!]\d|\w+-\d|https?://))", re.IGNORECASE
)


def make(
    mirror: Mirror, repo: Repo, operation: Operation, parent: str, edits: Edits, written: list[PlannedChange]
) -> str:
    return mirror.commit(parent, edits, _message(operation, written), *_signature(repo, operation))


def merge(mirror: Mirror, repo: Repo, operation: Operation, head: str, edits: Edits, tips: dict[str, str]) -> str:
    """Return a commit that merges proposal branches with the tracked branch's head. `edits` are on top of that."""
    first, *others = tips
    text = f"Merge {', '.join([repo.branch, *others])} into {first}\n\nOperation {operation.id} builds on them.\n"
    return mirror.commit(head, edits, text, *_signature(repo, operation), merging=list(dict.fromkeys(tips.values())))


def _signature(repo: Repo, operation: Operation) -> tuple[Person, Person, str | None]:
    approver = operation.approver or operation.creator
    return Person(approver.name, approver.email), connection.committer(repo), connection.signing_key(repo)


def find(mirror: Mirror, operation: Operation, head: str) -> str | None:
    """Return the operation's commit, by its digest, which no other installation's operation of that number has."""
    return mirror.find_trailer(head, operation.base, PLAN_TRAILER, str(operation.digest))


def without_issue_commands(text: str) -> str:
    """Put a zero-width space after each word that would close an issue. The reference stays, for `git log --grep`."""
    return _ISSUE_COMMAND.sub("\\g<0>\u200b", text)


def _message(operation: Operation, written: list[PlannedChange]) -> str:
    paragraphs = [
        [titles.title(written).say(WORDING)],
        [f"- {titles.title_of(change).say(WORDING)}" for change in written if len(written) > 1],
        [f"Reason: {without_issue_commands(operation.reason)}"] if operation.reason else [],
        [f"Temporary: for {durations.to_text(operation.time_limit.seconds)}"] if operation.time_limit else [],
        [f"Yeke-Operation: {operation.id}", f"{PLAN_TRAILER}: {operation.digest}"],
    ]
    # No line starts with what a user typed, and none can be broken by it, so no trailer can be forged.
    return "\n\n".join("\n".join(" ".join(line.split()) for line in lines) for lines in paragraphs if lines) + "\n"
