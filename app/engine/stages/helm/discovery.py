"""Finds the releases in a scope: those that settings state, and one for each other chart that stands alone."""

from collections.abc import Iterator

from app.engine.layout import Discovery, Source
from app.engine.scope import SourceSettings
from app.engine.stages.helm.loading import files_of, local_dependencies, metadata_at
from app.engine.workspace import Workspace, folder_of, is_under, joined


def discover(workspace: Workspace) -> Discovery:
    charts = sorted(folder_of(path) for path in workspace.tree.blobs if path.rpartition("/")[2] == "Chart.yaml")
    stated = list(_stated(workspace))
    taken = {folder for folder, _ in stated}
    found = [(folder, SourceSettings(folder)) for folder in _standing_alone(workspace, charts) if folder not in taken]
    sources = [_source(workspace, folder, settings) for folder, settings in sorted(stated + found, key=lambda p: p[0])]
    # A chart at the repo's top shares its folder with everything else.
    claimed = {real for folder in charts if folder != "." for real in workspace.files_under(folder).values()}
    claimed |= set(files_of(workspace, ".").values()) if "." in charts else set()
    inside = (file.path for _, settings in stated for file in settings.values if file.inner)
    return Discovery(sources, claimed, shared={workspace.resolve(path) or path for path in inside})


def other_values_files(workspace: Workspace, source: Source) -> list[str]:
    """Files in the chart's folder that look like values for one environment."""
    start = 0 if source.path == "." else len(source.path) + 1
    names = [path[start:] for path in workspace.files_under(source.path) if path.endswith((".yaml", ".yml"))]
    return [joined(source.path, name) for name in names if name != "values.yaml" and _looks_like_values(name)]


def _looks_like_values(name: str) -> bool:
    top = name.partition("/")[0]
    return top in ("env", "envs", "environments") or (
        "values" in name and top not in ("templates", "charts", "ci", "tests")
    )


def _stated(workspace: Workspace) -> Iterator[tuple[str, SourceSettings]]:
    """The chart may lie outside the scope, if values for it lie inside."""
    for settings in workspace.scope.sources:
        folder = workspace.resolve(settings.path)
        if folder and (settings.chart or workspace.is_file(joined(folder, "Chart.yaml"))):
            places = [folder, *(workspace.resolve(file.path) for file in settings.values)]
            if any(place and workspace.in_scope(place) for place in places):
                yield folder, settings


def _standing_alone(workspace: Workspace, charts: list[str]) -> list[str]:
    in_scope = [folder for folder in charts if workspace.in_scope(folder)]
    parts = {part for folder in in_scope for part in local_dependencies(workspace, folder)}
    vendors = {joined(folder, "charts") for folder in charts}
    return [
        folder
        for folder in in_scope
        if folder not in parts
        and not any(is_under(folder, vendor) for vendor in vendors if workspace.in_scope(folder_of(vendor)))
        and metadata_at(workspace, folder).get("type") != "library"
    ]


def _source(workspace: Workspace, folder: str, settings: SourceSettings) -> Source:
    paths = [file.path for file in settings.values]
    if not settings.chart:
        paths.append(joined(folder, "values.yaml"))
        for chart in (folder, *local_dependencies(workspace, folder)):
            paths += files_of(workspace, chart).values()
    return Source("helm", folder, settings, frozenset(filter(None, map(workspace.resolve, paths))))
