"""Finds the sources: each root in scope, together with the kustomizations in the scope's parents that include it."""

from collections.abc import Iterator, Set
from functools import partial

from app.engine.sources import pipelines
from app.engine.sources.discovered import Discovered, start
from app.engine.stage import Source
from app.engine.stages.kustomize.graph import IncludeGraph, graph_of, is_parent, roots
from app.engine.stages.kustomize.reads import Reads
from app.engine.stages.kustomize.root import Parent, Root
from app.engine.workspace import Workspace, folder_of, is_under
from app.messages import Failure, Message


def discover(workspace: Workspace, claimed: Set[str]) -> Discovered:
    graph = graph_of(workspace)
    sources = [source_of(workspace, root) for root in in_scope(workspace, claimed)]
    unread = (p for reads in _parents(workspace, graph) for p in reads.problems if p.code == "unreadable_file")
    notes = [problem.leading_to("unreadable_file.parent") for problem in unread]
    no_manifests = {file for reads in graph.reads.values() for file in {*reads.files.values()} - {*reads.manifests}}
    governed = set(_governed(workspace, graph))
    kustomizations = {reads.file for reads in graph.reads.values()}
    notes += _unreadable(workspace, governed - (no_manifests - kustomizations) - claimed)
    return Discovered(sources, governed | no_manifests, notes, unused=sorted(set(_unused(workspace, graph))))


def in_scope(workspace: Workspace, claimed: Set[str] = frozenset()) -> Iterator[Root]:
    graph = graph_of(workspace)
    for folder in roots(workspace, graph):
        if graph.reads[folder].file not in claimed:
            yield Root(folder, _chain(workspace, graph, folder))
    for reads in _parents(workspace, graph):
        if files := tuple(filter(workspace.in_scope, reads.manifests)):
            yield Root(None, (Parent(reads.folder, files), *_chain(workspace, graph, reads.folder)))


def source_of(workspace: Workspace, root: Root, load_anywhere: bool = False) -> Source:
    folder = root.folder or workspace.top_of(root.top)
    settings = workspace.settings(folder)[0]

    def source(workspace: Workspace) -> Source:
        try:
            stages = pipelines.kustomize(workspace, root, load_anywhere=load_anywhere or settings.load_anywhere)
        except Failure as failure:
            return start(workspace, folder, [], settings, problem=failure.message)
        return start(workspace, folder, stages, settings, part="" if root.folder else root.parents[0].folder)

    return workspace.remembered(("root", workspace.scope.addresses, root, load_anywhere, repr(settings)), source)


def inflating(workspace: Workspace) -> list[str]:
    """Returns the folders of the kustomizations that inflate charts."""
    return [folder for folder, reads in graph_of(workspace).reads.items() if reads.inflates]


def _parents(workspace: Workspace, graph: IncludeGraph) -> list[Reads]:
    return [reads for folder, reads in graph.reads.items() if is_parent(workspace, folder)]


def _chain(workspace: Workspace, graph: IncludeGraph, folder: str) -> tuple[Parent, ...]:
    """Returns the kustomizations above the scope that include the folder, the nearest first.

    Kustomize lets no folder include one that it lies in, so each step leads further up.
    """
    higher = [f for f in graph.includers.get(folder, ()) if is_parent(workspace, f) and _depth(f) < _depth(folder)]
    higher = [parent for parent in higher if graph.reads[parent].is_readable]
    if not higher:
        return ()
    nearest = max(higher, key=_depth)
    return Parent(nearest, (folder,)), *_chain(workspace, graph, nearest)


def _depth(folder: str) -> int:
    return 0 if folder == "." else folder.count("/") + 1


def _governed(workspace: Workspace, graph: IncludeGraph) -> Iterator[str]:
    """Yields the files under the scope's kustomizations.

    What lies under a kustomization is deployed only if that lists it, so it is no plain manifest.
    """
    for folder in graph.reads:
        if workspace.in_scope(folder) and (folder == workspace.top_of(folder) or folder_of(folder) not in graph.reads):
            yield from workspace.files_under(folder)


def _unused(workspace: Workspace, graph: IncludeGraph) -> Iterator[str]:
    """Yields the manifests of components that no kustomization includes."""
    for folder, reads in graph.reads.items():
        is_listed = reads.is_component and workspace.in_scope(folder)
        if is_listed and all(graph.reads[user].is_component for user in graph.above(folder)):
            yield from (file for below in graph.below(folder).values() for file in below.manifests)


def _unreadable(workspace: Workspace, files: Set[str]) -> Iterator[Message]:
    excluded = [workspace.resolve(settings.path) or "" for settings in workspace.scope.sources if settings.exclude]
    for file in sorted(file for file in files if file.lower().endswith((".yaml", ".yml"))):
        blob = workspace.tree.blobs.get(file)
        try:
            if blob and not blob.is_link and not any(is_under(file, folder) for folder in excluded):
                workspace.tools.cache.get(("is readable", file, blob.id), partial(_is_readable, workspace, file))
        except Failure as failure:
            yield failure.message.leading_to("unreadable_file.skipped")


def _is_readable(workspace: Workspace, file: str) -> bool:
    """Parses a file, or raises `Failure`.

    Cached on its own, so that a new commit does not need every parse to be still in memory.
    """
    return workspace.documents(file) is not None
