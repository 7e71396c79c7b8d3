"""Which inputs have a say in a field, from the last applied to the first."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from app.engine.draft import Draft
from app.engine.stages.kustomize import generators, paths, writing
from app.engine.stages.kustomize.effects import targets_for
from app.engine.stages.kustomize.removal import remove_all
from app.engine.stages.kustomize.selecting import Trace
from app.engine.stages.kustomize.spot import Spot
from app.engine.stages.kustomize.steps import Step
from app.kube import ABSENT, BUILT_IN, FieldChange, Key, Obj, keys_of, value_at
from app.messages import Message, message

_KUBERNETES_GROUPS = ("", "apps", "batch", "policy", "autoscaling", "extensions")


@dataclass(frozen=True)
class FieldInput:
    step: Step
    spot: Spot  # as near to the field as the input goes
    value: Any  # what it says of the field
    write: Callable[[Draft, FieldChange], None]
    hides_earlier: bool = False  # what came before it is gone, and not merged
    variant: str = ""  # of the sentence that names it

    @property
    def is_positional(self) -> bool:
        return self.step.is_json_patch or self.step.kind == "replacement"

    def edit(self, draft: Draft, field: FieldChange) -> Message:
        self.write(draft, field)
        return message(f"input.{self.variant or self.step.kind}", file=self.spot.file)


def merges(trace: Trace, path: paths.Path) -> bool:
    """Returns whether a strategic patch can address the path. It knows the list keys of Kubernetes' own kinds only."""
    is_known = trace.group in _KUBERNETES_GROUPS or (trace.group.endswith(".k8s.io") and "gateway" not in trace.group)
    keyed = [path[:at] for at, step in enumerate(path) if not isinstance(step, str)]
    return all(is_known and BUILT_IN.keys(at) and isinstance(path[len(at)], Key) for at in keyed)


@dataclass(frozen=True)
class Finder:
    trace: Trace
    obj: Obj
    field: FieldChange
    any_position: bool = False  # an operation may count other positions than the final ones, if its value fits

    def among(self, steps: list[Step]) -> list[FieldInput]:
        """Returns the inputs among these steps that decide the field.

        A new field belongs to the first input that has its parent.
        """
        found: list[FieldInput] = []
        for step in reversed(steps):
            for one in self._in(step):
                found.append(one)
                if one.hides_earlier:
                    return self._deciding(found)
        return self._deciding(found)

    def _deciding(self, found: list[FieldInput]) -> list[FieldInput]:
        stating = [one for one in found if one.value is not ABSENT]
        return stating or (found[-1:] if self.field.old is ABSENT else [])

    def _in(self, step: Step) -> Iterator[FieldInput]:
        path = self.field.path
        if step.is_json_patch:
            for operation in reversed(list(step.spot)):
                yield from self._operation(step, operation)
        elif step.kind in ("manifest", "patch"):
            yield from self._document(step)
        elif step.kind == "generator":
            yield from self._generator(step)
        elif step.kind == "replicas" and keys_of(path) in {("spec", "replicas"), *step.paths_in(self.trace.kind)}:
            yield _whole(step, step.spot.field("count"), goes=step.spot, hides=False)
        elif step.kind in ("labels", "annotations") and path[-1] in step.spot.mapping and self._is_stamped(step):
            pair = step.spot[str(path[-1])]
            is_all = len(step.spot.mapping) == 1 and step.stage != "transformers"
            yield _whole(step, pair, goes=step.entry if is_all else pair, hides=False)
        elif step.kind == "replacement":
            yield from self._replacement(step)

    def _is_stamped(self, step: Step) -> bool:
        """Returns whether a step's labels or annotations go into the map that holds the field."""
        path = self.field.path
        if keys_of(path[:-1]) in step.paths_in(self.trace.kind):
            return True
        if path[-3:-1] == ("metadata", step.kind):
            reaches_templates = step.entry.field("includeTemplates") or step.entry.field("includeSelectors")
            return len(path) == 3 or step.stage != "labels" or bool(reaches_templates)
        is_selector = step.kind == "labels" and path[-2:-1] in (("matchLabels",), ("selector",))
        return is_selector and (step.stage != "labels" or bool(step.entry.field("includeSelectors")))

    def _document(self, step: Step) -> Iterator[FieldInput]:
        path = self.field.path
        spot, depth = step.spot.reach(path)
        is_whole = step.kind == "manifest" or self._replaces(step.spot, spot, depth)
        has_parent = all(isinstance(later, str) for later in path[depth:-1])
        is_creator = has_parent and any(not isinstance(earlier, str) for earlier in path[:depth])
        if step.kind == "patch" and not is_whole and depth == len(path):
            yield _whole(step, spot, goes=writing.with_emptied(spot, step.spot), hides=False)
        elif is_whole or is_creator:
            write = partial(writing.write_within, step.spot, path)
            if step.kind == "patch" or has_parent:
                yield FieldInput(step, spot, spot.value if depth == len(path) else ABSENT, write, is_whole)

    def _replaces(self, patch: Spot, reached: Spot, depth: int) -> bool:
        """Returns whether the patch puts something in place of what lies around the field."""
        path = self.field.path
        around = [value_at(patch.value, path[:end]) for end in range(min(depth + 1, len(path)))]
        for end, value in enumerate(around):
            members = value if isinstance(value, list) else [value]
            if any(isinstance(member, dict) and member.get("$patch") == "replace" for member in members):
                return True
            if isinstance(value, list) and not merges(self.trace, path[: end + 1]):
                return True
        return depth < len(path) and reached.value is None

    def _operation(self, step: Step, operation: Spot) -> Iterator[FieldInput]:
        path, steps = self.field.path, paths.pointer_steps(operation["path"].text)
        if len(steps) > len(path) or not paths.leads_along(steps, path, self.obj, self.any_position):
            return
        value, rest = operation["value"], path[len(steps) :]
        if operation["op"].text == "remove" and not rest and isinstance(path[-1], str):
            yield FieldInput(step, operation, None, partial(writing.add_instead, operation), True)
        elif operation["op"].text in ("add", "replace") and self._is_meant(steps, value):
            is_added = operation["op"].text == "add"
            is_all = is_added and len(rest) == 1 and isinstance(value.value, dict | list) and len(value.value) == 1
            if is_all and value_at(value.value, rest) is not ABSENT:
                yield _whole(step, value.reach(rest)[0], goes=operation, hides=False)
            elif rest:
                yield FieldInput(
                    step, value, value_at(value.value, rest), partial(writing.write_within, value, rest), True
                )
            elif is_added:
                yield _whole(step, value, goes=operation, hides=not isinstance(path[-1], str))
            else:
                yield FieldInput(step, value, value.value, partial(writing.replace_or_remove, operation), True)

    def _is_meant(self, steps: list[str], value: Spot) -> bool:
        last = self.field.path[len(steps) - 1] if steps else ""
        stated = value_at(value.value, self.field.path[len(steps) :])
        if isinstance(last, Key) and last.index_in([value.value]) is None:
            return False
        by_value = self.any_position or (isinstance(last, int) and (steps[-1] == "-" or self.field.old is ABSENT))
        return not by_value or (stated is not ABSENT and stated == self.field.old)

    def _generator(self, step: Step) -> Iterator[FieldInput]:
        path = self.field.path
        is_first = step.spot.field("behavior").text != "merge"
        if len(path) == 2 and path[0] == "data":
            for key in generators.keys_of(step):
                if key.name == path[1]:
                    yield FieldInput(step, key.spot, key.value, key.write, is_first, key.variant)
                    return
            yield FieldInput(step, step.spot, ABSENT, partial(generators.add_key, step), is_first)
        elif path[:-1] in (("metadata", "labels"), ("metadata", "annotations")) or path == ("immutable",):
            rest = ("options", *path[-2:])
            yield FieldInput(
                step,
                step.spot,
                value_at(step.spot.value, rest),
                partial(writing.write_within, step.spot, rest),
                is_first,
            )

    def _replacement(self, step: Step) -> Iterator[FieldInput]:
        for target in targets_for(step, self.trace):
            for spot in target.field("fieldPaths") or [Spot("", "metadata.name")]:
                steps = paths.dotted_steps(spot.text)
                if len(steps) <= len(self.field.path) and paths.leads_along(steps, self.field.path, self.obj):
                    yield FieldInput(step, spot, self.field.old, writing.write_nothing, True)


def _whole(step: Step, spot: Spot, goes: Spot, hides: bool) -> FieldInput:
    """Returns an input that states the field itself. `goes` is what a removal of the field takes out."""

    def write(draft: Draft, field: FieldChange) -> None:
        if field.new is ABSENT:
            remove_all(draft, [goes])
        else:
            writing.write_within(spot, (), draft, field)

    return FieldInput(step, spot, spot.value, write, hides)
