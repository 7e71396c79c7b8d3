"""From a live object to what a person would have written: none of the server's, a controller's or a webhook's doing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from app.kube import ABSENT, Key, Obj, Schema, controller_of, value_at
from app.kube.equality import is_nothing
from app.kube.managers import SHARED_MARKS, Manager, Ownership, Path, is_mark, metadata_key
from app.kube.pairing import paired
from app.operations.trials import Trial

_FREE_TEXT = {"data", "binaryData", "openAPIV3Schema"}  # large, and never defaulted
_ALLOCATED = {("spec", "clusterIP"), ("spec", "clusterIPs"), ("spec", "claimRef", "uid")}


def bare(obj: Obj) -> Obj:
    """Return the object with only the fields that name it."""
    named = {part: obj["metadata"][part] for part in ("name", "namespace") if part in obj["metadata"]}
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": named}


@dataclass
class ManifestFilter:
    """Removes from an object what it has gained over `base` without a person's doing. What `base` holds stays."""

    base: Obj
    source: Obj  # where the gain comes from, with its managed fields
    schema: Schema
    typed: Obj | None = None  # what an operator wrote, where that is known

    def without_foreign(self, obj: Obj) -> Obj:
        """Return the object without what nobody owns, and without what controllers and reconcilers have added."""
        return self._sifted(obj, self._is_foreign)

    def without_defaults(self, obj: Obj, trial: Trial) -> Obj:
        return self._sifted(obj, lambda path, value: self._may_be_default(path, value) and trial.refills(path))

    def _is_foreign(self, path: Path, value: Any) -> bool:
        if self._is_typed(path):
            return False
        if path == ("metadata", "ownerReferences"):
            return not controller_of(self.source)  # they name a uid; a controller's keeps the object out of the repo
        if is_mark(path) or path == ("metadata", "finalizers") or (path in _ALLOCATED and value != "None"):
            return True
        authors, setter = self._ownership.authors(path), SHARED_MARKS.get(metadata_key(path))
        if setter and len(path) == 3 and any(setter in author.name for author in authors):
            return True
        return bool(self._writers) and self._writers.isdisjoint(authors)

    def _may_be_default(self, path: Path, value: Any) -> bool:
        if not (isinstance(path[-1], str) or (isinstance(path[-1], int) and isinstance(value, dict))):
            return False
        if not _FREE_TEXT.isdisjoint(path) or _holds_a_telling_blank(path, value):
            return False
        return not self._is_typed(path) and not self._ownership.is_stated(path)

    def _is_typed(self, path: Path) -> bool:
        return value_at(self.typed, path) is not ABSENT

    @cached_property
    def _ownership(self) -> Ownership:
        return Ownership(self.source)

    @cached_property
    def _writers(self) -> set[Manager]:
        """The managers whose fields belong in a manifest. If only controllers wrote, it is the one that wrote most."""
        managers = self._ownership.managers
        writers = {manager for manager in managers if manager.is_reconciler or not manager.is_machine}
        return writers or set(sorted(managers, key=lambda manager: len(str(manager.fields)))[-1:])

    def _sifted(self, obj: Obj, goes: Callable[[Path, Any], bool]) -> Obj:
        def sift(value: Any, held: Any, path: Path) -> Any:
            if value == held:
                return value
            is_key = len(path) > 1 and isinstance(path[-2], Key) and path[-1] in path[-2].stated
            if held is ABSENT and not is_key and (_is_blank(path, value) or goes(path, value)):
                return ABSENT
            if isinstance(value, dict):
                value = sift_entries(value, held, path)
            elif isinstance(value, list):
                # From the end, where the server appends its own, and so that the others keep their positions.
                items = [sift(item, twin, (*path, step)) for step, item, twin in self._items(value, held, path)[::-1]]
                value = [item for item in reversed(items) if item is not ABSENT]
            return ABSENT if held is ABSENT and _is_blank(path, value) else value

        def sift_entries(entries: Obj, held: Any, path: Path) -> Obj:
            """Filter a map. Numbers go twice: a Job's `completions` has a default only without `parallelism`."""
            kept = {key: sift(value, value_at(held, (key,)), (*path, key)) for key, value in entries.items()}
            for key in (key for key in kept if type(kept[key]) is int and ABSENT in kept.values()):
                kept[key] = sift(kept[key], value_at(held, (key,)), (*path, key))
            return {key: value for key, value in kept.items() if value is not ABSENT}

        sifted: Obj = sift(obj, self.base, ())
        return sifted

    def _items(self, items: list[Any], held: Any, path: Path) -> list[tuple[Key | int, Any, Any]]:
        """Return a list's items, each with the step that leads to it and with what it was in `base`."""
        old = held if isinstance(held, list) else []
        if names := self.schema.keys_of(_names(path), items, old):
            return [(key, item, value_at(old, (key,))) for item in items for key in [Key.of(item, names)]]
        twins = {new: old[index] for index, new in paired(old, items).items()}
        return [(index, item, twins.get(index, ABSENT)) for index, item in enumerate(items)]


def _names(path: Path) -> tuple[str, ...]:
    return tuple(step for step in path if isinstance(step, str))


def _is_blank(path: Path, value: Any) -> bool:
    """Return whether a value says nothing. An empty list never counts, since in a custom resource it may matter."""
    return (
        isinstance(path[-1], str) and "openAPIV3Schema" not in path and value != [] and is_nothing(value, _names(path))
    )


def _holds_a_telling_blank(path: Path, value: Any) -> bool:
    """Return whether a value holds an empty map that a manifest should keep, such as `emptyDir: {}`."""
    if not isinstance(value, dict):
        return False
    return not value or any(
        not _is_blank((*path, key), child) and _holds_a_telling_blank((*path, key), child)
        for key, child in value.items()
    )
