"""The object that is to change, in its build, and what may be edited for its sake."""

from collections import Counter
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property

from app.engine.draft import Draft
from app.engine.stage import Candidate, Declared, Task
from app.engine.stages.kustomize.graph import IncludeGraph, graph_of
from app.engine.stages.kustomize.rendering import Paired, pair
from app.engine.stages.kustomize.root import Options, Root, is_virtual
from app.engine.stages.kustomize.selecting import Trace
from app.engine.stages.kustomize.steps import BuildLayer, Step
from app.engine.workspace import Workspace, is_under
from app.kube import Obj, Schema
from app.messages import Failure, Message


@dataclass(frozen=True)
class EditSite:
    """A build, with the limits on where an edit may go."""

    workspace: Workspace
    task: Task
    root: Root
    options: Options
    objects: Sequence[Obj]  # as rendered, in the order of `task.render`
    takes_overrides: bool = True

    @classmethod
    def of(cls, task: Task, root: Root, options: Options) -> "EditSite":
        return cls(task.workspace, task, root, options, [declared.obj for declared in task.render.objects])

    @property
    def graph(self) -> IncludeGraph:
        return graph_of(self.workspace)

    @cached_property
    def paired(self) -> Paired:
        return pair(self.workspace, self.root, self.objects)

    @cached_property
    def declared(self) -> dict[Trace, Declared]:
        both = zip(self.paired.traces, self.task.render.objects, strict=False)
        return {trace: declared for trace, declared in both if trace}

    @cached_property
    def planned(self) -> Set[Trace]:
        """The objects that the plan changes, so that an input which serves only them is not shared."""
        return {trace for trace, declared in self.declared.items() if declared.identity in self.task.planned}

    def is_own(self, file: str) -> bool:
        """Returns whether the file is in scope, and read by no other root or deployment except by way of this one."""
        if is_virtual(file):
            return True
        if any(other.declaration or other.entry for other in self.task.other_readers(self.task.source, file)):
            return False
        users = self.graph.above(file, {self.root.folder or self.root.parents[0].folder})
        foreign = (user for user in users if user not in self._uses or user in self._other_roots)
        return self.workspace.in_scope(file) and all(self.graph.reads[user].is_component for user in foreign)

    def can_host(self, layer: BuildLayer) -> bool:
        """Returns whether a new entry there would count once, and for this root alone."""
        if layer.is_options:
            return "patches" in self.options.places and not layer.is_above
        is_own = layer.is_generated or self.is_own(layer.spot.file)
        return self._uses[layer.folder] == 1 and not layer.kustomization.is_component and is_own

    def takes(self, layer: BuildLayer, setting: str) -> bool:
        """Returns whether the layer has such a setting. A reconciler's options have only some."""
        return not layer.is_options or setting in self.options.places

    def served_by(self, step: Step) -> list[Trace]:
        return self.paired.tracing.served.get(step.spot.address, [])

    def candidate(self, write: Callable[[Draft], Message]) -> Candidate:
        draft = Draft(self.workspace)
        where = write(draft)
        return Candidate(draft.edits, [where])

    @cached_property
    def _uses(self) -> Counter[str]:
        return Counter(
            layer.folder for layer in self.paired.tracing.layers if not layer.is_above and not layer.is_options
        )

    @cached_property
    def _other_roots(self) -> Set[str]:
        files = (layer.spot.file for layer in self.paired.tracing.layers)
        return {source.path for file in files for source in self.task.other_readers(self.task.source, file)}


@dataclass(frozen=True)
class Subject:
    site: EditSite
    trace: Trace
    obj: Obj
    until: float = float("inf")  # only steps before this one count, as for the source of a replacement

    @classmethod
    def of(cls, site: EditSite) -> "Subject":
        index = next(n for n, declared in enumerate(site.task.render.objects) if declared is site.task.declared)
        if (trace := site.paired.traces[index]) is None:
            raise Failure("render_mismatch", object=site.task.identity)
        return cls(site, trace, site.objects[index])

    def after(self, candidate: Candidate, obj: Obj) -> "Subject":
        """Returns the subject as it would be with the edit, which is taken on trust to render `obj`."""
        objects = [
            obj if trace is self.trace else o
            for trace, o in zip(self.site.paired.traces, self.site.objects, strict=True)
        ]
        return Subject.of(replace(self.site, workspace=self.site.workspace.edited(candidate.edits), objects=objects))

    @property
    def schema(self) -> Schema:
        return self.site.task.schema

    @cached_property
    def steps(self) -> list[Step]:
        return [step for step in self.trace.steps if step.order < self.until and not step.is_above]

    @property
    def homes(self) -> list[BuildLayer]:
        """The kustomizations that may take a new entry, from the one nearest to the declaration outward."""
        return [layer for layer in self.trace.layer.outward if self.site.can_host(layer)]

    @cached_property
    def hosts(self) -> list[BuildLayer]:
        """Where an override may go: the overlay, and then the kustomizations that only gather it."""
        homes = [home for home in self.homes if not home.is_generated and self.site.takes_overrides]
        overlay = len(homes) - 1
        while overlay > 0 and self._only_gathers(homes[overlay], homes[overlay - 1]):
            overlay -= 1
        return homes[overlay:]

    def _only_gathers(self, outer: BuildLayer, inner: BuildLayer) -> bool:
        own = [step for step in self.steps if step.layer is outer]
        is_patched = any(step.kind == "patch" and self.is_alone_in(step) for step in own)
        return not is_patched and (not own or is_under(inner.folder, outer.folder))

    def is_alone_in(self, step: Step) -> bool:
        return all(trace is self.trace for trace in self.site.served_by(step))

    def may_edit(self, step: Step, file: str) -> bool:
        others = set(self.site.served_by(step)) - {self.trace}
        return self.site.is_own(file) and others <= self.site.planned
