"""The plain layout: an object's one input is its manifest, so there is one candidate for each change."""

from collections.abc import Iterator, Set

from app.engine import placing
from app.engine.draft import Draft
from app.engine.layout import Arrival, Candidate, Declared, Discovery, Layout, Render, Source, Task, declare
from app.engine.stages.plain import folders
from app.engine.stages.plain.submodules import Submodule
from app.engine.workspace import Workspace, folder_of, is_under
from app.kube import objects_in
from app.messages import Failure, Message, message


class Plain(Layout):
    def discover(self, workspace: Workspace, claimed: Set[str]) -> Discovery:
        return folders.discover(workspace, claimed)

    def render(self, workspace: Workspace, source: Source) -> Render:
        if isinstance(source.detail, Submodule):
            raise Failure("render_failed.submodule", path=source.detail.path)
        blobs = {file: blob for file in sorted(source.files) if (blob := workspace.tree.blobs.get(file))}
        namespace = source.settings.namespace, workspace.scope.namespace, workspace.scope.namespace_is_stated
        return workspace.tools.cache.get(
            ("plain", *namespace, *blobs.items()),
            lambda: Render([declared for file in blobs for declared in _declared_in(workspace, source, file)]),
            sum(blob.size for blob in blobs.values()),
        )

    def home(self, workspace: Workspace, source: Source, arrival: Arrival) -> Source:
        """A source of the one new file, unless the object is to join its namesake's file in this one."""
        if _shared_file(arrival) in source.files:
            return source
        place = placing.new_file(workspace, arrival, source.path)
        settings = folders.settings_of(workspace, folder_of(place.file))
        return Source("plain", folder_of(place.file), settings, frozenset([place.file]), place)

    def candidates(self, task: Task) -> Iterator[Candidate]:
        draft = Draft(task.workspace)
        if task.declared is None:
            where = _add(draft, task)
        elif task.wanted is None:
            draft.remove_object(task.declared.file, *task.declared.detail)
            _remove_dead_links(draft)
            where = message("input.removed", file=task.declared.file)
        else:
            document, inner = task.declared.detail
            draft.write_fields(task.declared.file, document, inner, task.fields)
            where = message("input.manifest", file=task.declared.file)
        yield Candidate(draft.edits, [where])

    def remarks(self, workspace: Workspace, edited: Set[str]) -> Iterator[Message]:
        for link, target in folders.links(workspace).items():
            if target and not workspace.in_scope(link):
                yield from (message("inherited_by.link", link=link, file=f) for f in edited if is_under(f, target))


LAYOUT = Plain()


def _declared_in(workspace: Workspace, source: Source, file: str) -> Iterator[Declared]:
    """Each one's detail is its document's number and its path in that document."""
    for number, document in enumerate(workspace.documents(file)):
        for inner, obj in objects_in(document):
            yield declare(workspace, source, obj, file, detail=(number, inner))


def _remove_dead_links(draft: Draft) -> None:
    """kubectl stops at a link to a file that is gone."""
    gone = {path for path, content in draft.edits.items() if content is None}
    links = folders.links(draft.workspace) if gone else {}
    draft.edits |= {link: None for link, target in links.items() if target in gone and draft.workspace.in_scope(link)}


def _add(draft: Draft, task: Task) -> Message:
    if task.source.settings.exclude:
        raise Failure("no_place.excluded", object=task.identity, source=task.source)
    if place := task.source.detail:
        draft.create(place.file, task.wanted, place.like)
        return message("input.advised_file" if place.advised else "input.new_file", file=place.file)
    file = _namesake_file(Arrival(task.identity, {}, task.render.objects))
    if file is None:
        raise Failure("no_place", object=task.identity)
    draft.append_object(file, task.wanted)
    return message("input.appended", file=file)


def _namesake_file(arrival: Arrival) -> str | None:
    """`web.yaml`, if it holds another object called web in the same namespace."""
    namesakes = (n for n in arrival.neighbours if n.identity[2:] == arrival.identity[2:] and not n.detail[1])
    names = {f"{arrival.identity.name}.yaml", f"{arrival.identity.name}.yml"}
    return next((n.file for n in namesakes if n.file.rpartition("/")[2] in names), None)


def _shared_file(arrival: Arrival) -> str | None:
    """The namesake's file, where files in its folder hold several objects each."""
    file = _namesake_file(arrival)
    beside = (n for n in arrival.neighbours if file and folder_of(n.file) == folder_of(file))
    return file if any(neighbour.detail[0] for neighbour in beside) else None
