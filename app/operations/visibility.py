"""An operation as one viewer may see it. Pages, the API and notices take the repo's words from here."""

from dataclasses import replace

from app.engine.reflection import Reflection, Row
from app.grants.viewers import Viewer, Viewers
from app.messages import Message, message
from app.operations import diff_redaction, wording
from app.operations.models import Operation
from app.operations.summary import Summary

NO_GRANTS = Viewer()


def viewer_of(operation: Operation, viewers: Viewers) -> Viewer:
    return _knowing_the_card(viewers.of(operation.cluster, operation.repo_id), operation)


def least_viewer_of(operation: Operation) -> Viewer:
    """Return a viewer with the narrowest grant that opens this card."""
    return _knowing_the_card(Viewer({change.namespace for change in operation.changes}), operation)


def _knowing_the_card(viewer: Viewer, operation: Operation) -> Viewer:
    if viewer.sees_whole_repo:
        return viewer
    changes = operation.changes
    return viewer.knowing(
        file=operation.reflection.files if operation.reflection else (),
        field=[path for change in changes for path in change.paths],
        target=[f"{c.kind} {prefix}{c.name}" for c in changes for prefix in ("", f"{c.namespace}/")],
    )


def say(said: Message, viewer: Viewer = NO_GRANTS) -> str:
    """Word a message in the reader's language, without what this viewer may not see."""
    return wording.say(viewer.redact(said, wording.WORDING))


def repo_diff(operation: Operation, viewer: Viewer) -> str:
    diff = operation.reflection.diff if operation.reflection else ""
    if viewer.sees_whole_repo or not diff:
        return diff
    return diff_redaction.redacted(diff, (change.diff for change in operation.changes))


def chain(row: Row, viewer: Viewer) -> list[str]:
    """Return the sources that lead to a row's object, and last the edited files, as far as the viewer may see them."""
    links = (viewer.redact(message("chain", object=row.identity, place=link), wording.WORDING) for link in row.chain)
    return [link.params["place"] for link in links]


def notes_of(summary: Summary, viewer: Viewer) -> list[Message]:
    """Return the card's notes, without those that read like an earlier one once parts are hidden."""
    found = {say(note, viewer): note for note in summary.notes}
    return list(found.values())


def reflection(summary: Summary, viewer: Viewer) -> Reflection | None:
    """Return a copy with the card's notes, built from only what the viewer may see."""
    if (whole := summary.operation.reflection) is None:
        return None

    def redact(said: Message) -> Message:
        return viewer.redact(said, wording.WORDING)

    def shown(row: Row) -> Row:
        inputs, reason = list(map(redact, row.inputs)), row.reason and redact(row.reason)
        return replace(row, reason=reason, inputs=inputs, replaced={}, chain=chain(row, viewer))

    notes, diff = list(map(redact, notes_of(summary, viewer))), repo_diff(summary.operation, viewer)
    reason = whole.reason and redact(whole.reason)
    return Reflection(whole.state, reason, list(map(shown, whole.rows)), notes, diff, whole.files)
