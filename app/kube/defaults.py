"""Takes the server's additions out of a new object or container that was copied from a cluster."""

from typing import Any

from app.kube.apply import applied
from app.kube.change import FieldChange
from app.kube.identity import Obj, without_bookkeeping
from app.kube.paths import ABSENT, FieldPath, keys_of, value_at

_CONTAINER = {"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File", "resources": {}}
_PROBE = {"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3}
# By the key that a map, or its list, lies under.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "containers": _CONTAINER, "initContainers": _CONTAINER,
    "livenessProbe": _PROBE, "readinessProbe": _PROBE, "startupProbe": _PROBE,
    "httpGet": {"scheme": "HTTP"}, "ports": {"protocol": "TCP"}, "fieldRef": {"apiVersion": "v1"},
    "configMap": {"defaultMode": 420}, "secret": {"defaultMode": 420}, "projected": {"defaultMode": 420},
    "metadata": {"creationTimestamp": None}, "env": {"value": ""},
    "spec": {
        "dnsPolicy": "ClusterFirst", "schedulerName": "default-scheduler", "restartPolicy": "Always",
        "securityContext": {}, "terminationGracePeriodSeconds": 30, "progressDeadlineSeconds": 600,
        "revisionHistoryLimit": 10, "sessionAffinity": "None", "internalTrafficPolicy": "Cluster",
        "ipFamilyPolicy": "SingleStack", "podManagementPolicy": "OrderedReady", "volumeMode": "Filesystem",
        "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"}},
    },
}  # fmt: skip
_BOUND = "pv.kubernetes.io/bound-by-controller"
_CLAIM_ANNOTATIONS = (
    _BOUND, "pv.kubernetes.io/bind-completed", "volume.kubernetes.io/selected-node",
    "volume.kubernetes.io/storage-provisioner", "volume.beta.kubernetes.io/storage-provisioner",
)  # fmt: skip
_JOB_LABELS = ("controller-uid", "job-name", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name")
# What the server or its controllers put on an object of that kind.
_MARKS: dict[str, tuple[FieldPath, ...]] = {
    "Namespace": (("metadata", "labels", "kubernetes.io/metadata.name"), ("spec", "finalizers")),
    "PersistentVolumeClaim": tuple(("metadata", "annotations", key) for key in _CLAIM_ANNOTATIONS),
    "Job": (
        ("spec", "selector"),
        *((*holder, "metadata", "labels", key) for holder in ((), ("spec", "template")) for key in _JOB_LABELS),
    ),
}
_FIRST = ("apiVersion", "kind", "metadata", "name", "namespace")


def as_manifest(obj: Obj) -> Obj:
    """Return a new object without the server's additions. One that a person typed keeps every field."""
    manifest = without_bookkeeping(obj)
    if "uid" in obj["metadata"] and "." not in obj["apiVersion"]:
        manifest |= {"spec": _without_addresses(_stripped(obj["spec"], "spec"))} if obj.get("spec") else {}
        manifest = _without_marks(manifest)
    return _in_order(manifest | {"metadata": _in_order(manifest["metadata"])})


def as_typed(item: Any) -> Any:
    """Return a new list item without the server's defaults, if it has one that nobody would type.

    That default is a container's termination message path.
    """
    from_server = isinstance(item, dict) and item.get("terminationMessagePath") == _CONTAINER["terminationMessagePath"]
    return _stripped(item, "containers") if from_server else item


def holds_default(obj: Obj, path: FieldPath) -> bool:
    """Return whether the field says what the server would fill in anyway."""
    *_, under, key = ("", "", *keys_of(path))
    return key == path[-1] and value_at(obj, path) is not ABSENT and _is_default(value_at(obj, path[:-1]), under, key)


def _stripped(value: Any, under: str) -> Any:
    if isinstance(value, list):
        return [_stripped(item, under) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: _stripped(child, key) for key, child in value.items() if not _is_default(value, under, key)}


def _is_default(entries: Obj, under: str, key: str) -> bool:
    defaults = _DEFAULTS.get(under, {}) | ({"imagePullPolicy": _pull_policy(entries)} if "image" in entries else {})
    return (key, entries[key]) in defaults.items()


def _pull_policy(container: Obj) -> str:
    name = str(container["image"]).rpartition("/")[2]
    return "Always" if ":" not in name or name.endswith(":latest") else "IfNotPresent"


def _without_addresses(spec: Any) -> Any:
    if not isinstance(spec, dict) or "clusterIP" not in spec:
        return spec
    allocated = {"clusterIPs", "ipFamilies"} | (set() if spec["clusterIP"] == "None" else {"clusterIP"})
    return {key: value for key, value in spec.items() if key not in allocated}


def _without_marks(manifest: Obj) -> Obj:
    """Return the manifest without the values that tie it to one live object.

    A Job with another's uid in its selector is refused, and a claim that names a lost volume never binds.
    """
    marks = _MARKS.get(manifest["kind"], ())
    if value_at(manifest, ("spec", "manualSelector")) is True:
        return manifest
    if value_at(manifest, ("metadata", "annotations", _BOUND)) is not ABSENT:
        marks += (("spec", "volumeName"),)
    if value_at(manifest, ("metadata", "finalizers")) == ["kubernetes.io/pvc-protection"]:
        marks += (("metadata", "finalizers"),)
    bare = applied(manifest, (FieldChange(path, value_at(manifest, path), ABSENT) for path in marks))
    return {key: value for key, value in bare.items() if key != "spec" or value}


def _in_order(entries: Obj) -> Obj:
    return {key: entries[key] for key in _FIRST if key in entries} | entries
