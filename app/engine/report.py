"""A reflection as JSON: worded for the public, or as codes for storage."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any

from app.engine.reflection import Reflection, Row, State
from app.messages import Message

Say = Callable[[Message], str]


def as_json(reflection: Reflection, say: Say) -> dict[str, Any]:
    """The reflection object of `yeke reflect --json` and the API. `say` may be `app.engine.wording.say`."""
    return {
        **_outcome(reflection.state, reflection.reason, say),
        "diff": reflection.diff,
        "files": reflection.files,
        "objects": [_object(row, say) for row in reflection.rows],
        "notes": [_note(note, say) for note in reflection.notes],
    }


def to_stored(reflection: Reflection) -> dict[str, Any]:
    """Without the edits, which are not masked."""
    return {key: value for key, value in asdict(replace(reflection, edits={})).items() if key != "edits"}


def from_stored(data: Mapping[str, Any]) -> Reflection:
    rows = [Row(**_revived(row, inputs=[Message(**entry) for entry in row["inputs"]])) for row in data["rows"]]
    return Reflection(**_revived(data, rows=rows, notes=[Message(**note) for note in data["notes"]]))


def _revived(data: Mapping[str, Any], **parts: Any) -> dict[str, Any]:
    return {**data, **parts, "state": State(data["state"]), "reason": data["reason"] and Message(**data["reason"])}


def _outcome(state: State, reason: Message | None, say: Say) -> dict[str, Any]:
    return {"state": state.value, "reason": reason and reason.code, "message": say(reason or Message("reflected"))}


def _object(row: Row, say: Say) -> dict[str, Any]:
    named = {"group": row.group, "kind": row.kind, "namespace": row.namespace, "name": row.name, "verb": row.verb}
    return named | _outcome(row.state, row.reason, say) | {"inputs": list(map(say, row.inputs)), "chain": row.chain}


def _note(note: Message, say: Say) -> dict[str, Any]:
    return {"code": note.code, "message": say(note), "file": note.params.get("file")}
