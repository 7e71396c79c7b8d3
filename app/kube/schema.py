"""Which lists of a kind are keyed, and which fields are quantities."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from app.kube.paths import FieldPath, Key, keys_of

# By the end of the list's path, so that a pod template is understood in any kind, custom ones included.
_LIST_KEYS: dict[str, tuple[str, ...]] = {
    "containers": ("name",),
    "initContainers": ("name",),
    "ephemeralContainers": ("name",),
    "env": ("name",),
    "volumes": ("name",),
    "imagePullSecrets": ("name",),
    "resourceClaims": ("name",),
    "schedulingGates": ("name",),
    "secrets": ("name",),
    "webhooks": ("name",),
    "matchConditions": ("name",),
    "volumeMounts": ("mountPath",),
    "volumeDevices": ("devicePath",),
    "hostAliases": ("ip",),
    "ownerReferences": ("uid",),
    "topologySpreadConstraints": ("topologyKey", "whenUnsatisfiable"),
    "containers.ports": ("containerPort", "protocol"),
    "initContainers.ports": ("containerPort", "protocol"),
    "spec.ports": ("port", "protocol"),
}
_RESOURCE = r"(?:cpu|memory|storage|ephemeral-storage|hugepages-\S+|\S+/\S+)"
_COUNTED = r"(?:(?:requests|limits|services)\.\S+|pods|services|secrets|configmaps|\w+(?:claims|controllers|quotas))"
# The end of a path, with spaces between its keys. It is narrow, since "1.1" is not "1.10" under any other `limits`.
_QUANTITY = re.compile(
    rf" (?:resources (?:limits|requests)|spec (?:overhead|capacity|hard)|overhead podFixed) {_RESOURCE}$"
    rf"| spec limits (?:max|min|default|defaultRequest|maxLimitRequestRatio) {_RESOURCE}$| spec hard {_COUNTED}$"
    r"| metrics \w+ target (?:value|averageValue)$| emptyDir sizeLimit$| resourceFieldRef divisor$"
)


@dataclass(frozen=True)
class Schema:
    """What the cluster's OpenAPI says, by dotted path without list steps. The built-in table fills in the rest."""

    list_keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    quantities: frozenset[str] = frozenset()  # a map's values are "path.*"
    yaml_texts: frozenset[tuple[str, ...]] = frozenset()  # the keys to texts of which only the YAML data counts

    @classmethod
    def from_openapi(cls, document: Mapping[str, Any], group: str, version: str, kind: str) -> "Schema":
        """Read a kind's schema from an OpenAPI v3 document, or return `BUILT_IN` if that does not describe the kind."""
        schemas = document.get("components", {}).get("schemas", {})
        wanted = {"group": group, "version": version, "kind": kind}
        top: Any = next((s for s in schemas.values() if wanted in s.get("x-kubernetes-group-version-kind", ())), {})
        nodes = [(".".join(path), node) for path, node in _walk(top, schemas, (), ()) if path[:1] != ("status",)]
        keys = {path: found for path, node in nodes if (found := _declared_keys(node))}
        return cls(keys, frozenset(path for path, node in nodes if _is_quantity(node)))

    @cached_property
    def as_json(self) -> dict[str, Any]:
        """Return the schema as JSON, without what the built-in table says anyway.

        The result is shared: do not change it.
        """
        keys = {path: list(k) for path, k in self.list_keys.items() if BUILT_IN.keys(tuple(path.split("."))) != k}
        quantities = sorted(path for path in self.quantities if not BUILT_IN.is_quantity(tuple(path.split("."))))
        return {"list_keys": keys, "quantities": quantities}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Schema":
        return cls({path: tuple(keys) for path, keys in data["list_keys"].items()}, frozenset(data["quantities"]))

    def keys(self, path: FieldPath) -> tuple[str, ...]:
        """Return the key fields of a list that is known to be keyed, else none."""
        names = keys_of(path)
        built_in = _LIST_KEYS.get(".".join(names[-2:])) or _LIST_KEYS.get("".join(names[-1:]), ())
        return self.list_keys.get(".".join(names), built_in)

    def keys_of(self, path: FieldPath, *lists: list[Any]) -> tuple[str, ...]:
        """Return the fields that really tell these lists' items apart.

        An unknown list of named items is keyed by name.
        """
        candidates = (self.keys(path), ("name",))
        return next((names for names in candidates if names and all(_unique(items, names) for items in lists)), ())

    def is_ordered(self, path: FieldPath, *lists: list[Any]) -> bool:
        name = "".join(keys_of(path)[-1:])
        return not self.keys(path) or name == "initContainers" or (name == "env" and "$(" in str(lists))

    def is_quantity(self, path: FieldPath) -> bool:
        names = keys_of(path)
        is_stated = not self.quantities.isdisjoint((".".join(names), ".".join([*names[:-1], "*"])))
        return is_stated or bool(_QUANTITY.search(" ".join(("", *names))))


BUILT_IN = Schema()


def _unique(items: list[Any], names: tuple[str, ...]) -> bool:
    if not all(isinstance(item, dict) and isinstance(item.get(names[0]), str | int) for item in items):
        return False
    keys = [Key.of(item, names) for item in items]
    return not any(isinstance(v, dict | list) for key in keys for _, v in key.pairs) and len(set(keys)) == len(keys)


def _walk(
    node: Any, schemas: Mapping[str, Any], path: tuple[str, ...], seen: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
    if not isinstance(node, dict):
        return
    yield path, node
    if (name := str(node.get("$ref", "")).rpartition("/")[2]) and name not in seen:
        yield from _walk(schemas.get(name), schemas, path, (*seen, name))
    for same_place in (*node.get("allOf", ()), node.get("items")):
        yield from _walk(same_place, schemas, path, seen)
    for key, child in (*node.get("properties", {}).items(), ("*", node.get("additionalProperties"))):
        yield from _walk(child, schemas, (*path, key), seen)


def _declared_keys(node: dict[str, Any]) -> tuple[str, ...]:
    """Return the key fields that a list's schema declares, the merge key first."""
    keys = (node.get("x-kubernetes-patch-merge-key"), *node.get("x-kubernetes-list-map-keys", ()))
    return tuple(dict.fromkeys(key for key in keys if key))


def _is_quantity(node: dict[str, Any]) -> bool:
    """Return whether the schema describes a quantity.

    A custom resource has no type for it, only the pattern of its suffixes.
    """
    return str(node.get("$ref", "")).endswith("resource.Quantity") or "[KMGTPE]i" in str(node.get("pattern", ""))
