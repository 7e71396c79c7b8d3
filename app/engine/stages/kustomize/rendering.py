"""A root's objects as kustomize prints them, each paired with its trace."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from app.engine.stage import Declared, Render, Source
from app.engine.stages.kustomize import generators
from app.engine.stages.kustomize.build import Build
from app.engine.stages.kustomize.kustomization import files_in
from app.engine.stages.kustomize.reads import reads_of
from app.engine.stages.kustomize.root import Root
from app.engine.stages.kustomize.selecting import Trace
from app.engine.stages.kustomize.tracing import Tracing
from app.engine.workspace import Workspace
from app.kube import Obj
from app.kube.masking import held_by_secrets
from app.kube.name_hash import without_hash


@dataclass(frozen=True)
class Paired:
    tracing: Tracing
    traces: Sequence[Trace | None]  # one for each object
    rendered: dict[Trace, Obj]


def render(workspace: Workspace, source: Source, root: Root, build: Build) -> Render:
    def rendered() -> Render:
        printed = build.objects(workspace)
        objects = [obj for obj, _ in printed]
        paired = pair(workspace, root, objects)
        own = zip(printed, paired.traces, strict=True)
        declared = [_declared(workspace, source, root, obj, text, trace) for (obj, text), trace in own]
        return Render(declared, _copied_secrets(paired, objects, build.is_remote))

    if build.is_remote:
        return rendered()
    real = tuple(workspace.resolve(path) or "" for path in build.paths)
    blobs = [workspace.tree.blobs.get(path) for path in real]
    inputs = (tuple(build.paths), real, tuple(blobs), tuple(build.stand_ins.items()), tuple(build.arguments))
    settings = (source.namespace, workspace.scope.namespace, workspace.scope.namespace_is_stated)
    key = ("kustomize", workspace.version_of(workspace.tools.kustomize), inputs, settings)
    return workspace.tools.cache.get(key, rendered, sum(blob.size for blob in blobs if blob))


def pair(workspace: Workspace, root: Root, objects: Sequence[Obj]) -> Paired:
    tracing = Tracing(workspace, root)
    traces = _by_name(tracing.traces, objects)
    if None in traces and any(reads_of(workspace, folder).remote for folder in {one.folder for one in tracing.layers}):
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
    """Pairs objects with traces by likeness, where their names come from something that tracing does not follow."""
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


def _declared(workspace: Workspace, source: Source, root: Root, obj: Obj, text: str, trace: Trace | None) -> Declared:
    """Returns the object with what its trace tells. Its detail is the number of the document that declares it."""
    declaration, name = trace and trace.declaration, obj["metadata"]["name"]
    file = declaration.spot.file if declaration else files_in(workspace, root.folder or root.top)[0]
    stem = without_hash(name, obj["kind"])
    is_hashed = stem != name and (trace is None or trace.now.name != name)
    aliases = (name, *(known.name for known in (trace.names if trace else ())))
    detail = declaration.spot.path[0] if declaration else None
    return source.declare(
        workspace, obj, file, stem=stem if is_hashed else "", aliases=aliases, text=text, detail=detail
    )


def _copied_secrets(paired: Paired, objects: Sequence[Obj], is_remote: bool) -> list[str]:
    """Returns the Secret values that the build may copy.

    A replacement or a var can copy from any Secret, also from one that the build does not print.
    """
    steps = (step for layer in paired.tracing.layers for step in layer.steps)
    if not is_remote and not any(step.kind in ("replacement", "var") for step in steps):
        return []
    unprinted = (trace for trace in paired.tracing.traces if trace.kind == "Secret" and trace not in paired.rendered)
    inputs = [step for trace in unprinted for step in trace.steps]
    generated = [key.value for step in inputs if step.kind == "generator" for key in generators.keys_of(step)]
    return [*held_by_secrets([*objects, *(step.spot.mapping for step in inputs)]), *generated]
