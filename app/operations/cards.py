"""What a card shows, beyond what is stored."""

import difflib

from app.db import session
from app.engine import yamltext
from app.engine.objects import Obj, masked_pair, without_bookkeeping
from app.operations.models import Operation, PlannedChange
from app.repos import connection
from app.repos.models import Repo


def cluster_diff(change: PlannedChange) -> str:
    """Unified, of the object as YAML, with Secret values masked."""
    if change.after is None and change.verb != "delete":
        return ""  # it could not be worked out
    before, after = map(_lines, masked_pair(change.before, change.after))
    return "".join(difflib.unified_diff(before, after, "a/object", "b/object", n=4))


def _lines(obj: Obj | None) -> list[str]:
    return [f"{line}\n" for line in yamltext.dump(without_bookkeeping(obj)).split("\n")[:-1]] if obj else []


def repo_of(operation: Operation) -> Repo | None:
    return session.get(Repo, operation.repo_id) if operation.repo_id else None


def pull_request_url(operation: Operation) -> str | None:
    repo = repo_of(operation) if operation.proposed else None
    return connection.pull_request_url(repo, str(operation.branch)) if repo else None


def commit_url(operation: Operation) -> str | None:
    repo = repo_of(operation) if operation.outcome and operation.commit else None
    return connection.commit_url(repo, str(operation.commit)) if repo else None
