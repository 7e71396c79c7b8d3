"""The smallest addition to the bound overlay that beats an input which may not be edited."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from app.engine.draft import Draft
from app.engine.stage import Candidate
from app.engine.stages.kustomize import generators, paths
from app.engine.stages.kustomize.conventions import Convention, PatchForm
from app.engine.stages.kustomize.effects import SCALABLE
from app.engine.stages.kustomize.inputs import merges
from app.engine.stages.kustomize.selecting import Trace, names_one
from app.engine.stages.kustomize.steps import BuildLayer, Step
from app.engine.stages.kustomize.subject import Subject
from app.kube import ABSENT, FieldChange, Identity, Key, Obj, applied, value_at
from app.messages import Message, message

Write = Callable[[Draft], Message]


@dataclass(frozen=True)
class Overrides:
    subject: Subject
    field: FieldChange
    holds: Callable[[int], bool]  # whether a step of this `order` would have the last word

    def __iter__(self) -> Iterator[Candidate]:
        for host in self.subject.hosts:
            for write in self._in(host):
                yield self.subject.site.candidate(write)

    def last_resort(self) -> Iterator[Candidate]:
        """Yields a patch under `transformers`, the only one that comes after `images`, labels and annotations."""
        for host in self.subject.hosts:
            if self._counts(host.ends["transformers"]) and not host.is_options:
                yield self.subject.site.candidate(partial(self._transformer, host))

    def _in(self, host: BuildLayer) -> Iterator[Write]:
        steps = [step for step in reversed(self.subject.steps) if step.layer is host and self._is_reusable(step)]
        patches = [step for step in steps if step.kind == "patch" and (step.is_json_patch or self._suits_strategic)]
        replicas = [partial(self._replicas, host)] if self._suits_replicas(host) else []
        lines = [partial(self._operations if step.is_json_patch else self._line, step) for step in patches]
        if self.field.path[0] == "data" and self.field.new is not ABSENT:
            yield from (partial(self._key, step) for step in steps if self._lacks_key(step))
        yield from [*replicas, *lines] if host.spot.field("replicas") else [*lines, *replicas]
        yield from (partial(self._new_patch, convention, form) for convention, form in self._forms(host))

    def _lacks_key(self, step: Step) -> bool:
        return step.kind == "generator" and all(key.name != self.field.path[-1] for key in generators.keys_of(step))

    def _counts(self, order: int) -> bool:
        return order < self.subject.until and self.holds(order)

    def _is_reusable(self, step: Step) -> bool:
        """Returns whether the step is meant for this object alone, as its target or else its own heading says."""
        heading_name = step.spot["metadata"]["name"].text
        is_named = names_one(step.target) or any(known.name == heading_name for known in self.subject.trace.names)
        is_for_it = self.subject.is_alone_in(step) and (not step.target or is_named)
        return self._counts(step.order) and is_for_it and self.subject.site.is_own(step.spot.file)

    @property
    def _suits_strategic(self) -> bool:
        """Returns whether a strategic patch can make the change.

        It moves the items that it names to the front of their list.
        """
        path, schema = self.field.path, self.subject.schema
        for at, key in ((at, step) for at, step in enumerate(path) if isinstance(step, Key)):
            lists = [value_at(obj, path[:at]) or [] for obj in (self.subject.obj, self._wanted)]
            is_removal = self.field.new is ABSENT and at == len(path) - 1
            is_first = key.index_in(lists[1]) == 0
            if schema.is_ordered(path[:at], *lists) and not is_removal and not is_first:
                return False
        is_merged_list = isinstance(self.field.old, list) and merges(self.subject.trace, (*path, Key(())))
        return merges(self.subject.trace, path) and not is_merged_list

    def _suits_replicas(self, host: BuildLayer) -> bool:
        trace, order = self.subject.trace, host.ends["replicas"]
        if self.field.path != ("spec", "replicas") or self.field.new is ABSENT or trace.kind not in SCALABLE:
            return False
        if not self.subject.site.takes(host, "replicas"):
            return False
        rivals = (other for other in _rivals_in(self.subject, host) if other.kind in SCALABLE)
        name = trace.name_at(host.ends["patches"]).name
        return self._counts(order) and not any(known.name == name for other in rivals for known in other.names)

    def _forms(self, host: BuildLayer) -> Iterator[tuple[Convention, PatchForm]]:
        convention = Convention(self.subject.site, host)
        is_json_first = convention.prefers_json or not self._suits_strategic or self._would_copy_a_list
        kinds = [is_json_first, not is_json_first] if self._suits_strategic else [True]
        usual = [convention.form(is_json) for is_json in kinds]
        for form in dict.fromkeys([*usual, *(form._replace(stage="patches") for form in usual)]):
            if self._counts(host.ends[form.stage]):
                yield convention, form

    @property
    def _would_copy_a_list(self) -> bool:
        """Returns whether a strategic patch would repeat part of a list without keys, and hide changes to it."""
        old, new = self.field.old, self.field.new
        if not isinstance(old, list) or not isinstance(new, list):
            return False
        is_inside_an_item = any(len(part.path) > len(self.field.path) + 1 for part in paths.parts(self.field))
        return is_inside_an_item or any(item in old for item in new)

    @property
    def _wanted(self) -> Obj:
        return applied(self.subject.obj, [self.field])

    def _patch_with(self, patch: Obj) -> Obj:
        last = self.field.path[-1]
        gone = last.stated | {"$patch": "delete"} if isinstance(last, Key) else None
        new = gone if self.field.new is ABSENT else self.field.new
        changed: Obj = _saying(patch, self.field.path, new)
        return changed

    def _key(self, step: Step, draft: Draft) -> Message:
        generators.add_key(step, draft, self.field)
        return message("input.generator", file=step.spot.file)

    def _replicas(self, host: BuildLayer, draft: Draft) -> Message:
        name = self.subject.trace.name_at(host.ends["patches"]).name
        host.spot.field("replicas").append(draft, {"name": name, "count": self.field.new})
        return message("input.new_replicas", file=host.spot.file)

    def _line(self, step: Step, draft: Draft) -> Message:
        step.spot.set(draft, self._patch_with(step.spot.value))
        return message("input.patch", file=step.spot.file)

    def _operations(self, step: Step, draft: Draft) -> Message:
        for operation in paths.operations(self.subject.obj, self._wanted, self.field):
            step.spot.append(draft, operation)
        return message("input.patch", file=step.spot.file)

    def _new_patch(self, convention: Convention, form: PatchForm, draft: Draft) -> Message:
        body: Any = list(paths.operations(self.subject.obj, self._wanted, self.field)) if form.is_json else None
        head = heading(self.subject, convention.host.ends[form.stage])
        file = add_patch(draft, self.subject, convention, form, body or self._patch_with(head))
        return message("input.new_patch", file=file)

    def _transformer(self, host: BuildLayer, draft: Draft) -> Message:
        convention, order, trace = Convention(self.subject.site, host), host.ends["transformers"], self.subject.trace
        operations = list(paths.operations(self.subject.obj, self._wanted, self.field))
        patch = self._patch_with(heading(self.subject, order)) if self._suits_strategic else operations
        plugin = {
            "apiVersion": "builtin",
            "kind": "PatchTransformer",
            "metadata": {"name": f"{trace.name_at(order).name}-{trace.kind.lower()}"},
            "target": _target(self.subject, host, "transformers"),
            "patch": convention.inline(draft, patch),
        }
        file = add_patch(draft, self.subject, convention, PatchForm("transformers", is_file=True), plugin)
        return message("input.new_transformer", file=file)


def _saying(patch: Any, path: paths.Path, value: Any) -> Any:
    """Returns the patch with the value at the path.

    In a patch, null and an empty list say something, so the value goes in as it is.
    """
    if not path:
        return value
    if isinstance(path[0], str):
        entries = patch if isinstance(patch, dict) else {}
        return entries | {path[0]: _saying(entries.get(path[0]), path[1:], value)}
    items = patch if isinstance(patch, list) else []
    at = len(items) if (found := path[0].index_in(items)) is None else found
    return [*items[:at], _saying(value_at(items, (at,)) or path[0].stated, path[1:], value), *items[at + 1 :]]


def _rivals_in(subject: Subject, host: BuildLayer) -> list[Trace]:
    """Returns the other objects that an entry in the host could reach."""
    traces = subject.site.paired.tracing.traces
    return [trace for trace in traces if trace is not subject.trace and host in trace.layer.outward]


def heading(subject: Subject, order: int) -> Obj:
    """Returns the fields by which a strategic patch finds the object at that point of the build."""
    _, name, namespace = subject.trace.name_at(order)
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": subject.trace.api_version, "kind": subject.trace.kind, "metadata": metadata}


def add_patch(draft: Draft, subject: Subject, convention: Convention, form: PatchForm, body: Any) -> str:
    trace, host = subject.trace, convention.host
    _, name, namespace = trace.name_at(host.ends["patches"])
    if namespace is None and form.stage != "transformers":  # only a target finds an object in whatever namespace
        form = form._replace(has_target=True, stage="patchesJson6902" if form.stage == "patchesJson6902" else "patches")
    identity = Identity(trace.group, trace.kind, namespace or "", name)
    return convention.add(draft, form, identity, body, _target(subject, host, form.stage))


def _target(subject: Subject, host: BuildLayer, stage: str) -> dict[str, str]:
    """Returns a patch's `target`: kind and name, and whatever else it takes to pass over a namesake."""
    trace = subject.trace
    _, name, namespace = trace.name_at(host.ends[stage])
    kindred = (other for other in _rivals_in(subject, host) if other.kind == trace.kind)
    namesakes = [other for other in kindred if any(known.name == name for known in other.names)]
    is_full = stage == "patchesJson6902" or any(other.group != trace.group for other in namesakes)
    version = {"group": trace.group, "version": trace.api_version.rpartition("/")[2]} if is_full else {}
    target = version | {"kind": trace.kind, "name": name, "namespace": (namespace or "default") if namesakes else ""}
    return {key: value for key, value in target.items() if value}
