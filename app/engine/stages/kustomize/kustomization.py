"""One kustomization file, and the paths in it."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from app.engine.stages.kustomize.root import CHARTS_FILE, OPTIONS_FILE
from app.engine.stages.kustomize.spot import Spot
from app.engine.workspace import KUSTOMIZATION_NAMES, Workspace, joined
from app.kube import objects_in
from app.messages import Failure

GENERATORS = {"configMapGenerator": "ConfigMap", "secretGenerator": "Secret"}
PLUGIN_FIELDS = ("generators", "transformers", "validators")

# Kustomize tries these as addresses even where a folder of that name exists.
_REMOTE = re.compile(r"git::|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@|github\.com[/:]", re.IGNORECASE)


def is_remote(reference: str) -> bool:
    return bool(_REMOTE.match(reference))


def is_inline(reference: str) -> bool:
    return "\n" in reference or reference.lstrip().startswith("{")


def is_kustomization(spot: Spot) -> bool:
    return len(spot.address) == 2 and spot.whole.origin is None and isinstance(spot.value, dict)


def files_in(workspace: Workspace, folder: str) -> list[str]:
    """Returns the folder's kustomization files. Kustomize refuses a folder with more than one."""
    return [path for name in KUSTOMIZATION_NAMES if (path := joined(folder, name)) in workspace.tree.blobs]


def objects_of(text: Spot) -> list[Spot]:
    return [document.reach(inner)[0] for document in text for inner, _ in objects_in(document.value)]


@dataclass(frozen=True)
class Kustomization:
    workspace: Workspace
    folder: str
    spot: Spot

    @classmethod
    def read(cls, workspace: Workspace, folder: str) -> "Kustomization":
        """Reads the folder's kustomization, or raises `Failure`."""
        if not (files := files_in(workspace, folder)):
            raise Failure("render_failed.no_kustomization", folder=folder)
        text = Spot.of_file(workspace, workspace.resolve(files[0]) or files[0])
        return cls(workspace, folder, next(iter(text), text[0]))

    @property
    def is_component(self) -> bool:
        return self.spot.field("kind").text == "Component"

    @property
    def resources(self) -> list[Spot]:
        charts = joined(self.folder, CHARTS_FILE)
        inflated = [Spot(charts, CHARTS_FILE)] if charts in self.workspace.tree.blobs else []
        return [*self.spot.field("resources"), *self.spot.field("bases"), *inflated]

    @property
    def options(self) -> "Kustomization | None":
        """Returns what the reconciler adds to it, as a second kustomization of the same folder."""
        file = joined(self.folder, OPTIONS_FILE)
        is_there = file in self.workspace.tree.blobs
        return Kustomization(self.workspace, self.folder, Spot.of_file(self.workspace, file)[0]) if is_there else None

    @property
    def charts(self) -> list[Spot]:
        """Returns the entries of `helmCharts`, and the generators that do the same."""
        generators = filter(self.only_inflates, self.spot.field("generators"))
        return [*self.spot.field("helmCharts"), *self.plugins(list(generators))]

    def only_inflates(self, generator: Spot) -> bool:
        """Returns whether an entry of `generators` names a file that configures nothing but charts."""
        plugins = [] if is_inline(generator.text) else objects_of(self.text_at(generator, generator))
        kinds = {(plugin["apiVersion"].text, plugin["kind"].text) for plugin in plugins}
        return kinds == {("builtin", "HelmChartInflationGenerator")}

    def real(self, reference: str) -> str | None:
        """Returns a reference's real path, or None for an address or a path that leaves the repo."""
        return None if is_remote(reference) else self.workspace.resolve(joined(self.folder, reference))

    def folder_at(self, reference: str) -> str | None:
        real = self.real(reference)
        return real if real and real not in self.workspace.tree.blobs and files_in(self.workspace, real) else None

    def text_at(self, reference: Spot, origin: Spot, inline: bool = False) -> Spot:
        """Returns the documents of the file that the reference names, or of the reference itself.

        Empty if unreadable.
        """
        try:
            if inline or is_inline(reference.text):
                return reference.inline(self.workspace, origin)
            return Spot.of_file(self.workspace, self.real(reference.text) or "", origin)
        except Failure:
            return Spot(reference.file, [])

    def plugins(self, references: list[Spot], _within: tuple[str, ...] = ()) -> Iterator[Spot]:
        """Yields the configurations that these entries bring in. Paths in them start at this kustomization's folder."""
        for reference in references:
            if not (folder := self.folder_at(reference.text)):
                yield from objects_of(self.text_at(reference, reference))
            elif folder not in _within:
                inner = Kustomization.read(self.workspace, folder)
                yield from inner.plugins(inner.resources, (*_within, folder))

    def reference_to(self, file: str, beside: list[str]) -> str:
        """Returns a reference to the file, spelt as the references beside it are."""
        local = [text for text in beside if not text.startswith("../") and not is_remote(text) and not is_inline(text)]
        return ("./" if local and local[-1].startswith("./") else "") + relative(file, self.folder)


def relative(path: str, folder: str) -> str:
    return posixpath.relpath("/" + path, "/" + folder)
