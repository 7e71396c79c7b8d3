"""Candidates for a new object: a file beside its nearest relative, listed in that kustomization's `resources`."""

from collections.abc import Iterator
from dataclasses import replace

from app.engine import placing
from app.engine.draft import Draft
from app.engine.stage import Arrival, Candidate, Declared
from app.engine.stages.kustomize import spelling, updates
from app.engine.stages.kustomize.build import build_of
from app.engine.stages.kustomize.removal import remove_all
from app.engine.stages.kustomize.rendering import render
from app.engine.stages.kustomize.root import is_virtual
from app.engine.stages.kustomize.steps import BuildLayer
from app.engine.stages.kustomize.subject import EditSite, Subject
from app.engine.stages.kustomize.tracing import name_before, namespace_from
from app.engine.workspace import is_under
from app.kube import ABSENT, FieldChange, Obj, differences
from app.kube.name_hash import without_hash
from app.kube.paths import is_label_or_annotation
from app.messages import message

_MAX_LAYERS = 3


def candidates(site: EditSite, wanted: Obj) -> Iterator[Candidate]:
    yield from _brought_back(site, wanted)
    names = spelling.declared_names(site.paired.rendered)
    spellings = [as_declared, wanted] if (as_declared := spelling.as_declared(wanted, names)) != wanted else [wanted]
    for layer in _layers(site, wanted)[:_MAX_LAYERS]:
        yield from (_added(site, layer, manifest) for manifest in spellings)


def _layers(site: EditSite, wanted: Obj) -> list[BuildLayer]:
    """Returns the kustomizations that can give the object its name and namespace, by their nearest relative, the outer
    first.
    """
    identity = site.task.identity
    nearness: dict[BuildLayer, tuple[object, ...]] = {}
    for trace, declared in site.declared.items():
        if host := next(iter(Subject(site, trace, declared.obj).homes), None):
            near = tuple(placing.affinity(identity, wanted, declared))
            nearness[host] = max(nearness.get(host, near), near)
    layers = [layer for layer in site.paired.tracing.layers if _can_produce(site, layer)]
    return sorted(layers, key=lambda layer: nearness.get(layer, ()), reverse=True)


def _can_produce(site: EditSite, layer: BuildLayer) -> bool:
    identity = site.task.identity
    fits = not identity.namespace or namespace_from(layer) in ("", identity.namespace)
    return fits and name_before(layer, identity.name, identity.kind) is not None and _takes_files(site, layer)


def _takes_files(site: EditSite, layer: BuildLayer) -> bool:
    return site.can_host(layer) and not layer.is_options


def _added(site: EditSite, layer: BuildLayer, wanted: Obj) -> Candidate:
    draft, identity = Draft(site.workspace), site.task.identity
    name = name_before(layer, identity.name, identity.kind) or identity.name
    neighbours = _neighbours(site, layer)
    arrival = Arrival(identity._replace(name=name), wanted, neighbours)
    if (file := placing.collecting_file(arrival)) and site.is_own(file):
        draft.append_object(file, wanted)
        return Candidate(draft.edits, [message("input.appended", file=file)])
    file = (place := placing.new_file(site.workspace, arrival, layer.folder, within=layer.folder)).file
    metadata = wanted["metadata"] | {"name": name}
    if namespace_from(layer) and not any(neighbour.obj["metadata"].get("namespace") for neighbour in neighbours):
        metadata.pop("namespace", None)
    draft.create(file, wanted | {"metadata": metadata}, place.like or (None if layer.is_generated else layer.spot.file))
    resources = layer.spot.field("resources")
    resources.append(draft, layer.kustomization.reference_to(file, [entry.text for entry in resources]))
    where = message("input.advised_file" if place.advised else "input.new_file", file=file)
    listed = [] if layer.is_generated else [message("input.resources", file=layer.spot.file)]
    return Candidate(draft.edits, [where, *listed])


def _neighbours(site: EditSite, layer: BuildLayer) -> list[Declared]:
    """Returns a kustomization's objects as their files spell them, since the files are named after that."""
    found = []
    for trace, declared in site.declared.items():
        step = trace.declaration
        is_manifest = step and step.kind == "manifest" and step.layer is layer and not is_virtual(step.spot.file)
        if step and is_manifest and is_under(step.spot.file, layer.folder):
            identity = declared.identity._replace(name=trace.names[0].name)
            found.append(replace(declared, identity=identity, obj=step.spot.mapping))
    return found


def _brought_back(site: EditSite, wanted: Obj) -> Iterator[Candidate]:
    """Yields the edits that remove a delete patch for the object, with which a second declaration would clash."""
    identity = site.task.identity
    for trace in site.paired.tracing.dropped:
        patch, draft = trace.steps[-1], Draft(site.workspace)
        name = name_before(patch.layer, without_hash(identity.name, identity.kind), identity.kind)
        if (trace.kind, trace.now.name) == (identity.kind, name) and site.is_own(patch.spot.file):
            remove_all(draft, [patch.spot])
            yield _as_wanted(
                site, Candidate(draft.edits, [message("input.no_delete_patch", file=patch.spot.file)]), wanted
            )


def _as_wanted(site: EditSite, restored: Candidate, wanted: Obj) -> Candidate:
    """Costs a render, to learn how the old declaration differs from the new object."""
    workspace = site.workspace.edited(restored.edits)
    rendered = render(workspace, site.task.source, site.root, build_of(workspace, site.root, load_anywhere=True))
    found = next((declared for declared in rendered.objects if declared.identity == site.task.identity), None)
    if found is None:
        return restored
    wanted = wanted | {"metadata": wanted["metadata"] | {"namespace": found.obj["metadata"].get("namespace")}}
    fields = [f for f in differences(found.obj, wanted, site.task.schema) if not _is_stamp(f)]
    task = replace(site.task, workspace=workspace, render=rendered, declared=found, fields=fields)
    return restored.then(updates.together(Subject.of(EditSite.of(task, site.root, site.options)), fields))


def _is_stamp(field: FieldChange) -> bool:
    return field.new is ABSENT and is_label_or_annotation(field.path)
