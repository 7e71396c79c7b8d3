"""Finds the sources: each root in scope, together with the kustomizations in the scope's parents that include it."""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from app.engine.layout import Discovery, Source
from app.engine.stages.kustomize.graph import Graph, graph_of, is_parent, roots
from app.engine.stages.kustomize.reads import Reads
from app.engine.workspace import Workspace, folder_of, is_under
from app.messages import Failure, Message


class Parent(NamedTuple):
    folder: str
    included: tuple[str, ...]  # the real paths by which it leads into the scope


@dataclass(frozen=True)
class Root:
    """A source's `detail`."""

    graph: Graph
    folder: str | None  # None where a parent lists manifests of the scope one by one
    parents: tuple[Parent, ...]  # the nearest first

    @property
    def top(self) -> str:
        return self.parents[-1].folder if self.parents else self.folder or "."


def discover(workspace: Workspace, claimed: Set[str]) -> Discovery:
    graph = graph_of(workspace)
    folders = [folder for folder in roots(workspace, graph) if graph.reads[folder].file not in claimed]
    sources = [*(_source(workspace, graph, folder) for folder in folders), *_listed_by_parents(workspace, graph)]
    unread = (p for reads in _parents(workspace, graph) for p in reads.problems if p.code == "unreadable_file")
    notes = [problem.leading_to("unreadable_file.parent") for problem in unread]
    no_manifests = {file for reads in graph.reads.values() for file in {*reads.files.values()} - {*reads.manifests}}
    governed = set(_governed(workspace, graph))
    kustomizations = {reads.file for reads in graph.reads.values()}
    notes += _unreadable(workspace, governed - (no_manifests - kustomizations) - claimed)
    return Discovery(sources, governed | no_manifests, notes, unused=set(_unused(workspace, graph)))


def _source(workspace: Workspace, graph: Graph, folder: str) -> Source:
    files = frozenset(real for reads in graph.below(folder).values() for real in reads.files.values())
    root = Root(graph, folder, _chain(workspace, graph, folder))
    return Source("kustomize", folder, workspace.settings(folder)[0], files, root)


def _listed_by_parents(workspace: Workspace, graph: Graph) -> Iterator[Source]:
    for reads in _parents(workspace, graph):
        if files := tuple(filter(workspace.in_scope, reads.manifests)):
            root = Root(graph, None, (Parent(reads.folder, files), *_chain(workspace, graph, reads.folder)))
            yield Source("kustomize", workspace.top, workspace.settings(workspace.top)[0], frozenset(files), root)


def _parents(workspace: Workspace, graph: Graph) -> list[Reads]:
    return [reads for folder, reads in graph.reads.items() if is_parent(workspace, folder)]


def _chain(workspace: Workspace, graph: Graph, folder: str) -> tuple[Parent, ...]:
    """Kustomize lets no folder include one that it lies in, so each step leads further up."""
    higher = [f for f in graph.includers.get(folder, ()) if is_parent(workspace, f) and _depth(f) < _depth(folder)]
    higher = [parent for parent in higher if graph.reads[parent].is_readable]
    if not higher:
        return ()
    nearest = max(higher, key=_depth)
    return Parent(nearest, (folder,)), *_chain(workspace, graph, nearest)


def _depth(folder: str) -> int:
    return 0 if folder == "." else folder.count("/") + 1


def _governed(workspace: Workspace, graph: Graph) -> Iterator[str]:
    """What lies under a kustomization is deployed only if that lists it, so it is no plain manifest."""
    for folder in graph.reads:
        if workspace.in_scope(folder) and (folder == workspace.top or folder_of(folder) not in graph.reads):
            yield from workspace.files_under(folder)


def _unused(workspace: Workspace, graph: Graph) -> Iterator[str]:
    """The manifests of components that no kustomization includes."""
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
    """Cached on its own, so that a new commit does not need every parse to be still in memory."""
    return workspace.documents(file) is not None
