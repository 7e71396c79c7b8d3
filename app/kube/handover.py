"""Works out the patch after which an object's reconciler counts declared fields as its own.

A reconciler removes a field that leaves git only if its own records say that it set the field. It does not update
those records for a commit that the cluster already matches. Server-side apply keeps them in `metadata.managedFields`,
and client-side apply in the last-applied annotation. The patch changes these two and nothing else.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

from app.kube.apply import applied
from app.kube.change import FieldChange
from app.kube.identity import LAST_APPLIED, Obj
from app.kube.managers import STAND_IN, Manager, Ownership
from app.kube.paths import ABSENT, FieldPath, Key, located, value_at

Member = tuple[str, ...]  # one field as managedFields spells it: ("f:spec", "f:ports", 'k:{"port":80}')

_DEPLOYERS = {"argocd-controller", "argocd-application-controller", "kustomize-controller", "helm-controller", "helm"}
_LAST_APPLIED_PATH = ("metadata", "annotations", LAST_APPLIED)
_MAX_ANNOTATION_BYTES = 256 * 1024  # the API server's limit for all of an object's annotations


class Questions(Protocol):
    """What a hand-over must ask its caller, since the object and its declaration do not tell."""

    def is_default(self, path: FieldPath) -> bool:
        """Return whether the server would fill in this undeclared field's value by itself."""

    def belongs_to_git(self, path: FieldPath, owner: Manager) -> bool:
        """Return whether this declared field should pass from its owner to the reconciler."""


@dataclass(frozen=True)
class Handover:
    patch: Obj  # a merge patch
    send_as: str  # the field manager, which the server will record as the annotation's writer
    heir: str


def may_need_handover(live: Obj) -> bool:
    """Return whether the object has a manager to take fields over, and one to give them. It needs no declaration."""
    ownership = Ownership(live)
    heir = _heir(live, ownership)
    return heir is not None and bool(_givers(ownership, heir))


def awaits_reconciler(live: Obj) -> bool:
    """Return whether the stand-in holds the object's fields, because no reconciler has applied it yet."""
    return any(manager.name == STAND_IN for manager in Ownership(live).managers)


def handover(live: Obj, declared: Obj, questions: Questions) -> Handover | None:
    """Return the hand-over, or None if there is nothing to hand over or nobody who could take it."""
    ownership = Ownership(live)
    heir = _heir(live, ownership)
    if heir is None:
        return None
    fields = {manager: set(_members(manager.fields)) for manager in [*ownership.managers, heir]}
    if heir.server_side and heir.name not in _DEPLOYERS and not any(_is_declared(m, declared) for m in fields[heir]):
        return None  # it applies only additions of its own
    moved: set[Member] = set()
    is_changed = False
    for owner in _givers(ownership, heir):
        given, dropped = _sort_out(fields[owner], owner, declared, questions)
        fields[owner] -= given | dropped
        moved |= given
        is_changed |= bool(given or dropped)
    fields[heir] |= moved
    if not is_changed or not fields[heir]:
        return None
    entries = [manager.entry | {"fieldsV1": _tree(members)} for manager, members in fields.items() if members]
    entries += [entry for entry in live["metadata"]["managedFields"] if entry.get("subresource") == "status"]
    metadata = {"resourceVersion": live["metadata"]["resourceVersion"], "managedFields": entries}
    last_applied = ownership.last_applied or (_named(live) if heir.name == STAND_IN else None)
    if last_applied and (updated := _with_fields(last_applied, moved, declared)) != ownership.last_applied:
        metadata |= _annotation(live, updated)
    writer = next((m for m in ownership.authors(_LAST_APPLIED_PATH) if not m.server_side), heir)
    return Handover({"metadata": metadata}, writer.name, heir.name)


def _heir(live: Obj, ownership: Ownership) -> Manager | None:
    """Return who deploys the object, or a stand-in if nothing has yet.

    There is none under Helm 3, which goes by its stored release and by nothing in the object, nor under a program
    that Yeke does not know, whose next apply might remove what it was given.
    """
    named = [manager for manager in ownership.managers if manager.name in _DEPLOYERS]
    others = [manager for manager in ownership.managers if not manager.is_yeke]
    largest = sorted(others, key=lambda manager: len(str(manager.fields)))[-1:]
    deployers = named or [manager for manager in largest if manager.is_reconciler or manager.is_person]
    if appliers := [m for m in deployers if m.server_side or (m.client_side and ownership.last_applied)]:
        return max(appliers, key=lambda manager: (manager.server_side, manager.time or ""))
    if not all(m.is_person or (m.is_machine and not m.is_reconciler) for m in others):
        return None
    entry = {"manager": STAND_IN, "operation": "Update", "apiVersion": live["apiVersion"], "fieldsType": "FieldsV1"}
    return next((m for m in ownership.managers if m.name == STAND_IN), Manager(entry, writes_status=False))


def _givers(ownership: Ownership, heir: Manager) -> list[Manager]:
    return [manager for manager in ownership.managers if manager is not heir and not manager.is_machine]


def _sort_out(
    members: set[Member], owner: Manager, declared: Obj, questions: Questions
) -> tuple[set[Member], set[Member]]:
    """Return the fields that go to the reconciler, and the defaults that Yeke gives up.

    A patch owns the defaults that it brings about. Such a default would keep a probe or a port alive after git has
    dropped it, and would conflict with a later commit that states the field.
    """
    if owner.name == STAND_IN:  # it has only what the repo had
        return set(members), set()
    given, dropped, is_default = set(), set(), cache(questions.is_default)
    parents = _parents(members)
    for member in sorted(members):
        path = _path(member)
        if path is None or path == _LAST_APPLIED_PATH:
            continue
        depth = _declared_depth(declared, path)
        if depth < len(path):
            if owner.is_yeke and is_default(path[: depth + 1]):
                dropped.add(member)
        elif (member in parents and owner.is_yeke) or questions.belongs_to_git(path, owner):
            given.add(member)
    return given, dropped


def _is_declared(member: Member, declared: Obj) -> bool:
    path = _path(member)
    return path is not None and _declared_depth(declared, path) == len(path)


def _declared_depth(declared: Obj, path: FieldPath) -> int:
    """Count the steps of the path that the declaration has. A null declares nothing."""
    steps = located(declared, path)
    return len(steps) - (value_at(declared, steps) is None)


def _with_fields(last_applied: Obj, members: set[Member], declared: Obj) -> Obj:
    """Return the manifest with the declared values of these fields."""
    parents = _parents(members)
    paths = [path for member in sorted(members - parents) if (path := _path(member)) and _is_declared(member, declared)]
    return applied(last_applied, [FieldChange(path, ABSENT, value_at(declared, path)) for path in paths])


def _annotation(live: Obj, last_applied: Obj) -> Obj:
    """Return the metadata that sets the annotation, or none if the object is too large for one."""
    text = json.dumps(last_applied, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str) + "\n"
    annotations = (live["metadata"].get("annotations") or {}) | {LAST_APPLIED: text}
    size = sum(len(f"{key}{value}".encode()) for key, value in annotations.items())
    return {"annotations": {LAST_APPLIED: text}} if size <= _MAX_ANNOTATION_BYTES else {}


def _named(live: Obj) -> Obj:
    names = {part: live["metadata"][part] for part in ("name", "namespace") if part in live["metadata"]}
    return {"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": names}


def _members(tree: dict[str, Any], above: Member = ()) -> Iterator[Member]:
    for name, below in tree.items():
        if name == ".":
            yield above
        elif below:
            yield from _members(below, (*above, name))
        else:
            yield (*above, name)


def _parents(members: set[Member]) -> set[Member]:
    return {member[:length] for member in members for length in range(len(member))}


def _tree(members: set[Member]) -> dict[str, Any]:
    """Return members as a `fieldsV1` tree: the reverse of `_members`. The server reads a lone "." as an empty map."""
    tree: dict[str, Any] = {}
    for member in members:
        node = tree
        for name in member:
            node = node.setdefault(name, {})
        node["."] = {}
    return tree


def _path(member: Member) -> FieldPath | None:
    """Return the field's path. An item of a set, such as a finalizer, stands for its whole list."""
    steps: list[str | Key] = []
    for name in member:
        if name.startswith("f:"):
            steps.append(name[2:])
        elif name.startswith("k:"):
            steps.append(Key(tuple(json.loads(name[2:]).items())))
        elif not name.startswith("v:"):
            return None
    return tuple(steps)
