"""Finds values that no API server takes, such as `replicas: "5"` or `memory: 512MB`."""

import re
from collections.abc import Iterator
from typing import Any

from app.kube.change import Change
from app.kube.equality import quantity
from app.kube.identity import is_custom
from app.kube.paths import ABSENT, FieldPath, keys_of, nodes, show_path
from app.messages import Message, message

# By the end of a path, with spaces between its keys. They hold for every built-in kind.
_TEXT = re.compile(
    r"(?: (?:labels|annotations|matchLabels|nodeSelector)|^ (?:data|stringData)) \S+$"
    r"| env (?:name|value)$| (?:containers|initContainers) (?:image|args|command)$"
)
_WHOLE_NUMBER = re.compile(
    r" (?:replicas|(?:min|max)Replicas|revisionHistoryLimit|parallelism|completions|backoffLimit|averageUtilization"
    r"|containerPort|hostPort|nodePort|runAsUser|runAsGroup|fsGroup|defaultMode|\w+Seconds|(?:failure|success)Threshold"
    r"|spec ports port)$"
)
_BOOLEAN = re.compile(
    r" (?:paused|suspend|immutable|hostNetwork|readOnly|optional|privileged|runAsNonRoot|readOnlyRootFilesystem"
    r"|allowPrivilegeEscalation|automountServiceAccountToken)$"
)
_FREE_MAPS = re.compile(r"^ (?:parameters|data) | (?:selector|options|volumeAttributes) \S+$")  # with anyone's keys
_PLACEHOLDER = re.compile(r"\$\{|\{\{")  # the reconciler fills it in
_FREELY_NAMED = {
    *("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding", "PodDisruptionBudget", "APIService", "CSIDriver"),
    *("CertificateSigningRequest", "ClusterTrustBundle", "Event", "IPAddress"),
}


def wrong_values(change: Change) -> Iterator[Message]:
    """Yield a message for each value that the change sets and that its field cannot take."""
    # A custom kind has its own types, and a definition uses the names of fields as keys.
    is_known = not is_custom(change.identity.group) and change.identity.kind != "CustomResourceDefinition"
    for path, value in _new_values(change):
        if isinstance(value, str) and _PLACEHOLDER.search(value):
            continue
        if change.schema.is_quantity(path):
            if (is_known or change.schema.quantities) and quantity(str(value).strip()) is None:
                yield message("wrong_value.quantity", field=show_path(path), value=value)
        elif is_known and (expected := _expected(path)) and _type_of(value) is not expected:
            yield message(f"wrong_value.{expected.__name__}", field=show_path(path))


def wrong_identity(change: Change) -> Iterator[Message]:
    """Yield a message for each part of a new object's identity that no server takes."""
    identity = change.identity
    if change.verb != "create" or is_custom(identity.group):
        return
    if not re.fullmatch(r"[A-Z][A-Za-z0-9]*", identity.kind):
        yield message("wrong_value.kind", value=identity.kind)
    names = {"metadata.namespace": identity.namespace}
    names |= {} if identity.kind in _FREELY_NAMED else {"metadata.name": identity.name}
    for field, name in names.items():
        if name and not _PLACEHOLDER.search(name) and not re.fullmatch(r"[a-z0-9]([-.a-z0-9]*[a-z0-9])?", name):
            yield message("wrong_value.name", field=field, value=name)


def _new_values(change: Change) -> Iterator[tuple[Any, Any]]:
    tops = [(field.path, field.new) for field in change.fields] if change.before else [((), change.after)]
    for top, whole in tops:
        for inner, value in [((), whole), *nodes(whole)]:
            if value is not ABSENT and not isinstance(value, dict | list | None):
                yield (*top, *inner), value


def _expected(path: FieldPath) -> type | None:
    keys = " ".join(("", *keys_of(path)))
    if _TEXT.search(keys):
        return str
    if _FREE_MAPS.search(keys) or keys.startswith(" status "):
        return None
    return int if _WHOLE_NUMBER.search(keys) else bool if _BOOLEAN.search(keys) else None


def _type_of(value: Any) -> type:
    return int if isinstance(value, float) and value.is_integer() else type(value)
