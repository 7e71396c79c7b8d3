"""The state that a reason gives its row, and the state that the rows give the plan, which is one commit or none."""

from app.engine.reflection import Row, State
from app.messages import Message, message

_STATES = {
    "not_declared": State.NO_COUNTERPART,
    "no_place": State.NO_COUNTERPART,
    "controller_owned": State.NOT_APPLICABLE,
    "restart": State.NOT_APPLICABLE,
    "helm_new_object": State.NOT_APPLICABLE,
    "secret.create": State.NOT_APPLICABLE,
}
_NOTHING_TO_WRITE = ("controller_owned", "not_declared", "restart")  # these hold no other change back


def decline(row: Row, reason: Message) -> None:
    row.reason = reason.leading_to("render_failed") if reason.code == "unreadable_file" else reason
    row.state = _STATES.get(reason.key) or _STATES.get(reason.code, State.WRITE_FAILED)
    row.inputs = []
    if reason.code == "secret":
        row.replaced = {}


def blocker(rows: list[Row]) -> Row | None:
    declined = [row for row in rows if row.state != State.REFLECTED]
    blocking = [row for row in declined if row.reason and row.reason.code not in _NOTHING_TO_WRITE]
    return min(blocking, key=lambda row: (_is_held_back(row), row.state != State.WRITE_FAILED), default=None)


def hold_back(rows: list[Row], blocking: Row) -> None:
    for row in rows:
        if row.reason is None:
            row.state, row.reason = State.WRITE_FAILED, message("held_back", object=blocking.identity)


def of_plan(rows: list[Row]) -> tuple[State, Message | None]:
    undeclared = [row for row in rows if row.state == State.NO_COUNTERPART]
    reflected = sorted((row for row in rows if row.state == State.REFLECTED), key=lambda row: row.reason is not None)
    deciding = blocker(rows) or next(iter(undeclared or reflected or rows), None)
    return (deciding.state, deciding.reason) if deciding else (State.REFLECTED, message("already_in_repo"))


def _is_held_back(row: Row) -> bool:
    return row.reason is not None and row.reason.code == "held_back"
