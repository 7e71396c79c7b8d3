"""Finds the releases in a scope: those that settings state, and one for each other chart that stands alone."""

from collections.abc import Iterator, Set
from typing import Any

from app.engine.scope import SourceSettings
from app.engine.sources import pipelines
from app.engine.sources.discovered import Discovered, start
from app.engine.stage import Source
from app.engine.stages.helm.loading import files_of, local_dependencies, metadata_at, values_files_beside
from app.engine.stages.helm.stage import Helm
from app.engine.workspace import KUSTOMIZATION_NAMES, Workspace, is_under, joined


def discover(workspace: Workspace, _claimed: Set[str] = frozenset()) -> Discovered:
    stated = list(_stated(workspace))
    taken = {folder for folder, _ in stated}
    found = [(folder, SourceSettings(folder)) for folder in standing_alone(workspace) if folder not in taken]
    sources = [release(workspace, folder, settings) for folder, settings in sorted(stated + found, key=lambda p: p[0])]
    # A file that holds values at an inner path is a manifest too.
    inside = {workspace.resolve(file.path) for _, settings in stated for file in settings.values if file.inner}
    return Discovered(sources, in_charts(workspace).union(*(source.files for source in sources)) - inside)


def in_charts(workspace: Workspace) -> set[str]:
    """Returns the files that belong to a chart. One at the repo's top shares its folder with everything else."""
    charts = workspace.folders_with("Chart.yaml")
    files = {real for folder in charts if folder != "." for real in workspace.files_under(folder).values()}
    return files | (set(files_of(workspace, ".").values()) if "." in charts else set())


def release(workspace: Workspace, folder: str, settings: SourceSettings, **details: Any) -> Source:
    chart = settings.chart or folder
    layers = (*pipelines.stated_values(workspace, chart, settings), *pipelines.extra_values(settings))
    beside = () if settings.values or settings.chart else tuple(values_files_beside(workspace, folder))
    helm = Helm(chart, layers, settings.release)
    return start(workspace, folder, [helm], settings, watches=folder, values_beside=beside, **details)


def standing_alone(workspace: Workspace) -> list[str]:
    """Returns the charts in scope that are no library, and no part of another chart or of a kustomization."""
    charts = workspace.folders_with("Chart.yaml")
    in_scope = [folder for folder in charts if workspace.in_scope(folder)]
    parts = {part for folder in in_scope for part in local_dependencies(workspace, folder)}
    vendors = [joined(folder, "charts") for folder in charts if workspace.in_scope(folder)]
    vendors += _inflated(workspace) if in_scope and workspace.folders_with(*KUSTOMIZATION_NAMES) else ()
    return [
        folder
        for folder in in_scope
        if folder not in parts
        and not any(is_under(folder, vendor) for vendor in vendors)
        and metadata_at(workspace, folder).get("type") != "library"
    ]


def _inflated(workspace: Workspace) -> Iterator[str]:
    """Yields the folders of the charts that kustomizations inflate."""
    from app.engine.sources.roots import inflating, source_of
    from app.engine.stages.kustomize.root import Root

    for folder in inflating(workspace):
        yield joined(folder, "charts")
        stages = source_of(workspace, Root(folder)).stages
        yield from (stage.chart for stage in stages if isinstance(stage, Helm) and isinstance(stage.chart, str))


def _stated(workspace: Workspace) -> Iterator[tuple[str, SourceSettings]]:
    """Yields the charts that an admin has stated, each with its settings.

    The chart may lie outside the scope, if values for it lie inside.
    """
    for settings in workspace.scope.sources:
        folder = workspace.resolve(settings.path)
        if folder and (settings.chart or pipelines.has_chart(workspace, folder)):
            places = [folder, *(workspace.resolve(file.path) for file in settings.values)]
            if any(place and workspace.in_scope(place) for place in places):
                yield folder, settings
