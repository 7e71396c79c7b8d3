"""What differs between two renders of the same input, such as a random password. Proof and drift ignore it."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from app.engine.stage import Declared, Render
from app.kube import FieldPath, Identity, differences


@dataclass(frozen=True)
class Volatile:
    fields: Mapping[Identity, Set[FieldPath]] = field(default_factory=dict)
    names: Set[tuple[str, str]] = frozenset()  # the kind and file of objects whose very name is random

    def covers(self, declared: Declared, path: FieldPath = ()) -> bool:
        named = (declared.identity.kind, declared.file) in self.names
        return named or path in self.fields.get(declared.identity, ())


def volatile(first: Render, second: Render | None) -> Volatile:
    if second is None:
        return Volatile()
    again = {declared.identity: declared.obj for declared in second.objects}
    both = [declared for declared in first.objects if declared.identity in again]
    return Volatile(
        {d.identity: {change.path for change in differences(d.obj, again[d.identity])} for d in both},
        {(d.identity.kind, d.file) for d in first.objects if d.identity not in again},
    )
