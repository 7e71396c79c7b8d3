"""Reads the cluster after a push, to say if a reconciler undid the change first. What is read stays out of git."""

from contextlib import suppress
from dataclasses import replace

from app.adapters.cluster import ClusterError, Unreachable
from app.clusters.connection import connect
from app.engine.reflection import Reflection
from app.messages import Failure, Message, message
from app.operations import history, live, notices, outcomes, service
from app.operations.lifecycle import Status, WriteState
from app.operations.models import Operation
from app.operations.proving import OperationProver, binding_of, repo_of
from app.platform.errors import Conflict
from app.repos import connection


def finish_all(operations: list[Operation]) -> None:
    """Reread and end those of the operations whose push is recorded."""
    silent: dict[int, Unreachable] = {}
    for operation in operations:
        write = outcomes.write_of(operation)
        if operation.status is Status.REFLECTING and write.state is not WriteState.QUEUED:
            result = with_notes(operation, silent)
            with suppress(Conflict), service.committing():  # another worker has ended it
                write.result = result
                notices.if_undone(operation)
                outcomes.finish(operation)


def with_notes(operation: Operation, silent: dict[int, Unreachable] | None = None) -> Reflection | None:
    """Return the write's result with what a reread finds. `silent` holds the clusters not to wait for again."""
    result, silent = outcomes.write_of(operation).result, {} if silent is None else silent
    try:
        if operation.cluster_id in silent:
            raise silent[operation.cluster_id]
        notes = _undone(operation)
    except ClusterError as error:
        if isinstance(error, Unreachable):
            silent[operation.cluster_id] = error
        notes = [error.message.leading_to("not_reread")]
    return result and replace(result, notes=notes)


def note_if_undone(operation: Operation) -> None:
    """Add to a reflected operation's card that a reconciler has undone it, unless git has moved on too."""
    write = outcomes.write_of(operation)
    with suppress(Failure):
        if (result := write.result) and (notes := [note for note in _undone(operation) if note not in result.notes]):
            binding, repo = binding_of(operation), repo_of(operation)
            mirror = connection.mirror(repo)
            changes = [change.for_repo() for change in operation.changes if change.is_reflected]
            if OperationProver.of(operation, binding).has(mirror.tree(mirror.fetch(repo.branch)), changes):
                write.result = replace(result, notes=[*result.notes, *notes])
                notices.if_undone(operation)


def _undone(operation: Operation) -> list[Message]:
    kube = connect(operation.cluster)
    undone = [change for change in operation.repo_changes if live.is_undone(change, live.read(kube, change))]
    keys = {change: "undone.delete" if change.verb == "delete" else "undone" for change in undone}
    return [message(key, object=change.identity) for change, key in keys.items() if not history.later(change)]
