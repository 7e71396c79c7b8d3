"""Makes an approved edit again on a newer head, and makes sure that it is still the approved edit."""

from dataclasses import replace
from typing import Any

from app.engine.reflection import Reflection, Row
from app.engine.tree import Tree
from app.kube import ABSENT, same, show_path, value_at
from app.messages import Failure, Message
from app.operations import history, results
from app.operations.fields import overlaps_any
from app.operations.models import Operation, PlannedChange
from app.operations.proving import OperationProver, binding_of
from app.platform.columns import showable


def redo(operation: Operation, approved: Reflection, tree: Tree) -> Reflection:
    """Return the edit on this tree, or raise `Failure`. Only rows that were to be written are tried."""
    pairs = [pair for pair in zip(operation.changes, approved.rows, strict=True) if results.is_written(pair[1])]
    for change, _ in pairs:
        _require_latest(change)
    fresh = OperationProver.of(operation, binding_of(operation)).prove(tree, [change for change, _ in pairs])
    _require_proved(fresh)
    for (change, shown), found in zip(pairs, fresh.rows, strict=True):
        if found.reason is None and not _replaces_what_was_shown(change, shown, found):
            raise Failure("repo_moved.value", object=change.identity)
    if not set(showable(fresh.files)) <= set(approved.files) or not results.reach(fresh) <= results.reach(approved):
        raise Failure("repo_moved.files")
    written = results.written(approved, None if fresh.files else Message("already_in_repo"))
    return replace(written, diff=fresh.diff, files=fresh.files, edits=fresh.edits, notes=[])


def _require_latest(change: PlannedChange) -> None:
    """Raise `Failure` if a later change to the same field is written, so that no older value replaces it."""
    for later in history.later(change):
        if later.row and results.is_written(later.row):
            raise Failure("superseded", operation=later.operation_id, object=change.identity)


def _require_proved(fresh: Reflection) -> None:
    if all(map(results.holds, fresh.rows)) or fresh.reason is None:
        return
    reason = fresh.reason
    raise Failure.of(reason if results.could_not_look(fresh) else reason.leading_to("repo_moved"))


def _replaces_what_was_shown(change: PlannedChange, shown: Row, found: Row) -> bool:
    moved = {path: value for path, value in found.replaced.items() if shown.replaced.get(path, ABSENT) != value}
    if not moved:
        return True
    earlier = history.written_since_planning(change)
    if change.verb != "update":
        return change.verb == "delete" and bool(earlier)
    fields = {show_path(field.path): field for field in change.for_repo().fields}

    def is_accounted_for(path: str, value: Any) -> bool:
        if path not in fields:
            return False
        writers = [other for other in earlier if overlaps_any(path, other.paths)]
        known = [fields[path].new, *(value_at(other.for_repo().after, fields[path].path) for other in writers)]
        return any(same(value, each, change.for_engine().schema, fields[path].path) for each in known)

    return all(is_accounted_for(path, value) for path, value in moved.items())
