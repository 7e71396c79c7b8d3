"""A row that commits nothing may still say something of the repo. That becomes a result only once it is seen again."""

from dataclasses import replace

from app.engine import outcomes as rules
from app.engine.reflection import Reflection, Row, State
from app.engine.tree import Tree
from app.messages import message
from app.operations import outcomes
from app.operations.commit.redo import COULD_NOT_LOOK
from app.operations.models import Operation
from app.operations.proving import Prover, binding_of


def is_due(approved: Reflection) -> bool:
    return any(_is_unchecked(row, approved) for row in approved.rows)


def take(operation: Operation, approved: Reflection, tree: Tree) -> Reflection:
    """What was approved, with those rows as they are now. A row that would now need an edit holds the others back."""
    if not is_due(approved):
        return approved
    changes = [change.for_engine() for change in operation.changes if not change.aside]
    fresh = outcomes.with_rows_set_aside(operation, Prover.of(operation, binding_of(operation)).prove(tree, changes))
    pairs = zip(approved.rows, fresh.rows, strict=True)
    rows = [_as_found(found) if _is_unchecked(shown, approved) else shown for shown, found in pairs]
    own = [row for change, row in zip(operation.changes, rows, strict=True) if not change.aside]
    if not outcomes.is_for_the_repo(approved):
        state, reason = rules.of_plan(own)
        return Reflection(state, reason, rows)
    if (blocker := rules.blocker([row for row in own if not outcomes.is_written(row)])) and blocker.reason:
        return outcomes.not_written(replace(approved, rows=rows), blocker.reason)
    return replace(approved, rows=rows)


def _is_unchecked(row: Row, approved: Reflection) -> bool:
    """Where there is something to commit, `redo` checks the rows that the repo has already."""
    return row.state is State.NO_COUNTERPART or (outcomes.is_written(row) and not outcomes.is_for_the_repo(approved))


def _as_found(row: Row) -> Row:
    if row.state is State.NO_COUNTERPART or (row.reason and row.reason.code in ("already_in_repo", *COULD_NOT_LOOK)):
        return row
    return replace(row, state=State.WRITE_FAILED, reason=message("repo_moved.object", object=row.identity), inputs=[])
