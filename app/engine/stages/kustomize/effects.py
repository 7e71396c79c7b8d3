"""Whether a step reaches an object, and what it does to the parts by which later steps find that object."""

from app.engine.stages.kustomize.root import FROM_A_CHART
from app.engine.stages.kustomize.selecting import Name, Trace, is_picked
from app.engine.stages.kustomize.spot import Spot
from app.engine.stages.kustomize.steps import Step

NEVER_RENAMED = ("CustomResourceDefinition", "APIService", "Namespace")
SCALABLE = ("Deployment", "ReplicaSet", "ReplicationController", "StatefulSet")


def is_delete_patch(step: Step) -> bool:
    return step.kind == "patch" and step.spot.mapping.get("$patch") == "delete"


def reaches(step: Step, trace: Trace) -> bool:
    """Returns whether a step applies to an object.

    Any `images` entry counts, since which image it meets is worked out only when one changes.
    """
    if step.kind == "patch":
        return is_picked(trace, step.target) if step.target else _is_named_by(step.spot, trace)
    if step.kind == "replicas":
        is_scalable = trace.kind in SCALABLE or bool(step.paths_in(trace.kind))
        return is_scalable and any(known.name == step.spot.field("name").text for known in trace.names)
    if step.kind == "replacement":
        return is_picked(trace, step.spot.field("source")) or bool(targets_for(step, trace))
    if step.kind == "var":
        return is_picked(trace, step.spot.field("objref"))
    return True


def targets_for(replacement: Step, trace: Trace) -> list[Spot]:
    picking = (target for target in replacement.spot.field("targets") if is_picked(trace, target.field("select")))
    return [target for target in picking if not any(is_picked(trace, reject) for reject in target.field("reject"))]


def take(step: Step, trace: Trace) -> None:
    trace.steps.append(step)
    if step.kind in ("labels", "annotations"):
        trace.marks[step.kind] |= step.spot.mapping
    elif step.kind == "patch":
        mark(trace, step.spot["metadata"])
    if not step.is_above or step.kind in ("namespace", "prefix", "suffix"):
        name, namespace = _renamed(step, trace)
        if (name, namespace) != trace.now[1:]:
            trace.names.append(Name(step.order, name, namespace))


def mark(trace: Trace, metadata: Spot) -> None:
    for part, marks in trace.marks.items():
        marks |= metadata[part].mapping


def _is_named_by(patch: Spot, trace: Trace) -> bool:
    if patch.mapping.get("kind") != trace.kind or patch["apiVersion"].text.rpartition("/")[0] != trace.group:
        return False
    name, namespace = patch["metadata"]["name"].text, patch["metadata"]["namespace"].text
    return trace.was(name, namespace) or (not _has_namespace(trace) and trace.was(name, trace.now.namespace or ""))


def _has_namespace(trace: Trace) -> bool:
    return bool(trace.identity("default").namespace)


def _renamed(step: Step, trace: Trace) -> tuple[str, str | None]:
    _, name, namespace = trace.now
    if step.kind == "namespace" and FROM_A_CHART in trace.marks["annotations"]:
        return name, namespace
    if step.kind == "namespace" and trace.kind == "Namespace":
        return step.spot.text, namespace
    if step.kind == "namespace" and _has_namespace(trace) and not (namespace and step.entry.field("unsetOnly")):
        return name, step.spot.text
    if step.kind in ("prefix", "suffix") and trace.kind not in NEVER_RENAMED:
        return (step.spot.text + name if step.kind == "prefix" else name + step.spot.text), namespace
    if step.is_json_patch:
        values = {operation["path"].text: operation["value"].text for operation in step.spot}
        return values.get("/metadata/name") or name, values.get("/metadata/namespace") or namespace
    if step.kind == "patch" and step.entry.field("options").field("allowNameChange"):
        return step.spot["metadata"]["name"].text, namespace
    return name, namespace
