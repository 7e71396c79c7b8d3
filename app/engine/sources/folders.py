"""Each folder that holds manifests is a source. Settings stated for a folder also count for those below it."""

from collections.abc import Iterator, Set
from functools import cache

from app.engine.scope import SourceSettings
from app.engine.sources.discovered import Discovered, start
from app.engine.sources.submodules import submodules
from app.engine.stages.plain import SUFFIXES, Plain, holds_objects
from app.engine.workspace import MAX_FILE_BYTES, Workspace, folder_of
from app.messages import Failure, Message, message

MAX_BYTES = 64 * 2**20


def discover(workspace: Workspace, claimed: Set[str]) -> Discovered:
    sources, unreadable = [], _dead_links(workspace, claimed)
    for settings, files in _folders(workspace, claimed):
        manifests = files if settings.exclude else list(manifests_among(workspace, files, unreadable))
        sources += [start(workspace, settings.path, [Plain(frozenset(manifests))], settings)] if manifests else []
    for path, submodule in submodules(workspace).items():
        problem = message("render_failed.submodule", path=submodule)
        sources.append(start(workspace, path, [], workspace.folder_settings(path), problem=problem))
    return Discovered(sources, notes=[why.leading_to("unreadable_file.skipped") for why in unreadable])


def _folders(workspace: Workspace, claimed: Set[str]) -> list[tuple[SourceSettings, list[str]]]:
    """Returns the plain folders, each with its files.

    A file that links lead to counts once, unless the links' folders have other settings than its own.
    """
    settings = cache(workspace.folder_settings)
    counted: dict[tuple[str, str | None, bool], str] = {}
    for seen, real in (file for top in workspace.tops.values() for file in workspace.files_under(top).items()):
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


def manifests_among(workspace: Workspace, files: list[str], unreadable: list[Message]) -> Iterator[str]:
    """Yields the files that hold objects, and adds to `unreadable` why others could not be told."""
    for file in files:
        try:
            yield from [file] if holds_objects(workspace, file) else []
        except Failure as failure:
            unreadable.append(failure.message)


def _dead_links(workspace: Workspace, claimed: Set[str]) -> list[Message]:
    dead = (link for link, target in workspace.links.items() if target not in workspace.tree.blobs)
    wanted = (link for link in dead if workspace.in_scope(link) and link.lower().endswith(SUFFIXES))
    named = (link for link in wanted if link not in claimed and not workspace.folder_settings(folder_of(link)).exclude)
    return [message("unreadable_file.missing", file=link) for link in named]
