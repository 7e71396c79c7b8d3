"""Differences that are real, and yet no drift, because they are a controller's or a reconciler's job."""

import re
from collections.abc import Callable, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from app.kube import FieldChange, FieldPath, Obj, controller_of, located, value_at
from app.kube.identity import is_passing
from app.kube.managers import SHARED_MARKS, Manager, Ownership, is_mark, metadata_key

_CONTROLLERS_OWN = {("metadata", "finalizers"), ("metadata", "ownerReferences")}
# Flux puts a commit, a digest or a generation behind a chart's version. A label has "_" for "+", and may be cut short.
_CHART_BUILD = re.compile(r"(\d+\.\d+\.\d+(?:-[0-9A-Za-z.-]+)?)[+_][0-9a-f]{1,12}(?:\.\d+)?(?![0-9A-Za-z])")
_MAKE_OBJECTS = {"kubectl-create", "kubectl-run", "kubectl-expose", "kubectl-autoscale", "kubectl-client-side-apply"}


@dataclass
class Excuses:
    declared: Obj
    live: Obj
    is_autoscaled: Callable[[], bool]
    random_paths: Callable[[], Set[FieldPath]]
    is_of_flux_release: bool

    @cached_property
    def ownership(self) -> Ownership:
        return Ownership(self.live)

    def covers(self, field: FieldChange) -> bool:
        path = field.path
        is_added = len(located(self.declared, path)) < len(path) or value_at(self.declared, path) in (None, [])
        if is_added and not any(_adds_drift(author, path) for author in self.ownership.authors(path)):
            return True
        ends_its_line = isinstance(field.old, str) and field.new == f"{field.old}\n"  # as kubectl does to a file
        if ends_its_line or (self.is_of_flux_release and _without_build(field.old) == _without_build(field.new)):
            return not any(_edits(author) for author in self.ownership.authors(path))
        return self._is_injected(path) or self._is_marking(path) or self._is_scaled(path) or self._is_random(path)

    def _is_injected(self, path: FieldPath) -> bool:
        aggregated = path == ("rules",) and "aggregationRule" in self.live
        return aggregated or path[-1] == "caBundle" or path in _CONTROLLERS_OWN

    def _is_marking(self, path: FieldPath) -> bool:
        """A checksum and the version label follow from other fields, and change in the repo with those."""
        key = metadata_key(path)
        if "checksum" in key.lower() or key == "app.kubernetes.io/version":
            return not any(_edits(author) for author in self.ownership.authors(path))
        return is_mark(path) or (key in SHARED_MARKS and len(path) == 3)

    def _is_scaled(self, path: FieldPath) -> bool:
        if path != ("spec", "replicas"):
            return False
        authors = self.ownership.authors(path)
        return any(author.subresource == "scale" and author.is_machine for author in authors) or self.is_autoscaled()

    def _is_random(self, path: FieldPath) -> bool:
        spellings = (path, ("stringData", *path[1:])) if path[0] == "data" else (path,)
        return any(a[: len(b)] == b[: len(a)] for a in spellings for b in self.random_paths())


def _without_build(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_build(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_build(item) for item in value]
    return _CHART_BUILD.sub(r"\1", value) if isinstance(value, str) else value


def _adds_drift(author: Manager, path: FieldPath) -> bool:
    """By convention, a program puts a prefix on the labels and annotations that it adds."""
    return author.is_person or not (author.is_machine or "/" in metadata_key(path))


def _edits(author: Manager) -> bool:
    return author.is_person and not (author.server_side or author.client_side or author.name == "kubectl-create")


def makers_by_hand(live: Obj) -> set[str]:
    """The kubectl commands that made the object. None if a controller or a reconciler has a hand in it."""
    managers = Ownership(live).managers
    if controller_of(live) or is_passing(live) or any(manager.is_machine for manager in managers):
        return set()
    return {m.name for m in managers if m.name in _MAKE_OBJECTS or (m.name == "kubectl" and m.server_side)}
