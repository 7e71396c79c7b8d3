"""Follows each object from its declaration through the steps that reach it, by identity alone.

Kustomize can only name the declaring file, and asking it to would add annotations that patches then see.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from app.engine.stages.kustomize import effects
from app.engine.stages.kustomize.kustomization import Kustomization, is_remote, objects_of
from app.engine.stages.kustomize.root import Root, is_replaced
from app.engine.stages.kustomize.selecting import Name, Trace
from app.engine.stages.kustomize.spot import Address, Spot
from app.engine.stages.kustomize.steps import STAGES, BuildLayer, Kind, Step, field_specs, generators, steps_in
from app.engine.workspace import Workspace
from app.kube import Obj
from app.kube.name_hash import without_hash
from app.messages import Failure


@dataclass
class Tracing:
    workspace: Workspace
    root: Root
    from_remote: Sequence[Obj] = ()  # rendered objects that no file declares
    traces: list[Trace] = field(default_factory=list)
    dropped: list[Trace] = field(default_factory=list)  # by a delete patch, which is their last step
    layers: list[BuildLayer] = field(default_factory=list)
    _configurations: list[Spot] = field(default_factory=list)  # a base's count for the kustomizations above it too
    _orders: Iterator[int] = field(default_factory=itertools.count)

    def __post_init__(self) -> None:
        self.traces = self._include(self.root.top, None, [])

    @cached_property
    def served(self) -> dict[Address, list[Trace]]:
        """For each step's spot, the objects that it reaches by any of its uses."""
        index: dict[Address, list[Trace]] = {}
        for trace in self.traces:
            for address in {step.spot.address for step in trace.steps}:
                index.setdefault(address, []).append(trace)
        return index

    def _include(self, folder: str, outer: BuildLayer | None, traces: list[Trace]) -> list[Trace]:
        """Traces an included kustomization, and returns the objects after it.

        A component is handed the objects that it may change.
        """
        if outer and any(layer.folder == folder for layer in outer.outward):
            return traces
        kustomization = Kustomization.read(self.workspace, folder)
        included = next((parent.included for parent in self.root.parents if parent.folder == folder), None)
        serves_above = bool(outer and outer.is_above and kustomization.is_component)
        is_above = included is not None or serves_above
        options = kustomization.options
        around = [BuildLayer(options, outer, is_above)] if options else []
        layer = BuildLayer(kustomization, next(iter(around), outer), is_above)
        self.layers += [*around, layer]
        for entry in kustomization.resources:
            if not layer.is_above or kustomization.real(entry.text) in (included or ()):
                traces += self._resource(layer, entry)
        for entry in kustomization.spot.field("configurations"):
            self._configurations += kustomization.text_at(entry, entry)
        for kind, entry in generators(kustomization):
            traces += self._generated(layer, kind, entry, traces)
        for one in (layer, *around):
            for entry in one.spot.field("components"):
                traces = self._component(one, entry, traces)
        for stage in STAGES:  # the options are part of the same kustomization, so they take turns with it
            traces = self._transformed(layer, stage, traces, options.spot.mapping if options else {})
            traces = self._transformed(around[0], stage, traces, {}) if around else traces
        return traces

    def _resource(self, layer: BuildLayer, entry: Spot) -> list[Trace]:
        if is_remote(entry.text):
            seeds, self.from_remote = self.from_remote, ()
            return [_remote(obj, layer) for obj in seeds]
        if folder := layer.kustomization.folder_at(entry.text):
            return self._include(folder, layer, [])
        manifests = objects_of(layer.kustomization.text_at(entry, entry))
        return [_declared(self._step("manifest", manifest, entry, layer, "resources")) for manifest in manifests]

    def _component(self, layer: BuildLayer, entry: Spot, traces: list[Trace]) -> list[Trace]:
        if not (folder := layer.kustomization.folder_at(entry.text)):
            return traces + (self._resource(layer, entry) if is_remote(entry.text) else [])
        try:
            return self._include(folder, layer, traces)
        except Failure:  # only above the scope, where a component is not built
            return traces

    def _generated(self, layer: BuildLayer, kind: str, entry: Spot, traces: list[Trace]) -> list[Trace]:
        step = self._step("generator", entry, entry, layer, "generators")
        named = entry["metadata"] if entry["metadata"] else entry
        name, namespace = named.field("name").text, named.field("namespace").text
        if entry.field("behavior").text in ("merge", "replace") or layer.is_above:
            for trace in (trace for trace in traces if trace.kind == kind and trace.was(name, namespace)):
                trace.steps.append(step)
            return []
        trace = Trace("v1", kind, [Name(-1, name, namespace)], layer, [step])
        for options in (layer.spot.field("generatorOptions"), entry.field("options")):
            effects.mark(trace, options)
        return [trace]

    def _transformed(self, layer: BuildLayer, stage: str, traces: list[Trace], options: Obj) -> list[Trace]:
        for found in steps_in(layer.kustomization, stage):
            if not is_replaced(stage, found[1].value, options):
                step = self._step(*found, layer, stage)
                reached = [trace for trace in traces if effects.reaches(step, trace)]
                for trace in reached:
                    effects.take(step, trace)
                if effects.is_delete_patch(step) and not layer.is_above:
                    self.dropped += reached
                    traces = [trace for trace in traces if trace not in reached]
        layer.ends[stage] = next(self._orders)
        return traces

    def _step(self, kind: Kind, spot: Spot, entry: Spot, layer: BuildLayer, stage: str) -> Step:
        specs = field_specs(kind, entry, self._configurations)
        layer.steps.append(step := Step(kind, spot, entry, layer, stage, next(self._orders), specs))
        return step


def name_before(layer: BuildLayer, name: str, kind: str) -> str | None:
    """Returns what an object must be called on entering the layer, to leave the build with this name."""
    for outer in reversed(layer.outward) if kind not in effects.NEVER_RENAMED else ():
        for step in (step for step in reversed(outer.steps) if step.kind in ("prefix", "suffix")):
            shorter = (str.removeprefix if step.kind == "prefix" else str.removesuffix)(name, step.spot.text)
            if shorter in (name, ""):
                return None
            name = shorter
    return name


def namespace_from(layer: BuildLayer) -> str:
    """Returns the namespace that the build gives to the layer's objects, if any."""
    given = [step.spot.text for outer in layer.outward for step in outer.steps if step.kind == "namespace"]
    return given[-1] if given else ""


def _declared(step: Step) -> Trace:
    metadata = step.spot["metadata"]
    name = Name(-1, metadata["name"].text, metadata["namespace"].text)
    trace = Trace(step.spot["apiVersion"].text, step.spot["kind"].text, [name], step.layer, [step])
    effects.mark(trace, metadata)
    return trace


def _remote(obj: Obj, layer: BuildLayer) -> Trace:
    """Returns the trace of an object from a remote base.

    The layers' steps are not known yet, so their own settings are taken off the name.
    """
    name = without_hash(obj["metadata"]["name"], obj["kind"])
    for outer in reversed(layer.outward) if obj["kind"] not in effects.NEVER_RENAMED else ():
        name = name.removeprefix(outer.spot.field("namePrefix").text).removesuffix(outer.spot.field("nameSuffix").text)
    trace = Trace(obj["apiVersion"], obj["kind"], [Name(-1, name, None)], layer, [])
    effects.mark(trace, Spot("", obj["metadata"]))
    return trace
