"""Every deployment that the repo declares, for whichever cluster.

It gives settings to a binding without entries, tells which files other clusters use, and names the likely entries.
Only sources that may declare further ones are rendered.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from app.engine.scope import Entry, SourceSettings, ValuesFile
from app.engine.sources.declaration import POINTS_AT_FOLDERS, may_point_at_folders
from app.engine.sources.discovered import start
from app.engine.sources.graph import Graph, Rules
from app.engine.stage import Source
from app.engine.stages.plain import Plain
from app.engine.workspace import KUSTOMIZATION_NAMES, Workspace, folder_of, is_under

RULES = Rules(renders_now=may_point_at_folders)


def graph_of(workspace: Workspace, earlier: Graph | None, known: Sequence[Source] = ()) -> Graph:
    """Leaves out the folders that one of the `known` sources deploys."""
    deployed = _by_folder(known)
    starts = [one for one in _starts(workspace) if not any(covers(other, one) for other in _above(deployed, one))]
    graph = Graph.of(workspace, starts, RULES, earlier)
    declared, dropped = _by_folder([one for one in graph.sources.values() if one.declaration]), set[Source]()
    for one in starts:
        if any(covers(other, one) and other.lineage[0] not in {one, *dropped} for other in _above(declared, one)):
            dropped.add(one)
    return Graph.of(workspace, [one for one in starts if one not in dropped], RULES, graph) if dropped else graph


def covers(deployment: Source, found: Source) -> bool:
    """Returns whether a source that was found by looking through folders is that deployment, or a part of it."""
    if not deployment.has_folder or not is_under(found.path, deployment.path):
        return False
    own, deployed = found.files - found.incidental, deployment.files - deployment.incidental
    if found.layout == "plain" and not deployment.problem:
        return not own.isdisjoint(deployed)
    is_same_folder = found.path == deployment.path
    if found.layout == "helm":
        has_values = found.entry is not None and bool(found.entry.values)
        return is_same_folder and (not has_values or own <= deployed)
    return is_same_folder or own <= deployed


def entries(graph: Graph) -> list[Entry]:
    """Returns the folders that declare deployments and that nothing else declares."""
    found = []
    for one in graph.starts:
        children = [source for source in graph.sources.values() if source.parent == one and not _is_release(source)]
        manager = next((child for child in children if child.has_folder and is_under(one.path, child.path)), None)
        if children:
            found.append(Entry(manager.path) if manager and one.layout != "helm" else one.entry or Entry(one.path))
    return [entry for at, entry in enumerate(found) if entry not in found[:at]]


def _is_release(source: Source) -> bool:
    return source.declaration is not None and source.declaration.identity.kind == "HelmRelease"


def _by_folder(sources: Sequence[Source]) -> dict[str, list[Source]]:
    index: dict[str, list[Source]] = {}
    for source in sources:
        index.setdefault(source.path, []).append(source)
    return index


def _above(by_folder: dict[str, list[Source]], source: Source) -> Iterator[Source]:
    steps = source.path.split("/")
    for folder in {".", *("/".join(steps[:end]) for end in range(1, len(steps) + 1))}:
        yield from by_folder.get(folder, ())


def _starts(workspace: Workspace) -> list[Source]:
    """Returns the charts, kustomization roots and plain folders that may declare deployments."""

    def find() -> list[Source]:
        manifests = (
            path for path, blob in workspace.tree.blobs.items() if path.endswith(_SUFFIXES) and not blob.is_link
        )
        pointing = {path for path in manifests if workspace.mentions(path, POINTS_AT_FOLDERS)}
        found = (
            list(_pointing_sources(replace(workspace, scope=workspace.scope.widened()), pointing)) if pointing else []
        )
        return [source for source in found if not workspace.folder_settings(source.path).exclude]

    key = ("whole repo", workspace.tree.key, repr(workspace.scope.sources))
    return workspace.tools.cache.get(key, find, 40 * len(workspace.tree.blobs))


_SUFFIXES = (".yaml", ".yml", ".tpl")


def _pointing_sources(repo: Workspace, pointing: set[str]) -> Iterator[Source]:
    claimed: set[str] = set()
    if repo.folders_with("Chart.yaml"):
        from app.engine.sources import charts
        from app.engine.stages.helm.loading import values_files_beside

        claimed = charts.in_charts(repo)
        for folder in (one for one in charts.standing_alone(repo) if any(is_under(path, one) for path in pointing)):
            for file in values_files_beside(repo, folder) or [""]:
                values = (file,) if file else ()
                settings = SourceSettings(folder, values=tuple(map(ValuesFile, values)))
                yield charts.release(repo, folder, settings, part="".join(values), entry=Entry(folder, values))
    if repo.folders_with(*KUSTOMIZATION_NAMES):
        from app.engine.sources import pipelines, roots
        from app.engine.stages.kustomize.graph import graph_of as kustomizations

        graph = kustomizations(repo)
        builders = {folder for path in pointing for folder in graph.above(path)}
        yield from (
            roots.source_of(repo, root, True) for root in roots.in_scope(repo, claimed) if root.folder in builders
        )
        claimed |= {
            path for path in pointing if path in graph.includers or pipelines.has_kustomization(repo, folder_of(path))
        }
    for folder in sorted({folder_of(path) for path in pointing - claimed}):
        yield start(repo, folder, [Plain(_readable(repo, folder, claimed))], SourceSettings(folder))


def _readable(repo: Workspace, folder: str, claimed: set[str]) -> frozenset[str]:
    from app.engine.sources.folders import manifests_among

    files = (
        real for seen, real in repo.files_under(folder).items() if folder_of(seen) == folder and real not in claimed
    )
    return frozenset(manifests_among(repo, [file for file in files if file.endswith((".yaml", ".yml"))], []))
