"""Removing an overlay whose last object goes: its files, and the reference in each kustomization that includes it."""

from app.engine.draft import Draft
from app.engine.stage import Candidate
from app.engine.stages.kustomize.kustomization import Kustomization
from app.engine.stages.kustomize.removal import remove_all
from app.engine.stages.kustomize.spot import Spot
from app.engine.stages.kustomize.steps import BuildLayer
from app.engine.stages.kustomize.subject import Subject
from app.engine.workspace import is_under
from app.messages import Failure, message


def is_last(subject: Subject, layer: BuildLayer) -> bool:
    """Returns whether the object is the last that the kustomization serves.

    A component that changes other objects still has work to do.
    """
    paired = subject.site.paired
    others = [trace for trace in paired.rendered if trace is not subject.trace]
    is_used = any(layer in trace.layer.outward or any(s.layer is layer for s in trace.steps) for trace in others)
    is_in_the_repo = not layer.is_options and not layer.is_generated
    return is_in_the_repo and not is_used and not layer.is_above and subject.site.is_own(layer.spot.file)


def files_of(subject: Subject, layer: BuildLayer) -> set[str]:
    """Returns the files in its folder that it reads, and that no build reads except by way of it."""
    graph = subject.site.graph
    below = graph.below(layer.folder)
    files = {real for reads in below.values() for real in reads.files.values() if is_under(real, layer.folder)}
    return {
        file
        for file in files
        if file in subject.site.workspace.tree.blobs and graph.above(file, {layer.folder}) <= below.keys()
    }


def without_overlay(subject: Subject, layer: BuildLayer, cleanup: list[Spot]) -> Candidate:
    site, draft = subject.site, Draft(subject.site.workspace)
    includers = [Kustomization.read(site.workspace, f) for f in site.graph.includers.get(layer.folder, ())]
    if (declaration := site.task.source.declaration) and layer.folder == site.root.folder:
        raise Failure("overlay_referenced.declared", folder=layer.folder, file=declaration.file)
    for includer in includers:
        if not site.workspace.in_scope(includer.spot.file):
            raise Failure("overlay_referenced", folder=layer.folder, file=includer.spot.file)
    try:
        remove_all(draft, [*cleanup, *(entry for includer in includers for entry in _references(includer, layer))])
    except Failure as failure:
        raise Failure.of(failure.message.leading_to("overlay_referenced.unwritable", folder=layer.folder)) from None
    for file in sorted(files_of(subject, layer)):
        draft.delete(file)
    return Candidate(draft.edits, [message("input.overlay", folder=layer.folder)])


def _references(includer: Kustomization, layer: BuildLayer) -> list[Spot]:
    entries = [*includer.resources, *includer.spot.field("components")]
    return [entry for entry in entries if includer.folder_at(entry.text) == layer.folder]
