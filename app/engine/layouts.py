"""The layouts, in the order in which they claim files: Helm, kustomize, plain. Each is imported only when needed."""

import importlib

from app.engine import scope
from app.engine.layout import Layout
from app.engine.workspace import Workspace

# The names of the files that show a layout to be in use, anywhere in the repo. Plain folders come last.
MARKERS: dict[scope.Layout, tuple[str, ...]] = {
    "helm": ("Chart.yaml",),
    "kustomize": ("kustomization.yaml", "kustomization.yml", "Kustomization"),
    "plain": (),
}


def layout_named(name: scope.Layout) -> Layout:
    layout: Layout = importlib.import_module(f"app.engine.stages.{name}.layout").LAYOUT
    return layout


def layouts_in_use(workspace: Workspace) -> list[scope.Layout]:
    names = {path.rpartition("/")[2] for path in workspace.tree.blobs}
    if any(settings.chart for settings in workspace.scope.sources):
        names.add("Chart.yaml")
    return [name for name, markers in MARKERS.items() if not markers or not names.isdisjoint(markers)]
