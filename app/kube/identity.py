"""What an object is called, who controls it, and which of its parts only the server writes."""

from typing import Any, NamedTuple

Obj = dict[str, Any]

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
SYSTEM_NAMESPACES = {"kube-system", "kube-public", "kube-node-lease"}
_HOOKS = {"helm.sh/hook", "argocd.argoproj.io/hook", "config.kubernetes.io/local-config"}
_SERVER_ANNOTATIONS = {LAST_APPLIED, "deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation"}
_SERVER_METADATA = {
    "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink",
    "deletionTimestamp", "deletionGracePeriodSeconds",
}  # fmt: skip
_CLUSTER_SCOPED = {
    "": {"Namespace", "Node", "PersistentVolume"},
    "admissionregistration.k8s.io": {
        "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "MutatingAdmissionPolicy",
        "MutatingAdmissionPolicyBinding", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
    },
    "apiextensions.k8s.io": {"CustomResourceDefinition"},
    "apiregistration.k8s.io": {"APIService"},
    "cert-manager.io": {"ClusterIssuer"},
    "certificates.k8s.io": {"CertificateSigningRequest", "ClusterTrustBundle"},
    "flowcontrol.apiserver.k8s.io": {"FlowSchema", "PriorityLevelConfiguration"},
    "gateway.networking.k8s.io": {"GatewayClass"},
    "networking.k8s.io": {"IngressClass", "IPAddress", "ServiceCIDR"},
    "node.k8s.io": {"RuntimeClass"},
    "policy": {"PodSecurityPolicy"},
    "rbac.authorization.k8s.io": {"ClusterRole", "ClusterRoleBinding"},
    "resource.k8s.io": {"DeviceClass", "ResourceSlice"},
    "scheduling.k8s.io": {"PriorityClass"},
    "storage.k8s.io": {"StorageClass", "CSIDriver", "CSINode", "VolumeAttachment", "VolumeAttributesClass"},
}  # fmt: skip


class Identity(NamedTuple):
    group: str
    kind: str
    namespace: str  # empty for a cluster-scoped object
    name: str

    @classmethod
    def of(cls, obj: Obj, default_namespace: str = "") -> "Identity":
        group, kind, metadata = str(obj["apiVersion"]).rpartition("/")[0], str(obj["kind"]), obj["metadata"]
        namespace = "" if kind in _CLUSTER_SCOPED.get(group, ()) else metadata.get("namespace") or default_namespace
        return cls(group, kind, str(namespace), str(metadata["name"]))

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


def is_custom(group: str) -> bool:
    """Return whether the API group is that of a custom resource.

    Only the cluster knows whether such a kind has a namespace.
    """
    return "." in group and group not in _CLUSTER_SCOPED


def is_meant(declared: Identity, live: Identity) -> bool:
    """Return whether a declared identity means the live object.

    The repo cannot know that a custom kind is cluster-scoped, so its declaration may have got a namespace.
    """
    return declared == live or (not live.namespace and declared._replace(namespace="") == live)


def controller_of(obj: Obj) -> Obj | None:
    """Return the controlling owner reference, with its `kind` and `name`."""
    owners = obj.get("metadata", {}).get("ownerReferences")
    listed = owners if isinstance(owners, list) else []
    return next((owner for owner in listed if isinstance(owner, dict) and owner.get("controller") is True), None)


def is_a_reconcilers(group: str, kind: str) -> bool:
    """Return whether the kind is Argo CD's or Flux's own. Yeke does not read those in the cluster to learn anything."""
    is_argocd = group == "argoproj.io" and kind in ("Application", "ApplicationSet", "AppProject")
    return is_argocd or group.endswith(".toolkit.fluxcd.io")


def is_hook(obj: Obj) -> bool:
    """Returns whether it is a chart's hook or test, which comes and goes by itself."""
    annotations = obj["metadata"].get("annotations")
    return isinstance(annotations, dict) and bool(annotations.get("helm.sh/hook"))


def is_passing(obj: Obj) -> bool:
    """Return whether the object comes and goes by itself, so that neither the repo nor the cluster need have it."""
    annotations, spec = obj["metadata"].get("annotations"), obj.get("spec")
    is_hooked = isinstance(annotations, dict) and not _HOOKS.isdisjoint(annotations)
    return is_hooked or (isinstance(spec, dict) and "ttlSecondsAfterFinished" in spec)


def without_bookkeeping(obj: Obj) -> Obj:
    """Return the object without status and server-written metadata. The other parts are shared with `obj`."""
    metadata = {key: value for key, value in obj.get("metadata", {}).items() if key not in _SERVER_METADATA}
    if isinstance(annotations := metadata.get("annotations"), dict) and annotations:
        metadata["annotations"] = {key: value for key, value in annotations.items() if key not in _SERVER_ANNOTATIONS}
        if not metadata["annotations"]:
            del metadata["annotations"]
    return {key: metadata if key == "metadata" else value for key, value in obj.items() if key != "status"}
