"""The charts that a build inflates. A Helm stage renders each, and the build gets its objects as a file."""

from collections.abc import Iterator
from typing import NamedTuple

from app.engine.stages.kustomize.kustomization import Kustomization
from app.engine.stages.kustomize.spot import Spot
from app.engine.workspace import Workspace
from app.messages import Failure


class Inflation(NamedTuple):
    kustomization: Kustomization
    entry: Spot  # of `helmCharts`, or a generator's configuration
    namespace: str  # that the chart is given, if any


def inflations(workspace: Workspace, folder: str, namespace: str = "") -> list[Inflation]:
    """Returns those of a root and of all that it includes. `namespace` takes the place of the root's own."""
    found: dict[tuple[object, ...], Inflation] = {}
    for one in _below(workspace, folder, namespace, "", ()):
        if found.setdefault(one.entry.address, one).namespace != one.namespace:
            raise Failure("render_failed.chart_twice", file=one.entry.file)
    return list(found.values())


def _below(workspace: Workspace, folder: str, given: str, outer: str, within: tuple[str, ...]) -> Iterator[Inflation]:
    try:
        kustomization = Kustomization.read(workspace, folder)
    except Failure:  # the build reports it
        return
    namespace = given or kustomization.spot.field("namespace").text or outer
    for entry in kustomization.charts:
        yield Inflation(kustomization, entry, entry.field("namespace").text or namespace)
    for reference in (*kustomization.resources, *kustomization.spot.field("components")):
        if (inner := kustomization.folder_at(reference.text)) and inner not in (folder, *within):
            yield from _below(workspace, inner, "", namespace, (*within, folder))
