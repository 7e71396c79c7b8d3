"""Each folder that holds manifests is a source. Settings stated for a folder also count for those below it."""

import re
from collections.abc import Mapping, Set
from functools import cache, partial

from app.engine.layout import Discovery, Source
from app.engine.scope import SourceSettings
from app.engine.stages.plain.submodules import submodules
from app.engine.workspace import MAX_FILE_BYTES, Workspace, folder_of, is_under
from app.kube import objects_in
from app.messages import Failure, Message, message

SUFFIXES = (".yaml", ".yml", ".json")
MAX_BYTES = 64 * 2**20
_MANIFEST_KEY = re.compile(r'apiVersion|"kind"')


def discover(workspace: Workspace, claimed: Set[str]) -> Discovery:
    sources: list[Source] = []
    linked = links(workspace)
    unreadable = _dead_links(workspace, linked, claimed)
    for settings, files in _folders(workspace, claimed):
        manifests = files if settings.exclude else [f for f in files if _holds_objects(workspace, f, unreadable)]
        sources += [Source("plain", settings.path, settings, frozenset(manifests))] if manifests else []
    for path, submodule in submodules(workspace, linked).items():
        sources.append(Source("plain", path, settings_of(workspace, path), frozenset(), submodule))
    return Discovery(sources, notes=[why.leading_to("unreadable_file.skipped") for why in unreadable])


def settings_of(workspace: Workspace, folder: str) -> SourceSettings:
    stated = {path: settings for settings in workspace.scope.sources if (path := workspace.resolve(settings.path))}
    nearest_first = sorted((path for path in stated if is_under(folder, path)), key=lambda p: (p == ".", -len(p)))
    above = [stated[path] for path in nearest_first]
    namespace = next((settings.namespace for settings in above if settings.namespace), None)
    return SourceSettings(folder, exclude=bool(above and above[0].exclude), namespace=namespace)


def links(workspace: Workspace) -> dict[str, str | None]:
    """Every symlink in the repo, with its real target."""
    return {path: workspace.resolve(path) for path, blob in workspace.tree.blobs.items() if blob.is_link}


def _folders(workspace: Workspace, claimed: Set[str]) -> list[tuple[SourceSettings, list[str]]]:
    """A file that links lead to counts once, unless the links' folders have other settings than its own."""
    settings = cache(partial(settings_of, workspace))
    counted: dict[tuple[str, str | None, bool], str] = {}
    for seen, real in workspace.files_under(workspace.top).items():
        if real not in claimed and seen not in claimed and seen.lower().endswith(SUFFIXES):
            folder = folder_of(seen)
            key = real, settings(folder).namespace, settings(folder).exclude
            counted[key] = folder if seen == real else counted.get(key, folder)
    sizes = (workspace.tree.blobs[real].size for real, _, excluded in counted if not excluded)
    if sum(size for size in sizes if size <= MAX_FILE_BYTES) > MAX_BYTES:
        raise Failure("limit.bytes", limit=MAX_BYTES // 2**20)
    folders: dict[str, list[str]] = {}
    for (real, _, _), folder in counted.items():
        folders.setdefault(folder, []).append(real)
    return [(settings(folder), files) for folder, files in folders.items()]


def _holds_objects(workspace: Workspace, file: str, unreadable: list[Message]) -> bool:
    def look() -> bool:
        # Lock files, dashboards and editors' settings are not worth parsing, or a note.
        is_other_json = file.lower().endswith(".json") and not _MANIFEST_KEY.search(workspace.text(file))
        return not is_other_json and any(next(objects_in(document), None) for document in workspace.documents(file))

    try:
        return workspace.tools.cache.get(("holds objects", file, workspace.tree.blobs[file].id), look)
    except Failure as failure:
        unreadable.append(failure.message)
        return False


def _dead_links(workspace: Workspace, linked: Mapping[str, str | None], claimed: Set[str]) -> list[Message]:
    dead = (link for link, target in linked.items() if target not in workspace.tree.blobs)
    wanted = (link for link in dead if workspace.in_scope(link) and link.lower().endswith(SUFFIXES))
    named = (link for link in wanted if link not in claimed and not settings_of(workspace, folder_of(link)).exclude)
    return [message("unreadable_file.missing", file=link) for link in named]
