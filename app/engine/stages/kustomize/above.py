"""A kustomization outside the scope is never written, so a change that it would undo cannot be reflected."""

from app.engine.stage import Declared, Source
from app.engine.stages.kustomize import paths
from app.engine.stages.kustomize.effects import is_delete_patch, targets_for
from app.engine.stages.kustomize.graph import graph_of, inheritors
from app.engine.stages.kustomize.images import Image, is_image
from app.engine.stages.kustomize.inputs import Finder
from app.engine.stages.kustomize.root import Root
from app.engine.stages.kustomize.selecting import Trace, names_one
from app.engine.stages.kustomize.steps import Step
from app.engine.stages.kustomize.tracing import Tracing
from app.engine.workspace import Workspace
from app.kube import ABSENT, Change, FieldChange, Obj, located, show_path, value_at
from app.messages import Failure


def check_builders(workspace: Workspace, source: Source, declared: Declared, change: Change) -> None:
    """Raises `Failure` if a root elsewhere builds on the source, gives the same identity, and sets a changed field."""
    graph = graph_of(workspace)
    own = graph.below(source.path) if source.path in graph.reads else {}
    wanted = declared.identity._replace(name=declared.stem or declared.identity.name)
    for folder in inheritors(workspace, graph, own[source.path].file if own else declared.file):
        try:
            traces = Tracing(workspace, Root(folder)).traces
        except Failure:
            continue
        for trace in traces:
            is_same = trace.identity(source.namespace or workspace.scope.namespace) == wanted
            if is_same and trace.declaration and trace.declaration.spot.file == declared.file:
                outside = [step for step in trace.steps[1:] if step.layer.folder not in own]
                check_not_overridden(trace, declared.obj, change, outside)


def check_not_overridden(trace: Trace, obj: Obj, change: Change, steps: list[Step]) -> None:
    """Raises `Failure` if one of the steps, which cannot be edited, would undo the change."""
    for field in change.fields:
        if step := _setter(trace, obj, field, steps):
            raise Failure("overridden_above", file=step.spot.file, field=show_path(field.path), object=change.identity)
    is_rehashed = obj["metadata"]["name"] != change.identity.name
    if is_rehashed and (step := next((step for step in steps if _changes_content(step, trace)), None)):
        raise Failure("overridden_above.hash", file=step.entry.file, object=change.identity)
    if change.after is None and (step := next((step for step in steps if _needs(step, trace)), None)):
        raise Failure("overridden_above.needed", file=step.entry.file, object=change.identity)


def _setter(trace: Trace, obj: Obj, field: FieldChange, steps: list[Step]) -> Step | None:
    if is_image(trace, field):
        images = [Image.of(str(text)) for text in (field.new, value_at(obj, field.path))]
        for entry in (step for step in steps if step.kind == "images"):
            if any(image.meets(entry) for image in images):
                return entry
    for part in (field, *paths.parts(field)):
        for one in Finder(trace, obj, part).among(steps):
            if one.value is not ABSENT or one.hides_earlier:
                return one.step
    return next((step for step in steps if is_delete_patch(step) or _loses_its_place(step, obj, field)), None)


def _loses_its_place(step: Step, obj: Obj, field: FieldChange) -> bool:
    """Returns whether an operation counts on a position that another item takes, once an earlier one goes or comes."""
    for part in paths.parts(field) if step.is_json_patch else ():
        moved = (*part.path[:-1], part.followers[0]) if part.followers else part.path
        *holder, first = located(obj, moved) or ("",)
        if ABSENT in (part.old, part.new) and isinstance(first, int) and len(holder) + 1 == len(moved):
            start = paths.pointer(holder) + "/"
            pointers = (operation["path"].text for operation in step.spot if operation["path"].text.startswith(start))
            positions = (pointer.removeprefix(start).partition("/")[0] for pointer in pointers)
            if any(position.isdecimal() and int(position) >= first for position in positions):
                return True
    return False


def _changes_content(step: Step, trace: Trace) -> bool:
    return step.kind in ("generator", "patch") or (step.kind == "replacement" and bool(targets_for(step, trace)))


def _needs(step: Step, trace: Trace) -> bool:
    """Returns whether the parent's build fails without the object."""
    if step.kind == "replacement":
        return all(names_one(target.field("select")) for target in targets_for(step, trace))
    return step.kind in ("replicas", "generator", "var") or (step.kind == "patch" and not step.target)
