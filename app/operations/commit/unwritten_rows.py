"""Checks rows that commit nothing, such as "not declared", against the newest head before they become a result."""

from dataclasses import replace

from app.engine import outcomes as rules
from app.engine.reflection import Reflection, Row, State
from app.engine.tree import Tree
from app.messages import message
from app.operations import outcomes, results
from app.operations.models import Operation
from app.operations.proving import OperationProver, binding_of


def is_due(approved: Reflection) -> bool:
    return any(_is_unchecked(row, approved) for row in approved.rows)


def revalidate(operation: Operation, approved: Reflection, tree: Tree) -> Reflection:
    """Return what was approved, with those rows as they are now. One that would now need an edit holds all back."""
    if not is_due(approved):
        return approved
    found = OperationProver.of(operation, binding_of(operation)).prove(tree, operation.repo_changes)
    fresh = outcomes.with_skipped_rows(operation, found)
    pairs = zip(approved.rows, fresh.rows, strict=True)
    rows = [_as_found(now) if _is_unchecked(shown, approved) else shown for shown, now in pairs]
    own = [row for change, row in zip(operation.changes, rows, strict=True) if not change.skip_reason]
    if not results.is_for_the_repo(approved):
        state, reason = rules.of_plan(own)
        return Reflection(state, reason, rows)
    if (blocker := rules.blocker([row for row in own if not results.is_written(row)])) and blocker.reason:
        return results.not_written(replace(approved, rows=rows), blocker.reason)
    return replace(approved, rows=rows)


def _is_unchecked(row: Row, approved: Reflection) -> bool:
    """Return whether a row still needs checking. Where there is a commit, `redo` checks those that the repo has."""
    return row.state is State.NO_COUNTERPART or (results.is_written(row) and not results.is_for_the_repo(approved))


def _as_found(row: Row) -> Row:
    if row.state is State.NO_COUNTERPART or results.was_there_already(row) or results.could_not_look(row):
        return row
    return replace(row, state=State.WRITE_FAILED, reason=message("repo_moved.object", object=row.identity), inputs=[])
