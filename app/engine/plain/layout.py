"""Each folder that holds manifests is a source. Settings stated for a folder also count for those below it."""

from collections.abc import Iterator, Set
from dataclasses import replace

from app.engine import placing
from app.engine.draft import Draft
from app.engine.layout import Arrival, Candidate, Declared, Discovery, Layout, Render, Source, Task, declare
from app.engine.objects import objects_in
from app.engine.scope import SourceSettings
from app.engine.workspace import Workspace, folder_of, is_under
from app.messages import Failure, Message, message

SUFFIXES = (".yaml", ".yml", ".json")


class Plain(Layout):
    def discover(self, workspace: Workspace, claimed: Set[str]) -> Discovery:
        folders: dict[str, list[str]] = {}
        notes: list[Message] = []
        stated = _stated(workspace)
        for seen, real in _candidate_files(workspace, claimed).items():
            try:
                if any(next(objects_in(document), None) for document in workspace.documents(real)):
                    folders.setdefault(folder_of(seen), []).append(real)
            except Failure as failure:
                if not _settings(stated, folder_of(seen)).exclude and _may_be_manifest(workspace, real):
                    notes.append(failure.message.leading_to("unreadable_file.skipped"))
        sources = [Source("plain", path, _settings(stated, path), frozenset(files)) for path, files in folders.items()]
        return Discovery(sources, notes=notes)

    def render(self, workspace: Workspace, source: Source) -> Render:
        files = sorted(file for file in source.files if file in workspace.tree.blobs)
        return Render([declared for file in files for declared in declared_in(workspace, source, file)])

    def home(self, workspace: Workspace, source: Source, arrival: Arrival) -> Source:
        """A source of the one new file, unless the object is to join its namesake's file in this one."""
        if _shared_file(arrival) in source.files:
            return source
        place = placing.new_file(workspace, arrival, source.path)
        settings = _settings(_stated(workspace), folder_of(place.file))
        return Source("plain", folder_of(place.file), settings, frozenset([place.file]), place)

    def candidates(self, task: Task) -> Iterator[Candidate]:
        draft = Draft(task.workspace)
        if task.declared is None:
            where = _add(draft, task)
        elif task.wanted is None:
            draft.remove_object(task.declared.file, *task.declared.detail)
            where = message("input.removed", file=task.declared.file)
        else:
            document, inner = task.declared.detail
            draft.write_fields(task.declared.file, document, inner, task.fields)
            where = message("input.manifest", file=task.declared.file)
        yield Candidate(draft.edits, [where])


LAYOUT = Plain()


def declared_in(workspace: Workspace, source: Source, file: str) -> Iterator[Declared]:
    """Each one's detail is its document's number and its path in that document."""
    for number, document in enumerate(workspace.documents(file)):
        for inner, obj in objects_in(document):
            yield declare(workspace, source, obj, file, detail=(number, inner))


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


def _candidate_files(workspace: Workspace, claimed: Set[str]) -> dict[str, str]:
    """A file that links lead to counts once, under its own path if that is in scope."""
    files = workspace.files_under(workspace.top)
    seen_as: dict[str, str] = {}
    for seen, real in files.items():
        if real not in claimed and seen not in claimed and seen.lower().endswith(SUFFIXES):
            seen_as[real] = seen if seen == real else seen_as.get(real, seen)
    return {seen: real for real, seen in seen_as.items()}


def _may_be_manifest(workspace: Workspace, file: str) -> bool:
    """JSON with comments is common in editors' settings, and not worth a note."""
    try:
        return not file.lower().endswith(".json") or b"apiVersion" in workspace.read(file)
    except Failure:
        return True


def _stated(workspace: Workspace) -> list[SourceSettings]:
    """The deepest folder first."""
    found = [replace(s, path=path) for s in workspace.scope.sources if (path := workspace.resolve(s.path))]
    return sorted(found, key=lambda settings: (settings.path == ".", -len(settings.path)))


def _settings(stated: list[SourceSettings], folder: str) -> SourceSettings:
    above = [settings for settings in stated if is_under(folder, settings.path)]
    namespace = next((settings.namespace for settings in above if settings.namespace), None)
    return SourceSettings(folder, exclude=bool(above and above[0].exclude), namespace=namespace)
