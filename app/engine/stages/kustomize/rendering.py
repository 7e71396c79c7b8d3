"""A root's objects as kustomize prints them, each paired with its trace."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from app.engine.layout import Declared, Render, Source, declare
from app.engine.stages.kustomize import generators
from app.engine.stages.kustomize.build import build_of, is_removed
from app.engine.stages.kustomize.effects import without_hash
from app.engine.stages.kustomize.roots import Root
from app.engine.stages.kustomize.selecting import Trace
from app.engine.stages.kustomize.tracing import Tracing
from app.engine.workspace import Workspace
from app.kube import Obj
from app.kube.masking import held_by_secrets


@dataclass(frozen=True)
class Paired:
    tracing: Tracing
    traces: Sequence[Trace | None]  # one for each object
    rendered: dict[Trace, Obj]


def render(workspace: Workspace, source: Source) -> Render:
    if is_removed(workspace, source.detail):
        return Render()
    build = build_of(workspace, source)

    def rendered() -> Render:
        objects = build.objects(workspace)
        paired = pair(workspace, source.detail, objects)
        declared = [_declared(workspace, source, *both) for both in zip(objects, paired.traces, strict=True)]
        return Render(declared, _copied_secrets(paired, objects, build.is_remote))

    if build.is_remote:
        return rendered()
    real = tuple(workspace.resolve(path) or "" for path in build.paths)
    blobs = [workspace.tree.blobs.get(path) for path in real]
    inputs = (tuple(build.paths), real, tuple(blobs), tuple(build.stand_ins.items()), tuple(build.arguments))
    settings = (source.settings.namespace, workspace.scope.namespace, workspace.scope.namespace_is_stated)
    key = ("kustomize", workspace.tools.kustomize.version(), inputs, settings)
    return workspace.tools.cache.get(key, rendered, sum(blob.size for blob in blobs if blob))


def pair(workspace: Workspace, root: Root, objects: Sequence[Obj]) -> Paired:
    tracing = Tracing(workspace, root)
    traces = _by_name(tracing.traces, objects)
    if None in traces and any(root.graph.reads[folder].remote for folder in {layer.folder for layer in tracing.layers}):
        tracing = Tracing(workspace, root, [obj for obj, trace in zip(objects, traces, strict=True) if not trace])
        traces = _by_name(tracing.traces, objects)
    traces = _by_likeness(tracing.traces, objects, traces)
    return Paired(tracing, traces, {trace: obj for trace, obj in zip(traces, objects, strict=True) if trace})


def _by_name(traces: list[Trace], objects: Sequence[Obj]) -> list[Trace | None]:
    index: dict[tuple[str, str], list[Trace]] = {}
    for trace in traces:
        index.setdefault((trace.kind, trace.now.name), []).append(trace)
    return [_take_namesake(index, obj) for obj in objects]


def _take_namesake(index: dict[tuple[str, str], list[Trace]], obj: Obj) -> Trace | None:
    kind, name, namespace = obj["kind"], obj["metadata"]["name"], obj["metadata"].get("namespace") or ""
    namesakes = index.get((kind, name)) or index.get((kind, without_hash(name, kind)))
    if not namesakes:
        return None
    best = max(namesakes, key=lambda trace: (trace.api_version == obj["apiVersion"], trace.now.namespace == namespace))
    namesakes.remove(best)
    return best


def _by_likeness(traces: list[Trace], objects: Sequence[Obj], found: list[Trace | None]) -> list[Trace | None]:
    """For objects whose names come from replacements, or from something else that tracing does not follow."""
    taken, paired = set(found), []
    left = [trace for trace in traces if trace not in taken and not _is_local(trace)]
    for obj, trace in zip(objects, found, strict=True):
        if trace is None and (alike := [other for other in left if other.kind == obj["kind"]]):
            name = obj["metadata"]["name"]
            left.remove(trace := max(alike, key=lambda other: SequenceMatcher(None, other.now.name, name).ratio()))
        paired.append(trace)
    return paired


def _is_local(trace: Trace) -> bool:
    return trace.marks["annotations"].get("config.kubernetes.io/local-config") not in (None, "false")


def _declared(workspace: Workspace, source: Source, obj: Obj, trace: Trace | None) -> Declared:
    root: Root = source.detail
    declaration, name = trace and trace.declaration, obj["metadata"]["name"]
    file = declaration.spot.file if declaration else root.graph.reads[root.folder or root.top].file
    stem = without_hash(name, obj["kind"])
    is_hashed = stem != name and (trace is None or trace.now.name != name)
    aliases = (name, *(known.name for known in (trace.names if trace else ())))
    return replace(declare(workspace, source, obj, file, stem if is_hashed else ""), aliases=aliases)


def _copied_secrets(paired: Paired, objects: Sequence[Obj], is_remote: bool) -> list[str]:
    """A replacement or a var can copy from any Secret, also from one that the build does not print."""
    steps = (step for layer in paired.tracing.layers for step in layer.steps)
    if not is_remote and not any(step.kind in ("replacement", "var") for step in steps):
        return []
    unprinted = (trace for trace in paired.tracing.traces if trace.kind == "Secret" and trace not in paired.rendered)
    inputs = [step for trace in unprinted for step in trace.steps]
    generated = [key.value for step in inputs if step.kind == "generator" for key in generators.keys_of(step)]
    return [*held_by_secrets([*objects, *(step.spot.mapping for step in inputs)]), *generated]
