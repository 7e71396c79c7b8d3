"""A reflection as JSON: worded for the public, or as codes for storage."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any

from app.engine.reflection import Consequence, Home, Reflection, Row, State
from app.messages import Message

Say = Callable[[Message], str]


def as_json(reflection: Reflection, say: Say) -> dict[str, Any]:
    """Returns the reflection object of `yeke reflect --json` and the API. `say` may be `app.engine.wording.say`."""
    return {
        **_outcome(reflection.state, reflection.reason, say),
        "diff": reflection.diff,
        "files": reflection.files,
        "objects": [_object(row, say) for row in reflection.rows],
        "notes": [_note(note, say) for note in reflection.notes],
    }


def to_stored(reflection: Reflection) -> dict[str, Any]:
    """Returns a reflection as JSON for storage, without the edits, which are not masked."""
    stored = asdict(replace(reflection, edits={}, orders={}))
    return {key: value for key, value in stored.items() if key not in ("edits", "orders")}


def from_stored(data: Mapping[str, Any]) -> Reflection:
    notes = [Message(**note) for note in data["notes"]]
    return Reflection(**_revived(data, rows=list(map(_stored_row, data["rows"])), notes=notes))


def _stored_row(row: Mapping[str, Any]) -> Row:
    lists = {"inputs": Message, "also": Consequence, "places": Home}
    return Row(**_revived(row, **{name: [kind(**one) for one in row.get(name, ())] for name, kind in lists.items()}))


def _revived(data: Mapping[str, Any], **parts: Any) -> dict[str, Any]:
    return {**data, **parts, "state": State(data["state"]), "reason": data["reason"] and Message(**data["reason"])}


def _outcome(state: State, reason: Message | None, say: Say) -> dict[str, Any]:
    return {"state": state.value, "reason": reason and reason.code, "message": say(reason or Message("reflected"))}


def _object(row: Row, say: Say) -> dict[str, Any]:
    named = {"group": row.group, "kind": row.kind, "namespace": row.namespace, "name": row.name, "verb": row.verb}
    return named | _outcome(row.state, row.reason, say) | {"inputs": list(map(say, row.inputs)), "chain": row.chain}


def _note(note: Message, say: Say) -> dict[str, Any]:
    return {"code": note.code, "message": say(note), "file": note.params.get("file")}
