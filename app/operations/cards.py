"""A card's links to its repo."""

from app.operations.models import Operation
from app.platform.db import session
from app.repos import connection
from app.repos.models import Repo


def repo_of(operation: Operation) -> Repo | None:
    return session.get(Repo, operation.repo_id) if operation.repo_id else None


def pull_request_url(operation: Operation) -> str | None:
    repo = repo_of(operation) if operation.proposed else None
    return connection.pull_request_url(repo, str(operation.branch)) if repo else None


def commit_url(operation: Operation) -> str | None:
    repo = repo_of(operation) if operation.outcome and operation.commit else None
    return connection.commit_url(repo, str(operation.commit)) if repo else None
