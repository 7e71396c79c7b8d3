"""Candidates for a deletion: the declaration goes with what served only it, or the overlay gets a delete patch."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from app.engine.draft import Draft
from app.engine.stage import Candidate
from app.engine.stages.kustomize import generators, last_object
from app.engine.stages.kustomize.conventions import Convention
from app.engine.stages.kustomize.effects import targets_for
from app.engine.stages.kustomize.images import Course, containers
from app.engine.stages.kustomize.inputs import Finder
from app.engine.stages.kustomize.overrides import add_patch, heading
from app.engine.stages.kustomize.removal import remove_all
from app.engine.stages.kustomize.selecting import Trace, is_picked, names_one
from app.engine.stages.kustomize.spot import Spot
from app.engine.stages.kustomize.steps import BuildLayer, Step
from app.engine.stages.kustomize.subject import Subject
from app.kube import FieldChange
from app.messages import Failure, Message, message


def candidates(subject: Subject) -> Iterator[Candidate]:
    declaration, site = subject.trace.declaration, subject.site
    is_own = declaration is not None and subject.is_alone_in(declaration) and site.is_own(declaration.spot.file)
    homes = [subject.trace.layer] if is_own else subject.hosts[:1]
    overlay = next((home for home in homes if last_object.is_last(subject, home)), None)
    notes = [message("last_object", object=site.task.identity, file=overlay.spot.file)] if overlay else []
    if overlay and site.task.remove_overlay:
        yield replace(last_object.without_overlay(subject, overlay, _Cleanup.of(subject).outside(overlay)), notes=notes)
        return
    if declaration and is_own:
        yield from _removed(subject, declaration, notes)
    for host in subject.hosts:
        yield _patched_out(subject, host, notes)


def _removed(subject: Subject, declaration: Step, notes: list[Message]) -> Iterator[Candidate]:
    draft, cleanup = Draft(subject.site.workspace), _Cleanup.of(subject)
    cleanup.take(declaration)
    cleanup.write(draft)
    if unowned := [file for file in draft.edits if not subject.site.is_own(file)]:
        if not subject.hosts:
            raise Failure("overlay_referenced.manifest", file=unowned[0], path=declaration.spot.file)
        return
    yield Candidate(draft.edits, [message("input.removed", file=declaration.spot.file)], [*notes, *cleanup.notes])


def _patched_out(subject: Subject, host: BuildLayer, notes: list[Message]) -> Candidate:
    """Returns the edit that adds a delete patch.

    The convention is read before the clean-up, which may take its only examples away.
    """
    draft, cleanup = Draft(subject.site.workspace), _Cleanup.of(subject)
    convention = Convention(subject.site, host)
    form = convention.form(is_json=False)
    file = add_patch(draft, subject, convention, form, {"$patch": "delete"} | heading(subject, host.ends[form.stage]))
    cleanup.write(draft, growing=host.spot.field(form.stage))
    return Candidate(draft.edits, [message("input.delete_patch", file=file)], [*notes, *cleanup.notes])


@dataclass
class _Cleanup:
    subject: Subject
    going: list[Spot] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    staying: list[Step] = field(default_factory=list)

    @classmethod
    def of(cls, subject: Subject) -> "_Cleanup":
        cleanup = cls(subject)
        for step in subject.steps:
            if step is not subject.trace.declaration and subject.site.is_own(step.entry.file):
                cleanup._consider(step)
        cleanup.staying += _images_for_it_alone(subject)
        return cleanup

    @property
    def notes(self) -> list[Message]:
        identity = self.subject.site.task.identity
        return [message("uncertain_entry", file=s.entry.file, entry=s.stage, object=identity) for s in self.staying]

    def outside(self, layer: BuildLayer) -> list[Spot]:
        gone = last_object.files_of(self.subject, layer)
        return [spot for spot in self.going if spot.file not in gone]

    def write(self, draft: Draft, growing: Spot | None = None) -> None:
        remove_all(draft, self.going, growing)
        for file in dict.fromkeys(self.files):
            draft.delete(file)

    def take(self, step: Step) -> None:
        self.going.append(step.spot)
        if step.kind == "generator":
            files = generators.files_of(step.layer.kustomization, step.spot)
            self.files += [file for file in files if self.subject.site.is_own(file) and not self._is_needed(file)]

    def _consider(self, step: Step) -> None:
        if step.kind == "patch":
            self._patch(step)
        elif step.kind == "replacement":
            self._replacement(step)
        elif step.kind in ("replicas", "generator", "var") and self.subject.is_alone_in(step):
            self.take(step)
        elif step.kind == "replicas":
            self.staying.append(step)

    def _patch(self, step: Step) -> None:
        """Plans the removal of a patch that served the deleted object.

        A file that another entry or root uses stays, although this entry goes.
        """
        uses = [other for other in self._all_steps if other.spot.address == step.spot.address]
        others = (
            trace
            for trace in self._others
            if any(s.entry.address == step.entry.address and s.spot.address == step.spot.address for s in trace.steps)
        )
        if any(others) or (step.target and not names_one(step.target)):
            self.staying.append(step)
        elif len(uses) == 1 and self.subject.site.is_own(step.spot.file):
            self.going.append(step.spot)
        elif len(list(step.spot.whole)) == 1:
            self.going.append(step.entry)

    def _replacement(self, step: Step) -> None:
        trace = self.subject.trace
        others = [
            target.address for other in self._others if step in other.steps for target in targets_for(step, other)
        ]
        own = targets_for(step, trace)
        alone = [target for target in own if names_one(target.field("select")) and target.address not in others]
        if not self.subject.site.is_own(step.spot.file):
            self.staying.append(step)
        elif is_picked(trace, step.spot.field("source")):  # it cannot stay; the prover sees whether a target misses it
            self.going.append(step.spot)
        else:
            self.going += alone
            self.staying += [step] if len(alone) < len(own) else []

    def _is_needed(self, file: str) -> bool:
        steps = (step for step in self._all_steps if step not in self.subject.trace.steps)
        return any(
            file == step.spot.file
            or (step.kind == "generator" and file in generators.files_of(step.layer.kustomization, step.spot))
            for step in steps
        )

    @property
    def _others(self) -> list[Trace]:
        return [trace for trace in self.subject.site.paired.tracing.traces if trace is not self.subject.trace]

    @property
    def _all_steps(self) -> Iterator[Step]:
        return (step for layer in self.subject.site.paired.tracing.layers for step in layer.steps)


def _images_for_it_alone(subject: Subject) -> list[Step]:
    """Returns the `images` entries that only this object uses.

    An `images` entry is for any container with that image, so it stays even when the last one goes.
    """
    if not any(step.kind == "images" for step in subject.steps):
        return []
    met = {trace: _met(trace, obj) for trace, obj in subject.site.paired.rendered.items() if trace is not subject.trace}
    used = {step for steps in met.values() for step in steps}
    return [
        step for step in _met(subject.trace, subject.obj) if step not in used and subject.site.is_own(step.spot.file)
    ]


def _met(trace: Trace, obj: dict[str, object]) -> list[Step]:
    finders = (Finder(trace, obj, FieldChange(path, image, image)) for path, image in containers(obj))
    return [step for finder in finders for step in Course.of(finder, trace.steps).met]
