"""Makes an approved edit again on a newer head, and makes sure that it is still the approved edit."""

from dataclasses import replace
from typing import Any

from app.engine.reflection import Reflection, Row, State
from app.engine.tree import Tree
from app.kube import ABSENT, same, show_path, value_at
from app.messages import Failure, Message
from app.operations import history, outcomes
from app.operations.models import Operation, PlannedChange
from app.operations.proving import Prover, binding_of
from app.platform.columns import showable

COULD_NOT_LOOK = ("render_failed", "limit", "remote_input")


def redo(operation: Operation, approved: Reflection, tree: Tree) -> Reflection:
    """Raises Failure unless the edit holds. Only the rows that were to be written are tried, so it cannot grow."""
    pairs = [pair for pair in zip(operation.changes, approved.rows, strict=True) if outcomes.is_written(pair[1])]
    for change, _ in pairs:
        _require_latest(change)
    fresh = Prover.of(operation, binding_of(operation)).prove(tree, [change.for_engine() for change, _ in pairs])
    _require_proved(fresh)
    for (change, shown), found in zip(pairs, fresh.rows, strict=True):
        if found.reason is None and not _replaces_what_was_shown(change, shown, found):
            raise Failure("repo_moved.value", object=change.identity)
    if not set(showable(fresh.files)) <= set(approved.files) or not _reach(fresh) <= _reach(approved):
        raise Failure("repo_moved.files")
    written = outcomes.now_on_the_branch(approved, None if fresh.files else Message("already_in_repo"))
    return replace(written, diff=fresh.diff, files=fresh.files, edits=fresh.edits, notes=[])


def holds(row: Row) -> bool:
    """Of a deletion, "not declared" says that the repo has it too."""
    gone = row.verb == "delete" and row.reason is not None and row.reason.code == "not_declared"
    return row.state is State.REFLECTED or gone


def _require_latest(change: PlannedChange) -> None:
    """Never write an older value over a newer one, whatever delayed this operation."""
    for later in history.later(change):
        if later.operation.commit and later.operation.outcome:
            raise Failure("superseded", operation=later.operation_id, object=change.identity)


def _require_proved(fresh: Reflection) -> None:
    if all(map(holds, fresh.rows)) or fresh.reason is None:
        return
    reason = fresh.reason
    raise Failure.of(reason if reason.code in COULD_NOT_LOOK else reason.leading_to("repo_moved"))


def _replaces_what_was_shown(change: PlannedChange, shown: Row, found: Row) -> bool:
    moved = {path: value for path, value in found.replaced.items() if shown.replaced.get(path, ABSENT) != value}
    if not moved:
        return True
    earlier = history.written_since_planning(change)
    if change.verb != "update":
        return change.verb == "delete" and bool(earlier)
    fields = {show_path(field.path): field for field in change.for_engine().fields}

    def is_accounted_for(path: str, value: Any) -> bool:
        if path not in fields:
            return False
        writers = [other for other in earlier if any(history.overlap(path, theirs) for theirs in other.paths)]
        known = [fields[path].new, *(value_at(other.after, fields[path].path) for other in writers)]
        return any(same(value, each, change.for_engine().schema, fields[path].path) for each in known)

    return all(is_accounted_for(path, value) for path, value in moved.items())


def _reach(reflection: Reflection) -> set[tuple[str, ...]]:
    """What else the edit touches. A generator's new hash is left out, since any edit to its input changes that."""
    notes = (note for note in reflection.notes if note.code in ("inherited_by", "side_effect", "last_object"))
    return {(note.key, *note.params.values()) if note.code != "side_effect" else (note.key,) for note in notes}
