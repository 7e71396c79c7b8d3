"""Questions about the engine's answers, and copies of them with other states. Reason codes are compared only here."""

from dataclasses import replace

from app.engine.reflection import Reflection, Row, State
from app.messages import Message

_COULD_NOT_LOOK = ("render_failed", "limit", "remote_input", "unreachable", "host_key_changed", "key_refused")


def is_written(said: Row | Reflection) -> bool:
    """Return whether the edit was proved or the files have it already, on whichever branch."""
    return said.state is State.REFLECTED


def was_there_already(said: Row | Reflection) -> bool:
    return _code(said) == "already_in_repo"


def is_undeclared(said: Row | Reflection) -> bool:
    return _code(said) == "not_declared"


def could_not_look(said: Row | Reflection) -> bool:
    return _code(said) in _COULD_NOT_LOOK


def needs_a_plan_for(row: Row) -> str | None:
    """Return the names of the repos that a row's edits fall in, if it was declined because the plan spans several."""
    return row.reason.params["repo"] if row.reason and row.reason.code == "several_repos" else None


def holds(row: Row) -> bool:
    """Return whether the repo gives this change. It gives a deletion by not declaring the object."""
    return is_written(row) or (row.verb == "delete" and is_undeclared(row))


def needs_no_edit(found: Reflection) -> bool:
    """Return whether the files give every change as they are."""
    return not found.files and all(map(holds, found.rows))


def is_for_the_repo(forecast: Reflection) -> bool:
    """Return whether there is an edit to commit, or an "already there" to check again."""
    holds_nothing_back = is_undeclared(forecast) and any(map(is_written, forecast.rows))
    return bool(forecast.files) or is_written(forecast) or holds_nothing_back


def reach(reflection: Reflection) -> set[tuple[str, ...]]:
    """Return what else an edit touches. A generator's new hash is left out, since any edit to its input changes it."""
    notes = (note for note in reflection.notes if note.code in ("inherited_by", "side_effect", "last_object"))
    return {(note.key, *note.params.values()) if note.code != "side_effect" else (note.key,) for note in notes}


def referrers(reflection: Reflection) -> set[tuple[str, ...]]:
    """Return the declarations that still point at a deleted object."""
    return {(note.key, *note.params.values()) for note in reflection.notes if note.code == "dangling_reference"}


def failed(row: Row, reason: Message) -> Row:
    return replace(row, state=State.WRITE_FAILED, reason=reason)


def not_on_the_branch(reflection: Reflection, reason: Message) -> Reflection:
    """Return a copy in which what was to be written has failed for this reason."""
    rows = [failed(row, reason) if is_written(row) else row for row in reflection.rows]
    return replace(reflection, state=State.WRITE_FAILED, reason=reason, rows=rows)


def not_written(reflection: Reflection, reason: Message) -> Reflection:
    """Return the same as `not_on_the_branch`, without the edit."""
    return replace(not_on_the_branch(reflection, reason), diff="", files=[], notes=[])


def not_looked_for(forecast: Reflection, reason: Message) -> Reflection:
    """Return a copy without "no counterpart", which is no result if the repo could not be read after the apply."""
    return replace(forecast, rows=[failed(r, reason) if r.state is State.NO_COUNTERPART else r for r in forecast.rows])


def written(reflection: Reflection, reason: Message | None) -> Reflection:
    """Return a copy in which what was to be written is so, for this reason."""
    rows = [replace(row, reason=reason) if is_written(row) else row for row in reflection.rows]
    undeclared = next((row for row in rows if row.state is State.NO_COUNTERPART), None)
    if undeclared:
        return replace(reflection, state=State.NO_COUNTERPART, reason=undeclared.reason, rows=rows)
    return replace(reflection, state=State.REFLECTED, reason=reason, rows=rows)


def _code(said: Row | Reflection) -> str | None:
    return said.reason.code if said.reason else None
