"""The plain stage: what a manifest says is what the cluster gets, so there is one candidate for each change."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace

from app.engine import placing
from app.engine.draft import Draft
from app.engine.globs import matches
from app.engine.stage import Arrival, Candidate, Declared, Render, Source, Stage, Task
from app.engine.workspace import Workspace, folder_of, is_under
from app.kube import objects_in
from app.messages import Failure, Message, message

SUFFIXES = (".yaml", ".yml", ".json")
_MANIFEST_KEY = re.compile(rb'apiVersion|"kind"')
_SKIPPED_BY_ARGOCD = re.compile(rb"\+argocd:skip-file-rendering")


@dataclass(frozen=True)
class Directory:
    """A folder as Argo CD reads it."""

    folder: str
    recurse: bool = False
    include: str = ""
    exclude: str = ""
    within: str = ""  # only the files in this folder count

    def listed(self, workspace: Workspace, suffixes: tuple[str, ...] = SUFFIXES) -> list[str]:
        start = 0 if self.folder == "." else len(self.folder) + 1
        files = workspace.files_under(self.folder).items()
        wanted = (real for seen, real in files if is_under(seen, self.within) and self._takes(seen[start:], suffixes))
        return [file for file in dict.fromkeys(wanted) if not workspace.mentions(file, _SKIPPED_BY_ARGOCD)]

    def _takes(self, name: str, suffixes: tuple[str, ...]) -> bool:
        is_chosen = (not self.include or matches(self.include, name)) and not matches(self.exclude, name)
        return name.endswith(suffixes) and (self.recurse or "/" not in name) and is_chosen


@dataclass(frozen=True)
class Plain(Stage):
    layout = "plain"

    manifests: frozenset[str] | Directory
    new_file: placing.NewFile | None = None  # where the source is only the place for a new object

    def files(self, workspace: Workspace) -> Set[str]:
        return set(self.manifests.listed(workspace)) if isinstance(self.manifests, Directory) else self.manifests

    def render(self, workspace: Workspace, source: Source, earlier: Render, attempt: int) -> Render:
        if isinstance(self.manifests, Directory) and not workspace.is_folder(self.manifests.folder):
            raise Failure("render_failed.no_folder", folder=self.manifests.folder)
        blobs = {file: blob for file in sorted(self.files(workspace)) if (blob := workspace.tree.blobs.get(file))}
        namespace = source.namespace, workspace.scope.namespace, workspace.scope.namespace_is_stated
        return workspace.tools.cache.get(
            ("plain", *namespace, *blobs.items()),
            lambda: Render([declared for file in blobs for declared in _declared_in(workspace, source, file)]),
            sum(blob.size for blob in blobs.values()),
        )

    def home(self, workspace: Workspace, source: Source, arrival: Arrival) -> Source:
        """Returns a source of the one new file, unless the object is to join a file of this one."""
        if isinstance(self.manifests, Directory) or _file_to_join(arrival) in source.files:
            return source
        place = placing.new_file(workspace, arrival, source.path)
        folder, files = folder_of(place.file), frozenset([place.file])
        settings = workspace.folder_settings(folder)
        home = replace(source, id=f"new:{place.file}", name=folder, path=folder, stages=(Plain(files, place),))
        return replace(home, files=files, namespace=settings.namespace, excluded=settings.exclude)

    def candidates(self, task: Task) -> Iterator[Candidate]:
        draft = Draft(task.workspace)
        if task.declared is None:
            yield from self._additions(task)
            return
        if task.wanted is None:
            draft.remove_object(task.declared.file, *task.declared.detail)
            _remove_dead_links(draft)
            where = message("input.removed", file=task.declared.file)
        else:
            document, inner = task.declared.detail
            draft.write_fields(task.declared.file, document, inner, task.fields)
            where = message("input.manifest", file=task.declared.file)
        yield Candidate(draft.edits, [where])

    def remarks(self, workspace: Workspace, source: Source, edited: Set[str]) -> Iterator[Message]:
        for link, target in workspace.links.items():
            if target and not workspace.in_scope(link):
                yield from (message("inherited_by.link", link=link, file=f) for f in edited if is_under(f, target))

    def _additions(self, task: Task) -> Iterator[Candidate]:
        if task.source.excluded:
            raise Failure("no_place.excluded", object=task.identity, source=task.source)
        arrival = Arrival(task.identity, task.wanted or {}, task.render.objects)
        if self.new_file:
            yield _created(task, self.new_file)
        elif file := _file_to_join(arrival) or (not isinstance(self.manifests, Directory) and _namesake_file(arrival)):
            draft = Draft(task.workspace)
            draft.append_object(file, task.wanted)
            yield Candidate(draft.edits, [message("input.appended", file=file)])
        elif isinstance(self.manifests, Directory):
            folder = self.manifests.folder
            yield _created(task, placing.new_file(task.workspace, arrival, folder, within=folder))


def holds_objects(workspace: Workspace, file: str) -> bool:
    """Returns whether a file holds Kubernetes objects.

    Raises `Failure` for a file that cannot be read. Lock files and dashboards are not worth parsing, or a note.
    """

    def look() -> bool:
        is_other_json = file.lower().endswith(".json") and not workspace.mentions(file, _MANIFEST_KEY)
        return not is_other_json and any(next(objects_in(document), None) for document in workspace.documents(file))

    return workspace.tools.cache.get(("holds objects", file, workspace.tree.blobs[file].id), look)


def _declared_in(workspace: Workspace, source: Source, file: str) -> Iterator[Declared]:
    """Yields a file's objects. Each one's detail is its document's number and its path in that document."""
    try:
        documents = workspace.documents(file) if holds_objects(workspace, file) else []
    except Failure as failure:
        raise Failure.of(failure.message.leading_to("render_failed.manifest")) from None
    for number, document in enumerate(documents):
        for inner, obj in objects_in(document):
            yield source.declare(workspace, obj, file, detail=(number, inner))


def _remove_dead_links(draft: Draft) -> None:
    """Removes the links to removed files, at which kubectl would stop."""
    gone = {path for path, content in draft.edits.items() if content is None}
    links = draft.workspace.links if gone else {}
    draft.edits |= {link: None for link, target in links.items() if target in gone and draft.workspace.in_scope(link)}


def _created(task: Task, place: placing.NewFile) -> Candidate:
    draft = Draft(task.workspace)
    draft.create(place.file, task.wanted, place.like)
    return Candidate(
        draft.edits, [message("input.advised_file" if place.advised else "input.new_file", file=place.file)]
    )


def _namesake_file(arrival: Arrival) -> str | None:
    """Returns `web.yaml`, if it holds another object called web in the same namespace."""
    namesakes = (n for n in arrival.neighbours if n.identity[2:] == arrival.identity[2:] and not n.detail[1])
    names = {f"{arrival.identity.name}.yaml", f"{arrival.identity.name}.yml"}
    return next((n.file for n in namesakes if n.file.rpartition("/")[2] in names), None)


def _file_to_join(arrival: Arrival) -> str | None:
    """Returns the file that collects its kind, or the namesake's where files in that folder hold several objects."""
    file = _namesake_file(arrival)
    beside = (n for n in arrival.neighbours if file and folder_of(n.file) == folder_of(file))
    return placing.collecting_file(arrival) or (file if any(neighbour.detail[0] for neighbour in beside) else None)
