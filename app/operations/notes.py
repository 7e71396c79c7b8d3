"""All that a card warns of, from the cluster half and the repo half."""

from app.messages import Message
from app.operations.models import Operation


def of(operation: Operation) -> list[Message]:
    found = [change.warning for change in operation.changes if change.warning]
    scaled = {note.params["object"] for note in found if note.code == "autoscaled"}
    forecast = operation.forecast.notes if operation.forecast else []
    found += [note for note in forecast if note.code != "autoscaled" or note.params["object"] not in scaled]
    if operation.outcome is None:
        return found
    lasting = [note for note in found if note.code not in ("old_mirror", "last_push_refused", "open_proposal")]
    return [note for note in operation.outcome.notes if note not in forecast] + lasting
