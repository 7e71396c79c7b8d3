"""Dry runs that ask the API server what it would make of an object, so that no list of defaults is needed."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

from app.adapters.cluster import Kind, Kube, Refused
from app.kube import ABSENT, Obj, located, merge_patch, same, value_at, without_bookkeeping
from app.kube.managers import Path

_ABOUT_THE_OBJECT = (400, 403, 409, 422)
# An update that leaves these out keeps them, so a dry run cannot tell a choice from an allocation.
_KEPT_ON_UPDATE = {"nodePort", "healthCheckNodePort", "ipFamilyPolicy", "ipFamilies"}


class Trial:
    """Takes from `obj`, one by one, the fields that the server would fill in again."""

    def __init__(self, obj: Obj, send: Callable[[Obj], Obj]) -> None:
        self.obj, self._send = obj, send

    @classmethod
    def of_update(cls, kube: Kube, kind: Kind, live: Obj, obj: Obj | None = None) -> Self:
        now, (namespace, name) = without_bookkeeping(live), map(live["metadata"].get, ("namespace", "name"))
        return cls(obj or now, lambda wish: kube.would_store(kind, namespace, name, merge_patch(now, wish)))

    @cached_property
    def stored(self) -> Obj:
        """The object as the server would store it. Raises `ClusterError` if the credential may not dry-run."""
        return without_bookkeeping(self._send(self.obj))

    def answer(self, obj: Obj) -> Obj | None:
        """Return what the server would store of this variant of the object, or None if it refuses the difference."""
        try:
            return without_bookkeeping(self._send(obj))
        except Refused as refusal:
            if refusal.status not in _ABOUT_THE_OBJECT or not self.stored:
                raise
            return None

    def refills(self, path: Path) -> bool:
        steps = located(self.obj, path)
        if len(steps) < len(path) or holds_a_choice(path, value_at(self.obj, steps)):
            return False
        before, smaller = value_at(self.stored, path), _without(self.obj, steps)
        if path[-1] == "serviceAccountName" and value_at(smaller, twin := (*steps[:-1], "serviceAccount")):
            smaller = _without(smaller, twin)  # its deprecated twin would bring it back
        answer = self.answer(smaller)
        if answer is None or not same(value_at(answer, path), before):
            return False
        self.obj = smaller
        return True


def holds_a_choice(path: Path, value: Any) -> bool:
    """Return whether an owned value is a person's choice of what the server would allocate, such as a port."""
    if path == ("spec", "clusterIP"):
        return bool(value == "None")
    return path[:1] == ("spec",) and path[-1] in _KEPT_ON_UPDATE and value is not ABSENT


def _without(value: Any, steps: tuple[str | int, ...]) -> Any:
    smaller = value.copy()
    if len(steps) == 1:
        del smaller[steps[0]]
    else:
        smaller[steps[0]] = _without(value[steps[0]], steps[1:])
    return smaller
