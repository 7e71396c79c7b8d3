"""What an admin states about a source overrides what the repo declares."""

from dataclasses import replace
from typing import TYPE_CHECKING, cast

from app.engine.scope import SourceSettings
from app.engine.sources import pipelines
from app.engine.stage import Source
from app.engine.workspace import Workspace

if TYPE_CHECKING:
    from app.engine.stages.helm.stage import Helm


def overridden(workspace: Workspace, source: Source) -> Source:
    """Returns a declared source with the settings that are stated for its folder."""
    if not source.has_folder or not workspace.scope.sources:
        return source
    source = replace(
        source, excluded=workspace.folder_settings(source.path).exclude and not _is_picked(workspace, source)
    )
    if (settings := settings_for(workspace, source)) is None:
        return source
    stages = source.stages
    if helm := _release(source):
        from app.engine.stages.helm.layers import FileLayer, Parameter

        inline = [layer for layer in helm.layers if not isinstance(layer, FileLayer)]
        files = [layer for layer in helm.layers if isinstance(layer, FileLayer)]
        chart = settings.chart or helm.chart
        lower = pipelines.stated_values(workspace, chart, settings) if settings.values or settings.chart else files
        layers = sorted(
            [*lower, *inline, *pipelines.extra_values(settings)], key=lambda one: isinstance(one, Parameter)
        )
        stages = (replace(helm, chart=chart, layers=tuple(layers)), *stages[1:])
    changed = replace(
        source, stages=stages, namespace=settings.namespace or source.namespace, excluded=settings.exclude
    )
    return changed.with_files(workspace)


def settings_for(workspace: Workspace, source: Source) -> SourceSettings | None:
    """Returns the settings that are about a declared source.

    Without entries the declaration may be another cluster's, so it must not contradict them.
    """
    helm = _release(source)
    for settings in _stated_for(workspace, source):
        is_named = settings.release in (None, helm and helm.release)
        last = workspace.resolve(settings.values[-1].path) if settings.values else None
        agrees = last in (None, *source.files - source.incidental) and (
            None in (settings.namespace, source.namespace) or settings.namespace == source.namespace
        )
        if is_named and (workspace.scope.entries or (agrees and not source.problem)):
            return settings
    return None


def is_replaced(workspace: Workspace, source: Source) -> bool:
    """Returns whether an admin has described the deployment in its place."""
    if not source.has_folder and source.declaration and source.layout != "applicationset":
        helm, stated = _release(source), [settings for settings in workspace.scope.sources if not settings.exclude]
        holds_values = any(workspace.resolve(f.path) == source.declaration.file for s in stated for f in s.values)
        name = helm.release if helm else source.declaration.identity.name
        return holds_values or any(s.chart and (s.release or s.chart.name) == name for s in stated)
    is_stated = bool(_stated_for(workspace, source)) and not workspace.scope.entries
    return is_stated and settings_for(workspace, source) is None


def _is_picked(workspace: Workspace, source: Source) -> bool:
    """Returns whether the exclusion that lies nearest is that of another release of the same chart."""
    return bool(_stated_for(workspace, source))


def _stated_for(workspace: Workspace, source: Source) -> list[SourceSettings]:
    stated = workspace.scope.sources if source.has_folder else ()
    return [settings for settings in stated if workspace.resolve(settings.path) == source.path]


def _release(source: Source) -> "Helm | None":
    return cast("Helm", source.stages[0]) if source.layout == "helm" else None
