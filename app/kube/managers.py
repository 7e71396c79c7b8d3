"""Who set which field of a live object, by the server's record of field managers."""

import json
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from app.kube.identity import LAST_APPLIED, Obj
from app.kube.paths import ABSENT, Key, is_label_or_annotation, located, value_at

Path = tuple[str | int | Key, ...]

YEKE = "yeke"
# Holds a new object's fields as `kubectl apply` would, since reconcilers take such an object over whole: Flux from
# any manager whose name starts with "kubectl", and Argo CD from the one that owns the last-applied annotation.
STAND_IN = "kubectl-yeke"

_TOOLS_OF_PEOPLE = re.compile(r"kubectl|oc$|k9s|yeke|dashboard|headlamp|node-fetch|Mozilla|curl|python|OpenAPI")
_RECONCILERS = re.compile(r"argocd|kustomize-controller|flux|helm|kapp|fleet|reconcil|terraform|pulumi|first-apply")
_OTHER_MACHINES = re.compile(
    r"control|operator|inject|manager|scheduler|kubelet|apiserver|webhook|admission|scaler|agent|keda|reloader|rancher",
    re.IGNORECASE,
)
# These own the defaults of what they apply, too. Only their annotation tells what they stated.
_APPLY_CLIENT_SIDE = re.compile(rf"client-side-apply|argocd|{STAND_IN}")
# Labels and annotations with which tools mark what they deploy.
_MARKS = re.compile(
    r"argocd\.argoproj\.io/(tracking-id|instance|installation-id|refresh)$|(kustomize|helm)\.toolkit\.fluxcd\.io/name"
    r"|(meta\.helm\.sh|reconcile\.fluxcd\.io|kapp\.k14s\.io|objectset\.rio\.cattle\.io|applyset\.kubernetes\.io)/"
    r"|config\.k8s\.io/owning-inventory|kubectl\.kubernetes\.io/restartedAt|kubernetes\.io/change-cause"
)
# Manifests often state these two themselves, but each also has a reconciler that sets it.
SHARED_MARKS = {"app.kubernetes.io/instance": "argocd", "app.kubernetes.io/managed-by": "helm"}


def metadata_key(path: Path) -> str:
    """Return the label's or annotation's key, if the path leads to one."""
    return str(path[-1]) if is_label_or_annotation(path) else ""


def is_mark(path: Path) -> bool:
    return bool(_MARKS.match(metadata_key(path)))


@dataclass(frozen=True, eq=False)
class Manager:
    entry: Obj  # of `metadata.managedFields`
    writes_status: bool

    @property
    def name(self) -> str:
        return str(self.entry.get("manager", ""))

    @property
    def server_side(self) -> bool:
        return self.entry.get("operation") == "Apply"

    @property
    def subresource(self) -> str:
        return str(self.entry.get("subresource", ""))

    @property
    def time(self) -> str | None:
        """Return when the manager last wrote to the object. The server records no time for a change of scale."""
        return self.entry.get("time")

    @property
    def fields(self) -> dict[str, Any]:
        return self.entry.get("fieldsV1") or {}

    @property
    def is_yeke(self) -> bool:
        return self.name in (YEKE, STAND_IN)

    @cached_property
    def is_person(self) -> bool:
        """Return whether the manager is a tool that people use by hand.

        A manager that is neither this nor a machine is a program that Yeke does not know.
        """
        return bool(_TOOLS_OF_PEOPLE.match(self.name))

    @cached_property
    def is_reconciler(self) -> bool:
        return bool(_RECONCILERS.search(self.name))

    @cached_property
    def is_machine(self) -> bool:
        return not self.is_person and (
            self.is_reconciler or self.writes_status or bool(_OTHER_MACHINES.search(self.name))
        )

    @cached_property
    def client_side(self) -> bool:
        return not self.server_side and bool(_APPLY_CLIENT_SIDE.search(self.name))


class Ownership:
    def __init__(self, obj: Obj) -> None:
        self._obj = obj
        entries = obj["metadata"].get("managedFields") or []
        of_status = {entry.get("manager") for entry in entries if entry.get("subresource") == "status"}
        self.managers = [
            Manager(entry, entry.get("manager") in of_status)
            for entry in entries
            if entry.get("subresource") != "status"
        ]

    def authors(self, path: Path) -> list[Manager]:
        """Return the managers of the field or of something inside it, latest first.

        Nobody owns what a webhook added.
        """
        plausible = [manager for manager in self.managers if not self._left_to_the_server(manager, path)]
        steps = located(self._obj, path) if plausible else ()
        depths = {manager: _depth(manager.fields, self._obj, steps) for manager in plausible}
        deepest = max(depths.values(), default=0) if len(steps) == len(path) else 0
        found = [manager for manager, depth in depths.items() if depth == deepest > 0]
        return sorted(found, key=lambda manager: manager.time or "", reverse=True)

    def is_stated(self, path: Path) -> bool:
        """Return whether the field is known to stand in a manifest that was applied.

        An update also owns its defaults.
        """
        steps = located(self._obj, path)
        return any(
            _depth(manager.fields, self._obj, steps) == len(steps)
            if manager.server_side
            else manager.client_side and self.last_applied is not None
            for manager in self.authors(path)
        )

    def _left_to_the_server(self, manager: Manager, path: Path) -> bool:
        return manager.client_side and self.last_applied is not None and value_at(self.last_applied, path) is ABSENT

    @cached_property
    def last_applied(self) -> Obj | None:
        """Return the manifest that was last applied on the client's side, if the object has that annotation."""
        try:
            manifest = json.loads(value_at(self._obj, ("metadata", "annotations", LAST_APPLIED)) or "null")
        except ValueError:
            return None
        return manifest if isinstance(manifest, dict) else None


def _depth(fields: dict[str, Any], value: Any, steps: tuple[str | int, ...]) -> int:
    """Count the steps that the record spells out: fewer where it owns a parent whole, and 0 where it owns nothing."""
    for depth, step in enumerate(steps):
        if not fields:
            return depth
        value = value[step]
        name = f"f:{step}" if isinstance(step, str) else next((key for key in fields if _names_item(key, value)), "")
        if name not in fields:
            return 0
        fields = fields[name]
    return len(steps)


def _names_item(key: str, item: Any) -> bool:
    if key.startswith("k:"):
        return isinstance(item, dict) and all(item.get(name) == value for name, value in _parsed(key).items())
    return key.startswith("v:") and _parsed(key) == item


@lru_cache(4096)
def _parsed(key: str) -> Any:
    return json.loads(key[2:])
