"""What a kustomization does to its objects, as steps in the order in which kustomize takes them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from app.engine.stages.kustomize.kustomization import GENERATORS, Kustomization, objects_of
from app.engine.stages.kustomize.root import is_virtual
from app.engine.stages.kustomize.spot import Spot

Kind = Literal[
    "manifest", "generator", "patch", "namespace", "prefix", "suffix", "labels", "annotations", "replicas", "images",
    "replacement", "var",
]  # fmt: skip
Listed = tuple[Kind, Spot, Spot]  # a step's kind, spot and entry

STAGES = (
    "patchesStrategicMerge", "patches", "namespace", "namePrefix", "nameSuffix", "labels", "commonLabels",
    "commonAnnotations", "patchesJson6902", "replicas", "images", "imageTags", "replacements", "transformers", "vars",
)  # fmt: skip
_SETTINGS: dict[str, Kind] = {
    "namespace": "namespace", "namePrefix": "prefix", "nameSuffix": "suffix", "commonLabels": "labels",
    "commonAnnotations": "annotations",
}  # fmt: skip
_ENTRIES: dict[str, Kind] = {"replicas": "replicas", "images": "images", "imageTags": "images", "vars": "var"}
_PLUGIN_SETTINGS: dict[str, Kind] = {
    "prefix": "prefix", "suffix": "suffix", "labels": "labels", "annotations": "annotations", "replica": "replicas",
    "imageTag": "images",
}  # fmt: skip
_CONFIGURED_AS = {
    "images": "images",
    "replicas": "replicas",
    "labels": "commonLabels",
    "annotations": "commonAnnotations",
}


@dataclass(eq=False)
class BuildLayer:
    """One use of a kustomization in a build. A base that is included twice makes two."""

    kustomization: Kustomization
    outer: "BuildLayer | None"
    is_above: bool = False  # it lies in, or serves, a parent folder of the scope
    steps: "list[Step]" = field(default_factory=list)
    ends: dict[str, int] = field(default_factory=dict)  # for each stage, the `order` that a new last entry would have

    @property
    def folder(self) -> str:
        return self.kustomization.folder

    @property
    def spot(self) -> Spot:
        return self.kustomization.spot

    @property
    def is_options(self) -> bool:
        """Returns whether it stands for what the reconciler adds to the kustomization inside it."""
        return is_virtual(self.spot.file)

    @property
    def is_generated(self) -> bool:
        """Returns whether the reconciler writes it, from the files in its folder."""
        return not self.is_options and self.spot.file not in self.kustomization.workspace.unedited.tree.blobs

    @property
    def outward(self) -> "list[BuildLayer]":
        return [self, *(self.outer.outward if self.outer else ())]


@dataclass(frozen=True, eq=False)
class Step:
    kind: Kind
    spot: Spot  # what it says: a manifest, one document of a patch, a map of labels, an entry
    entry: Spot  # what brings it in, with its `target` or options
    layer: BuildLayer
    stage: str
    order: int
    field_specs: Sequence[Spot] = ()  # where it writes besides the usual places, by `configurations` or its own list

    def paths_in(self, kind: str) -> set[tuple[str, ...]]:
        """Returns the keys to each place that its field specs name in that kind of object."""
        texts = (spec.field("path").text for spec in self.field_specs if spec.field("kind").text in ("", kind))
        steps = (re.findall(r"(?:\\/|[^/])+", text) for text in texts)
        return {tuple(step.removesuffix("[]").replace("\\/", "/") for step in path) for path in steps}

    @cached_property
    def target(self) -> Spot:
        return self.entry.field("target")

    @property
    def is_above(self) -> bool:
        """Whether the step lies above the scope. A manifest that a parent lists still lies in the scope."""
        return self.layer.is_above and self.kind != "manifest"

    @property
    def is_json_patch(self) -> bool:
        return self.kind == "patch" and isinstance(self.spot.value, list)


def field_specs(kind: Kind, entry: Spot, configurations: Sequence[Spot]) -> list[Spot]:
    """Returns those that a step follows besides kustomize's own."""
    if kind not in _CONFIGURED_AS:
        return []
    configured = (spec for document in configurations for spec in document.field(_CONFIGURED_AS[kind]))
    return [*entry.field("fieldSpecs"), *entry.field("fields"), *configured]


def generators(kustomization: Kustomization) -> Iterator[tuple[str, Spot]]:
    """Yields a kustomization's generators, each with the kind that it generates."""
    for name, kind in GENERATORS.items():
        yield from ((kind, entry) for entry in kustomization.spot.field(name))
    listed = (entry for entry in kustomization.spot.field("generators") if not kustomization.only_inflates(entry))
    for plugin in kustomization.plugins(list(listed)):
        yield plugin["kind"].text.removesuffix("Generator"), plugin


def steps_in(kustomization: Kustomization, stage: str) -> Iterator[Listed]:
    listed = kustomization.spot.field(stage)
    if stage in _SETTINGS:
        yield from [(_SETTINGS[stage], listed, listed)] if listed else ()
    elif stage == "transformers":
        for plugin in kustomization.plugins(list(listed)):
            yield from _plugin_steps(kustomization, plugin)
    else:
        for entry in listed:
            yield from _entry_steps(kustomization, stage, entry)


def _entry_steps(kustomization: Kustomization, stage: str, entry: Spot) -> Iterator[Listed]:
    if stage in _ENTRIES:
        yield _ENTRIES[stage], entry, entry
    elif stage == "labels":
        yield "labels", entry.field("pairs"), entry
    elif stage == "replacements":
        documents = list(kustomization.text_at(entry.field("path"), entry)) if entry.field("path") else [entry]
        for document in documents:
            yield from (("replacement", one, entry) for one in list(document) or [document])
    else:
        yield from _patches(kustomization, entry)


def _patches(kustomization: Kustomization, entry: Spot) -> Iterator[Listed]:
    written = (entry.field("path"), entry.field("patch"), entry.field("jsonOp"), entry)
    reference = next((spot for spot in written if isinstance(spot.value, str) and spot.value), None)
    if reference is None:
        return
    text = kustomization.text_at(reference, entry, inline=str(reference.step).lower() in ("patch", "jsonop"))
    listed = objects_of(text)
    yield from (("patch", body, entry) for body in (listed if len(listed) >= len(list(text)) else text))


def _plugin_steps(kustomization: Kustomization, plugin: Spot) -> Iterator[Listed]:
    if plugin["kind"].text == "NamespaceTransformer":
        yield "namespace", plugin["metadata"]["namespace"], plugin
    for name, kind in _PLUGIN_SETTINGS.items():
        yield from [(kind, plugin.field(name), plugin)] if plugin.field(name) else ()
    for entry in plugin.field("replacements"):
        yield from _entry_steps(kustomization, "replacements", entry)
    for entry in (plugin, *plugin.field("paths"), plugin.field("patches")):
        yield from _patches(kustomization, entry)
