"""The notes on files and sources that could not be read. Those that bear on the plan are given in full."""

from collections.abc import Iterator, Sequence

from app.engine import missing
from app.engine.survey import Survey, failure_note
from app.kube import Change, Identity
from app.messages import Message, message

_MOST = 20  # in full, of each sort
_NAMED = 3  # of those that do not bear on the plan


def notes(repo: Survey, changes: Sequence[tuple[Change, Identity]]) -> Iterator[Message]:
    """Yields notes on the files and sources that could not be read.

    A declared source that has no bearing is left out, since the binding's tree of sources shows it.
    """

    def names_a_change(file: str) -> bool:
        """Returns whether the file names a changed object. A reference to what is deleted need not name its kind."""
        words = ((identity.name, *([identity.kind] if change.after else [])) for change, identity in changes)
        return any(missing.mentions(repo.workspace, file, *names) for names in words)

    files = {note.params.get("file", "."): note for note in repo.discovered.notes}
    yield from _brief("unreadable_file.others", files, {file for file in files if names_a_change(file)})
    sources, bearing = {}, set()
    for source, why in repo.unread.items():
        possible = [change for change, one in changes if missing.might_declare(repo, source, one, change.obj)]
        is_near = any(change.after is None and source.namespace == change.identity.namespace for change in possible)
        if possible and (is_near or any(map(names_a_change, source.files - source.incidental))):
            bearing.add(source.name)
        if source.name in bearing or not source.declaration:
            sources[source.name] = failure_note(source, why)
    yield from _brief("render_failed.others", sources, bearing)


def _brief(key: str, by_name: dict[str, Message], bearing: set[str]) -> Iterator[Message]:
    full = [name for name in by_name if name in bearing][:_MOST]
    rest = [name for name in by_name if name not in full]
    yield from (by_name[name] for name in (full if rest[1:] else by_name))
    if rest[1:]:
        yield message(key, count=len(rest), names=", ".join(rest[:_NAMED]))
