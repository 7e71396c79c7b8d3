"""Who includes whom, over the whole repo: which kustomizations are roots, and which files they share."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field

from app.engine.stages.kustomize.reads import Reads, closure, reads_of
from app.engine.workspace import KUSTOMIZATION_NAMES, Workspace, is_under


@dataclass(frozen=True)
class IncludeGraph:
    reads: Mapping[str, Reads]  # by folder
    includers: dict[str, list[str]] = field(default_factory=dict)  # a folder or a file -> the folders that name it

    def __post_init__(self) -> None:
        for folder, reads in self.reads.items():
            for path in {*reads.files.values(), *reads.folders.values()}:
                self.includers.setdefault(path, []).append(folder)

    def below(self, folder: str) -> dict[str, Reads]:
        return closure(self.reads.__getitem__, folder)

    def above(self, path: str, barriers: Set[str] = frozenset()) -> set[str]:
        """Returns the folders whose builds read the path, other than by way of a barrier."""
        found: set[str] = set()
        waiting = list(self.includers.get(path, ()))
        while waiting:
            if (folder := waiting.pop()) not in found and folder not in barriers:
                found.add(folder)
                waiting += self.includers.get(folder, ())
        return found


def graph_of(workspace: Workspace) -> IncludeGraph:
    """Returns the graph of the repo as it is, whatever the workspace's edits."""
    repo = workspace.unedited

    def read() -> IncludeGraph:
        return IncludeGraph({folder: reads_of(repo, folder) for folder in repo.folders_with(*KUSTOMIZATION_NAMES)})

    return repo.tools.cache.get(("kustomizations", repo.tree.key), read, 40 * len(repo.tree.blobs))


def is_parent(workspace: Workspace, folder: str) -> bool:
    """Returns whether the scope lies somewhere below the folder."""
    top = workspace.top_of(folder)
    return folder != top and is_under(top, folder)


def roots(workspace: Workspace, graph: IncludeGraph) -> list[str]:
    """Returns the folders in scope that nothing else in scope includes, or that are deployed all the same."""
    stated = {workspace.resolve(settings.path) for settings in workspace.scope.sources if not settings.exclude}
    found = []
    for folder, reads in graph.reads.items():
        if workspace.in_scope(folder) and not reads.is_component:
            includers = graph.includers.get(folder, ())
            has_parent = any(is_parent(workspace, includer) for includer in includers)
            if folder in stated or has_parent or _is_topmost(workspace, graph, folder) or _is_copied(graph, reads):
                found.append(folder)
    return found


def inheritors(workspace: Workspace, graph: IncludeGraph, file: str) -> Iterable[str]:
    """Returns the roots outside the scope that read a file. The scope's own parents are no other environment."""
    for folder in sorted(graph.above(file)):
        is_root = all(is_parent(workspace, includer) for includer in graph.includers.get(folder, ()))
        is_other = not workspace.in_scope(folder) and not is_parent(workspace, folder)
        if is_root and is_other and not graph.reads[folder].is_component:
            yield folder


def _is_topmost(workspace: Workspace, graph: IncludeGraph, folder: str) -> bool:
    """Returns whether nothing else in scope includes the folder.

    Of kustomizations that include each other the first counts, so that the cycle is reported.
    """
    users = {user for user in graph.above(folder) if workspace.in_scope(user)}
    return not users or (folder == min(users) and users <= graph.below(folder).keys())


def _is_copied(graph: IncludeGraph, reads: Reads) -> bool:
    """Returns whether it is an overlay with its own namespace, which others include only to make a renamed copy."""
    includers = [graph.reads[folder] for folder in graph.includers.get(reads.folder, ())]
    is_overlay = any(not is_under(folder, reads.folder) for folder in reads.folders.values())
    return bool(reads.renames[0]) and is_overlay and all(_renames(other, reads) for other in includers)


def _renames(includer: Reads, included: Reads) -> bool:
    namespace, prefix, suffix = includer.renames
    is_copy = bool(prefix or suffix) or namespace not in ("", included.renames[0])
    return is_copy and not is_under(included.folder, includer.folder)
