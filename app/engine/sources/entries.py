"""The sources of a binding with entries: those that its entries lead to, and any that an admin adds."""

from dataclasses import replace

from app.engine import addresses
from app.engine.scope import Entry, SourceSettings, ValuesFile
from app.engine.sources import pipelines, stated
from app.engine.sources.declaration import may_point_at_folders
from app.engine.sources.discovered import start
from app.engine.sources.graph import Graph, Rules
from app.engine.stage import Source
from app.engine.stages.plain import Directory, Plain
from app.engine.workspace import KUSTOMIZATION_NAMES, Workspace
from app.messages import Failure, message


def _admit(workspace: Workspace, source: Source) -> list[Source]:
    return [] if stated.is_replaced(workspace, source) else [source]


def _renders_now(workspace: Workspace, source: Source) -> bool:
    """Returns whether a source is rendered during discovery.

    Another cluster's source is rendered only to prove that an edit leaves it alone.
    """
    is_at_the_hub = source.destination in ("", addresses.IN_CLUSTER_NAME)
    return source.deploys or (is_at_the_hub and may_point_at_folders(workspace, source))


RULES = Rules(_admit, _renders_now)


def graph_of(workspace: Workspace, earlier: Graph | None) -> Graph:
    starts = [source_of(workspace, entry) for entry in workspace.scope.entries]
    graph = Graph.of(workspace, starts, RULES, earlier)
    used = [stated.settings_for(workspace, source) for source in graph.sources.values() if source.declaration]
    unused = (settings for settings in workspace.scope.sources if not settings.exclude and settings not in used)
    entered = {source.path for source in starts}
    added = [_folder(workspace, settings) for settings in unused if workspace.resolve(settings.path) not in entered]
    return Graph.of(workspace, [*starts, *added], RULES, graph) if added else graph


def source_of(workspace: Workspace, entry: Entry) -> Source:
    own = workspace.settings(workspace.resolve(entry.path) or entry.path)[0]
    values = tuple(map(ValuesFile, entry.values)) or own.values
    settings = replace(own, path=entry.path, values=values, release=entry.release or own.release, load_anywhere=True)
    is_local = entry.destination in (None, addresses.IN_CLUSTER_NAME) and entry.server in (
        None,
        addresses.IN_CLUSTER_SERVER,
    )
    source = _folder(workspace, settings)
    return replace(source, id=f"{source.id} {entry.values} {entry.destination}", entry=entry, deploys=is_local)


def _folder(workspace: Workspace, settings: SourceSettings) -> Source:
    """Returns the source of a folder: a chart, a kustomization, or else all the manifests and kustomizations in it."""
    folder = workspace.resolve(settings.path) or settings.path
    if settings.chart or pipelines.has_chart(workspace, folder):
        from app.engine.sources import charts

        return charts.release(workspace, folder, settings)
    if not workspace.is_folder(folder):
        return start(workspace, folder, [], settings, problem=message("render_failed.no_folder", folder=folder))
    if not any(path.rpartition("/")[2] in KUSTOMIZATION_NAMES for path in workspace.files_under(folder)):
        return start(workspace, folder, [Plain(Directory(folder, recurse=True))], settings, watches=folder)
    from app.engine.stages.kustomize.root import FolderListing, Root

    listing = None if pipelines.has_kustomization(workspace, folder) else FolderListing()
    try:
        stages = pipelines.kustomize(workspace, Root(folder), load_anywhere=settings.load_anywhere, listing=listing)
    except Failure as failure:
        return start(workspace, folder, [], settings, problem=failure.message)
    return start(workspace, folder, stages, settings, watches=folder)
